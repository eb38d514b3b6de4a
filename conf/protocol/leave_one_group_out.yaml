_target_: actionbench.bench.splits.protocols.leave_one_group_out
