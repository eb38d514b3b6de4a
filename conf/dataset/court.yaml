_target_: actionbench.datamodules.court.dataset.list_samples
players: ${court.players}
takes: 4
seed: 0
layout: court17
fps: 48
sensors: [arm, leg]
rate: 48
acceleration_unit: m/s2
rotation_unit: rad/s
simulated: true
single_actions: true
about: Video, joints and sensors of simulated players who catch, dribble, pass, rebound and shoot. Needs no download.
