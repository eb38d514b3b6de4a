"""What is predicted, and how it is scored. Each folder is one task."""
