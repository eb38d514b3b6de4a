"""Give jobs their processes, cores and GPUs."""
