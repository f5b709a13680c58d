"""One streaming reader and one writer for each format. `source.blocks` is the way in."""
