"""One module per on-disk layout. Each only lists samples."""
