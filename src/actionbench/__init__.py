"""Compare action recognizers under leak-free cross-validation."""
