backbone: facebook/dinov2-base
backbone_frames: 6
backbone_size: 168
weights_file: null
