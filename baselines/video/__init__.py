"""Networks that read video views."""
