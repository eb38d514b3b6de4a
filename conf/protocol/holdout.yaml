_target_: actionbench.bench.data.splits.protocols.holdout
val: 0.1
test: 0.2
refit: false
repeats: 1
