"""Folders, archives and files of strings."""

from gramian._reading.corpus import Corpus, read

__all__ = ["Corpus", "read"]
