"""Estimators that give answers. They know no files and no terminals."""
