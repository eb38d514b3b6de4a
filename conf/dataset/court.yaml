_target_: actionbench.datamodules.court.dataset.list_samples
players: 10
takes: 6
seed: 0
simulated: true
about: Simulated players who dribble, pass, rebound and shoot. Needs no download.
