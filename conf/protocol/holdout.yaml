_target_: actionbench.bench.splits.protocols.holdout
val: 0.1
test: 0.2
repeats: 1
