defaults:
  - _self_
  - dataset: court
  - model: cnn3d_lstm
  - protocol: kfold
  - logger: none
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

task: clip  # One label per sample.
ablation: none  # A name from the model's `ablations`, or all.
fold: all  # A fold's number, or final to train one model on all the data.
seed: 0  # Moves the training, not the folds.
rank_by: null  # A score such as balanced_accuracy, or auto. The results folder remembers it.

data_dir: data
results_dir: runs
cache_dir: null  # The user's cache folder.
cache_views: true
threads: auto

dataset:
  name: ${hydra.runtime.choices.dataset}
  root: null  # The manifest's folder if there is one, else <data_dir>/<name>.
  classes: null  # A list of labels to keep.
  label_map: null  # New names for labels, as {layup: shot, dunk: shot} or a file.
  mirror: true  # Turn this off where left and right are different classes.
  skip_broken: false
  merge_duplicates: true
  decoder: pyav
  fps: null  # Of what has no times of its own. Folders of frames default to 25.
  # How to read a manifest, where it does not say so itself.
  columns: {path: null, label: null, id: null, group: null, split: null, upper: null, lower: null, start: null,
    end: null, duration: null, start_frame: null, end_frame: null, start_ms: null, end_ms: null, ignore: null}
  sheet: null
  tiers: null
  annotator: null
  recording: null
  label_fps: null
  first_frame: null
  end_included: null
  event_window: null

model:
  name: ${hydra.runtime.choices.model}
  multi_view: true

protocol:
  name: ${hydra.runtime.choices.protocol}
  per_class: null  # Train on this many labelled samples of each class. The test folds stay as they are.
  seed: 0
  folds_file: null
  extend: null  # The folds file of an earlier state of the data. Its groups keep their folds.
  refit: auto  # After validating, train again with the validation data, and test that model. auto: with few groups.

video:
  frames: 16
  size: 64
  focus: true  # Follow what moves. With false, models see the whole frame.

skeleton:
  frames: 21
  pairs: null  # A list of the joints to keep, such as [wrist, elbow].

imu:
  frames: 128

court:
  players: 10  # Here, so that an experiment can set it and still run on other data.

trainer:
  max_epochs: 40
  batch_size: 16
  balance_classes: false
  precision: auto
  accelerator: auto
  devices: 1
  strategy: auto

robustness: false  # true, or a list of corruptions, also scores each trained fold under them.

transfer:  # Also scores each trained fold on another dataset.
  dataset: null
  root: null
  manifest: null
  label_map: null

tune:
  trials: 0

hydra:
  output_subdir: null
  job:
    name: actionbench
    chdir: false
