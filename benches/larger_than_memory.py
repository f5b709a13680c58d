"""Write a matrix to a file with the heap capped, check some rows, and delete the file (Linux).

python benches/larger_than_memory.py FILE COUNT

The matrix is that of COUNT English words, in float32.
"""

import argparse
import resource
from pathlib import Path

import corpora
import numpy as np
import psutil
import sklearn
from harness import timed

import gramian as gr

CAP, WORKING_MEMORY = 512, 128


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("count", type=int)
    arguments = parser.parse_args()
    words = corpora.sample(corpora.words(), arguments.count)
    kernel = gr.Spectrum(n=(2, 3), normalize=True, dtype=np.float32)
    limit = psutil.Process().memory_info().data + (CAP << 20)
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    sklearn.set_config(working_memory=WORKING_MEMORY)
    arguments.file.touch(exist_ok=False)
    try:
        out = np.lib.format.open_memmap(arguments.file, "w+", np.float32, (len(words),) * 2)
        seconds, _ = timed(lambda: kernel(words, out=out).flush())
        assert np.array_equal(out[::997], kernel(words[::997], words))
    finally:
        arguments.file.unlink()
    print(
        f"{out.nbytes / 1e9:.1f} GB in {seconds:.1f} s, with working_memory={WORKING_MEMORY} and "
        f"the heap capped at {CAP} MiB, in a RAM of {psutil.virtual_memory().total / 1e9:.1f} GB"
    )


if __name__ == "__main__":
    main()
