_target_: actionbench.bench.running.tracking.tracker.Tracker
