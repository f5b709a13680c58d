"""Folders, archives and files of strings."""

from gramian._reading._corpus import Corpus, read

__all__ = ["Corpus", "read"]
