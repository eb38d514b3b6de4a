"""Arrays that were computed elsewhere: a vector, or steps of vectors, per sample."""
