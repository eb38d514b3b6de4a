"""One module per format of labels. Each only turns a file into a table, and says what its columns mean."""
