"""Authorship: verification, attribution along a text, equal samples and consensus trees."""
