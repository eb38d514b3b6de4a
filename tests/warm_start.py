"""Imported last by the process that commands are forked from, so that each finds this work done."""

import atexit
import gc

from actionbench.bench.config.sweep import Composer
from actionbench.bench.report.page import templates

Composer().sweep(["dataset=clips", "model=frame_difference,cnn3d_lstm", "protocol.folds=3"])
for name in templates().list_templates():
    templates().get_template(name)
gc.freeze()  # Else every fork would copy the libraries' objects while it collects.
atexit.register(gc.unfreeze)
