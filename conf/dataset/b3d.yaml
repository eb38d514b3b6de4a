_target_: actionbench.datamodules.video.datasets.b3d.list_samples
manifest: null
credit: Berkeley DeepDrive Drone dataset (videos only)
about: |
  Segments that you label in B3D's drone videos, grouped by video.
  Get the videos from https://github.com/b3d-project/b3d. The public download has no action labels.
  Layout: <root>/videos/*.mp4, and <root>/manifest.csv with the columns path, label, start and end
