_target_: actionbench.bench.running.tracking.wandb_tracker.WandbTracker
project: actionbench
entity: null
mode: null  # online or offline. By default, as the client is configured.
