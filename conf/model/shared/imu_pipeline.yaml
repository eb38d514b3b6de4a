defaults:
  - imu_features@views.features
  - _self_

steps:
  select:
    _target_: actionbench.baselines.imu.selection.BestFirst
  scale:
    _target_: sklearn.preprocessing.PowerTransformer
  pca:
    _target_: sklearn.decomposition.PCA
    n_components: 0.99

ablations:
  no_selection:
    about: Without feature selection.
    steps: {select: null}
  no_pca:
    about: Without principal components.
    steps: {pca: null}
  world_frame:
    about: With the signals turned upright, and gravity taken out.
    views: {features: {frame: world}}
