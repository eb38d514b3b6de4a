_target_: actionbench.bench.data.splits.protocols.official
refit: true
