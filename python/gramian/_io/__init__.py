"""Folders, archives and files of strings."""

from gramian._io.batches import read_batches
from gramian._io.corpus import Corpus, read
from gramian._io.table import Table, read_table

__all__ = ["Corpus", "Table", "read", "read_batches", "read_table"]
