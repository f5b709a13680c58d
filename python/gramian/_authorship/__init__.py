"""Authorship: verification, and attribution along a text."""
