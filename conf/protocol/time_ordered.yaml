_target_: actionbench.bench.splits.protocols.time_ordered
folds: 5
