_target_: actionbench.bench.data.splits.protocols.leave_one_group_out
