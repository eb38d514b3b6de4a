"""What a fit stores."""
