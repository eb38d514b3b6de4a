_target_: actionbench.bench.data.splits.protocols.grouped_kfold
folds: 5
repeats: auto  # 1, or 10 for the shots of one shooter.
