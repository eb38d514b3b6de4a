_target_: actionbench.datamodules.features.dataset.list_samples
modality: features
manifest: null
group_pattern: null
matrix_file: null  # One array with a row for each row of the manifest.
array: null  # Its name, in files that hold several.
dimensions: null  # By default, what most samples have.
time_axis: 0  # 1 for (dimensions, steps).
extractor: null  # What computed them, for the leaderboard.
note: The features were computed elsewhere. Their cost is not counted, and scores are too high if their extractor was trained on these samples.
about: |
  Your own features, computed elsewhere.
  Put a vector or a (steps, dimensions) array per sample in <root>/<class>/, as .npy, .npz, .safetensors or .pt, or list
  them in a manifest. For one matrix with a row per row of the manifest, also give dataset.matrix_file.
