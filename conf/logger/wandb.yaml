_target_: actionbench.bench.running.wandb_tracking.WandbTracker
project: actionbench
entity: null
mode: null  # online or offline. By default, as the client is configured.
