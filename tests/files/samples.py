import bz2
import csv
import gzip
import io
import lzma

COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


def table(rows, delimiter=",", **dialect):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()
