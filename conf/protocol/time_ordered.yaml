_target_: actionbench.bench.data.splits.protocols.time_ordered
folds: 5
