views:
  joints:
    _target_: actionbench.datamodules.skeleton.views.Joints
    frames: ${skeleton.frames}
    pairs: ${skeleton.pairs}
    channels: [position]
    repair: false
    face_forward: true
    noise: 0.01

ablations:
  repair:
    about: With implausible joint positions repaired first.
    views: {joints: {repair: true}}
