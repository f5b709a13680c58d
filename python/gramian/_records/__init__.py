"""Linking and deduplicating tables."""

from gramian._records.api import dedupe, link
from gramian._records.linker import Linker
from gramian._records.result import Linkage

__all__ = ["Linkage", "Linker", "dedupe", "link"]
