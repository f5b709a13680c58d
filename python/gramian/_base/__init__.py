"""What all measures share, and what wrappers are made of. It knows no particular measure."""
