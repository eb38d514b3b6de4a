"""Pictures of skeletons."""
