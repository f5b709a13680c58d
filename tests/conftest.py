import os
import random
import signal
from collections import defaultdict
from pathlib import Path

import pytest

# A shell starts background jobs with Ctrl-C ignored, and the tests that press it would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora, which is not part of the repository."""
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("GRAMIAN_DATA", default))
    if not folder.is_dir():
        pytest.skip("the real corpora are not here; set GRAMIAN_DATA to their folder")
    return folder


def pytest_addoption(parser):
    parser.addoption(
        "--cases",
        type=int,
        metavar="N",
        help="run at most N cases of each test, for the repeats on other versions and processors",
    )


def pytest_collection_modifyitems(config, items):
    """Keep the sample that --cases asks for. It is seeded, and differs with GRAMIAN_SIMD."""
    most = config.getoption("--cases")
    if most is None:
        return
    cases, kept = defaultdict(list), set()
    for item in items:
        cases[item.nodeid.partition("[")[0]].append(item)
    for test, found in cases.items():
        rng = random.Random(test + os.environ.get("GRAMIAN_SIMD", ""))
        kept.update(rng.sample(found, min(most, len(found))))
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("numpy._core"):
            pytest.skip("NumPy 1 cannot open the arrays that NumPy 2 pickled")
        raise
