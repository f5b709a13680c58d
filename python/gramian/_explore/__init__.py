"""Answers that need no labels: the nearest texts, and texts as points."""
