_target_: actionbench.datamodules.video.datasets.spacejam.list_samples
joints: false  # Also read the .npy file beside each clip.
layout: openpose18
fps: 10
credit: SpaceJam, by Simone Francia (MIT)
about: |
  SpaceJam's basketball actions, grouped by original clip.
  Get them from https://github.com/simonefrancia/SpaceJam
  Layout: <root>/examples/<key>.mp4 and <root>/annotation_dict.json
