"""Users' labels: class folders, and manifests in the formats of spreadsheets, labelling tools and benchmarks."""
