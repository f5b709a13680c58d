"""Past the dense matrix: Nyström features of a whole dictionary, and a cluster."""

import resource
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import corpora
import dask
import numpy as np
from distributed import Client, LocalCluster, wait
from harness import REPEATS, Row, Run, measure, timed
from sklearn.base import clone
from sklearn.decomposition import PCA

import gramian as gr
import gramian.dask


def relative_error(features: np.ndarray, exact: np.ndarray) -> float:
    return float(np.linalg.norm(features @ features.T - exact) / np.linalg.norm(exact))


def nystroem(_: Path) -> Iterator[Row]:
    words, kernel = corpora.words("ngerman"), gr.Spectrum(n=(2, 3), normalize=True)
    sample = corpora.sample(range(len(words)), 2000)

    def embed() -> np.ndarray:
        features = gr.Nystroem(kernel, n_components=1000, random_state=0).fit_transform(words)
        assert np.isfinite(PCA(50).fit_transform(features)).all()
        return features[sample]

    def with_peak(features: np.ndarray) -> tuple[np.ndarray, float]:
        return features, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9

    ours = measure(embed, with_peak, repeats=1)
    features, gigabytes = ours.answer
    error = relative_error(features, kernel([words[i] for i in sample]))
    workload = f"{len(words):,} German words, `Nystroem({kernel!r})`, then `PCA(50)`"
    note = f"the figure is the whole process's peak in GB; error {error:.2f} on 2,000 words"
    yield Row(workload, ours, "", None, gigabytes, 4, at_most=True, note=note)


def cluster(data: Path) -> Iterator[Row]:
    passages, kernel = corpora.passages(data, 20_000, 1_000), gr.Intersection(n=5, dtype=np.float32)
    threaded = clone(kernel).set_params(n_jobs=2)
    local = measure(lambda: threaded(passages), lambda matrix: matrix[::97].copy())
    with (
        tempfile.TemporaryDirectory() as scratch,
        dask.config.set({"temporary-directory": scratch}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as workers,
        Client(workers) as client,
    ):

        def on_the_workers() -> dask.array.Array:
            matrix = gramian.dask.gram(kernel, passages).persist()
            wait(matrix)
            return matrix

        # The first task of each worker imports the package.
        gramian.dask.gram(kernel, passages[:80], chunks=10).compute()
        times = []
        for _ in range(1 + REPEATS):
            seconds, matrix = timed(on_the_workers)
            assert np.array_equal(matrix[::97].compute(), local.answer)
            client.cancel(matrix)
            times.append(seconds)
        gathered, _ = timed(lambda: gramian.dask.gram(kernel, passages).compute())
    # As in `measure`, the first call does not count.
    ours = Run(statistics.median(times[1:]), 0, None)
    yield Row(
        "20,000 passages, `Intersection(n=5)`, on two Dask workers of one thread",
        ours,
        "a local call on two threads",
        local,
        ours.seconds / local.seconds,
        1.3,
        at_most=True,
        note=f"{min(times):.3g} to {max(times):.3g} s with the blocks left on the workers, and "
        f"{gathered:.3g} s if gathered into one array",
    )


BENCHMARKS = [nystroem, cluster]
