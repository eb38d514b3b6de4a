_target_: actionbench.datamodules.court.dataset.list_free_throws
players: 10
takes: 60
seed: 0
layout: court17
fps: 60
until_release: true
lone_repeats: 10
simulated: true
about: Simulated free throws, made or missed by ballistics. Needs no download.
