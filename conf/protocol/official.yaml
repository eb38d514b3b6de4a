_target_: actionbench.bench.splits.protocols.official
refit: true
