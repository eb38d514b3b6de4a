"""`make speed`: actionbench against pipelines that decode in every epoch."""
