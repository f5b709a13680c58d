"""Trees of texts, with the support for each group."""
