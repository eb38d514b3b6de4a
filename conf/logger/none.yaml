_target_: actionbench.bench.running.tracking.Tracker
