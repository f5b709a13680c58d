"""Folders, archives and files of strings."""

from gramian._reading.batches import read_batches
from gramian._reading.corpus import Corpus, read
from gramian._reading.table import Table, read_table

__all__ = ["Corpus", "Table", "read", "read_batches", "read_table"]
