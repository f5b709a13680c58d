"""What all measures share, and what wrappers are made of. It knows no particular measure."""

from gramian._base import algebra as algebra  # gives measures their + and *
