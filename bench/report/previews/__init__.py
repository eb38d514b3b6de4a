"""Pictures of the data itself."""
