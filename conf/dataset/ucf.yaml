_target_: actionbench.datamodules.video.datasets.ucf.list_samples
split: 1
splits_dir: null
credit: UCF101 (Soomro et al. 2012) and UCF11 (Liu et al. 2009)
class_counts: [11, 101]
about: |
  UCF101 or UCF11, grouped by source video.
  Get them from https://www.crcv.ucf.edu/data/UCF101.php or https://www.crcv.ucf.edu/data/UCF_YouTube_Action.php
  Layout: <root>/<Class>/v_<Class>_g<group>_c<clip>.avi or <root>/<class>/v_<name>_<group>/v_<name>_<group>_<clip>.avi
