"""DNA and proteins: the measures that suit them, and scores by position."""
