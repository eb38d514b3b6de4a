_target_: actionbench.bench.splits.protocols.grouped_kfold
folds: 5
repeats: 1
