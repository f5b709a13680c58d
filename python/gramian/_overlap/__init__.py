"""Near-duplicate texts and shared passages."""
