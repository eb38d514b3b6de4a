"""Records on disk, and the scores and statistics that follow from them."""
