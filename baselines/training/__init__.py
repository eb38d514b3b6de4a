"""Train a network with Lightning."""
