defaults:
  - poses
  - _self_

until_release: true
lone_repeats: 10
about: |
  Your own poses of shots, one per file, labelled made or missed.
  Put them in <root>/made/ and <root>/missed/, or list them in a manifest, with the shooter as the group.
