"""Joint positions over time, and the views computed from them."""
