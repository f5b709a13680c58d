"""Partitions that only the workers read give the local result."""

import os
import random
from pathlib import Path

import numpy as np
import pytest
from overlap.test_twins import as_kind, edited_texts

import gramian as gr

dask = pytest.importorskip("dask")
bag = pytest.importorskip("dask.bag")

pytest.importorskip("gramian.dask")

TEXTS, _ = as_kind(edited_texts(random.Random(1), 150, 40, 50), "word")


def assert_same(found, expected):
    assert vars(found).keys() == vars(expected).keys()
    assert all(np.array_equal(array, vars(found)[name]) for name, array in vars(expected).items())


@pytest.mark.parametrize("by", ["jaccard", "containment"])
@pytest.mark.parametrize("cut", [None, 60])
def test_any_partitions(by, cut):
    X, Y = TEXTS[:cut], cut and TEXTS[cut:]
    # The second partition is empty.
    rows = bag.from_delayed([dask.delayed(list)(part) for part in (X[:7], [], X[7:40], X[40:])])
    columns = Y and bag.from_sequence(Y, npartitions=3)
    options = {"by": by, "threshold": 0.5, "n": 2}
    with dask.config.set(scheduler="sync"):
        assert_same(
            gr.dask.near_duplicates(rows, columns, **options), gr.near_duplicates(X, Y, **options)
        )
        assert_same(gr.dask.shared_passages(rows, columns), gr.shared_passages(X, Y))


def test_a_list_is_refused():
    with pytest.raises(TypeError, match="X must be a Dask bag or series"):
        gr.dask.near_duplicates(TEXTS)


def test_workers_read_the_files_and_one_may_die(tmp_path):
    distributed = pytest.importorskip("distributed")
    for i in range(3):
        (tmp_path / f"{i}.txt").write_text("".join(f"{text}\n" for text in TEXTS[50 * i :][:50]))
    client_id, fuse = os.getpid(), tmp_path / "fuse"
    fuse.touch()

    def read(path):
        assert os.getpid() != client_id
        if path.endswith("2.txt") and fuse.exists():
            fuse.unlink()
            os._exit(1)
        return Path(path).read_text().splitlines()

    texts = bag.from_delayed([dask.delayed(read)(str(tmp_path / f"{i}.txt")) for i in range(3)])
    settings = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(n_workers=2, **settings) as cluster, distributed.Client(cluster):
        assert_same(gr.dask.near_duplicates(texts), gr.near_duplicates(TEXTS))
        assert_same(gr.dask.shared_passages(texts), gr.shared_passages(TEXTS))
    assert not fuse.exists()
