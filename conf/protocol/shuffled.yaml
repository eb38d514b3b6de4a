_target_: actionbench.bench.splits.protocols.shuffled_kfold
folds: 5
repeats: 1
