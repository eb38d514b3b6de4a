"""Where a sweep reports to, besides its records."""
