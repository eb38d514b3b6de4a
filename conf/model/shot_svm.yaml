defaults:
  - shared/shot@_here_
  - _self_

about: An RBF SVM on seven features of a shot's key frame.
estimator:
  estimator:
    _target_: sklearn.svm.SVC
    C: 3.0
    class_weight: balanced

ablations:
  no_shooting_elbow:
    about: Without the feature shooting elbow.
    views: {angles: {without: [shooting_elbow]}}
  no_guide_elbow:
    about: Without the feature guide elbow.
    views: {angles: {without: [guide_elbow]}}
  no_upper_arm_to_trunk:
    about: Without the feature upper arm to trunk.
    views: {angles: {without: [upper_arm_to_trunk]}}
  no_trunk_to_thigh:
    about: Without the feature trunk to thigh.
    views: {angles: {without: [trunk_to_thigh]}}
  no_knee:
    about: Without the feature knee.
    views: {angles: {without: [knee]}}
  no_ankle:
    about: Without the feature ankle.
    views: {angles: {without: [ankle]}}
  no_arm_acceleration:
    about: Without the feature arm acceleration.
    views: {angles: {without: [arm_acceleration]}}

search:
  estimator.estimator.C: {low: 0.1, high: 100.0, log: true}
