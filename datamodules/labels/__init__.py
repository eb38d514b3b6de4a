"""Users' labels: class folders, manifests and lists."""
