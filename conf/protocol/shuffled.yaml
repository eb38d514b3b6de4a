_target_: actionbench.bench.data.splits.protocols.shuffled_kfold
folds: 5
repeats: 1
