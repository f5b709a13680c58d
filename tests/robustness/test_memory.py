"""Too little memory is a MemoryError, and input past a limit is refused before any work."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from all_measures import FAMILIES
from sklearn.base import clone

import gramian as gr
from gramian import _core

linux = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")
MILLION = ["a string"] * 10**6


@pytest.mark.parametrize("measure", FAMILIES.values(), ids=FAMILIES)
def test_a_million_by_a_million_is_refused_before_a_string_is_read(measure, monkeypatch):
    monkeypatch.delattr(_core, "Strings")
    for call in measure, clone(measure).fit_transform, lambda X: measure(X, X[:]):
        with pytest.raises(MemoryError, match=r"8,000.0 GB.*nearest.*within.*out=.*Nystroem"):
            call(MILLION)


def test_so_are_a_million_neighbours_each():
    fitted = gr.Spectrum(normalize=True).fit(MILLION)
    with pytest.raises(MemoryError, match="Lower k"):
        fitted.nearest(k=999_999)


@pytest.mark.parametrize("measure", FAMILIES.values(), ids=FAMILIES)
def test_a_string_past_the_limit_is_named(measure):
    too_long = bytes(2_000_000_001)  # its pages are never touched
    with pytest.raises(ValueError, match=r"Y\[1\] has length 2000000001, past the limit.*Split"):
        measure([b"abc"], [b"abc", too_long])


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: gr.JensenShannon(n=(1, 257))(["abc"]), "more than 256 orders"),
        (lambda: gr.ngrams("ab" * 20_000 + "c" + "ab" * 90_000, 100_000), "too many to list"),
        (lambda: gr.mixture_sample(["ab"], 2_000_000_001), "at most 2,000,000,000"),
        (lambda: gr.suffix_array(bytes(2_000_000_001)), "past the limit"),
        (lambda: gr.Spectrum().pair([2**127], [1]), "128 bits"),
    ],
)
def test_the_other_limits(call, reason):
    with pytest.raises(ValueError, match=reason):
        call()


def run(*arguments, before=()):
    ended = subprocess.run([*before, sys.executable, *arguments], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended


@linux
def test_no_limit_on_the_address_space_aborts_or_hangs_a_call():
    ended = run(Path(__file__).with_name("under_caps.py"))
    calls = dict(map(json.loads, ended.stdout.splitlines()))
    assert len(calls) > len(FAMILIES)
    for name, outcomes in calls.items():
        assert set(outcomes.values()) == {"MemoryError", "result"}, (name, outcomes, ended.stderr)


PROGRAM = """
import resource, sys, numpy as np, psutil, pytest, sklearn, gramian as gr
strings = [str(7**i % 10**40) for i in range(6000)]
kernel = gr.Spectrum(n=2, normalize=True, n_jobs=2)
"""


@linux
def test_a_file_takes_a_matrix_that_memory_cannot(tmp_path):
    # This limit counts the heap and not the pages of a file. The matrix takes 288 MB.
    program = f"""{PROGRAM}
limit = psutil.Process().memory_info().data + (120 << 20)
resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
sklearn.set_config(working_memory=32)
out = np.lib.format.open_memmap(sys.argv[1], "w+", np.float64, (6000, 6000))
for measure in kernel, gr.Distance(kernel + kernel):
    with pytest.raises(MemoryError):
        measure(strings)
    measure(strings, out=out)
    assert np.array_equal(out[::500], measure(strings[::500], strings))
"""
    run("-c", program, tmp_path / "K.npy")
    (tmp_path / "K.npy").unlink()


@pytest.fixture(params=["v1", "v2"])
def container(request, tmp_path):
    """A command prefix that shows one process a control group with 300 MB left, which is all
    that a process can know of its container. Nothing outside that process's view changes."""
    group, limit, used = tmp_path / "group", 2_000_000_000, 1_700_000_000
    v1 = request.param == "v1"
    group.mkdir()
    (group / ("memory.limit_in_bytes" if v1 else "memory.max")).write_text(f"{limit}\n")
    # The page cache fills the rest, and must not count.
    (group / ("memory.usage_in_bytes" if v1 else "memory.current")).write_text(f"{limit}\n")
    own, shared = ("total_rss", "total_shmem") if v1 else ("anon", "shmem")
    (group / "memory.stat").write_text(f"{own} {used - 10**9}\n{shared} {10**9}\nshmem_thp 7\n")
    (tmp_path / "cgroup").write_text("4:memory:/\n" if v1 else "0::/\n")
    kind = "cgroup cgroup rw,memory" if v1 else "cgroup2 cgroup2 rw"
    (tmp_path / "mountinfo").write_text(f"30 20 0:26 / {group} rw - {kind}\n")
    script = (
        'for f in cgroup mountinfo; do mount --bind "$0/$f" /proc/$$/$f || exit; done; exec "$@"'
    )
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, os.fspath(tmp_path)]
    if subprocess.run(["env", *prefix, "true"], capture_output=True).returncode:
        pytest.skip("private mount namespaces are not allowed here")
    return prefix


@linux
def test_a_containers_limit_is_heeded(container):
    program = f"""{PROGRAM}
import tracemalloc
assert gr._core.available_memory() == 300_000_000
for call, reason in [
    (lambda: kernel(strings * 2), "matrix of float64 takes 1.2 GB"),
    (lambda: gr.Definite(kernel).fit(strings), "Definite needs"),
    (lambda: gr.Nystroem(kernel, 5000).fit(strings), "n_components=5000"),
    (lambda: gr.Nystroem(kernel, 200).fit_transform(strings * 50), "200 features"),
    (lambda: kernel.fit(strings * 9).nearest(k=1000), "Lower k"),
    (lambda: gr.suffix_array(bytes(80_000_000)), "out of memory"),
]:
    with pytest.raises(MemoryError, match=reason):
        call()
tracemalloc.start()
(kernel + (kernel + kernel)).fit(strings).nearest(k=1)
assert tracemalloc.get_traced_memory()[1] < 100_000_000
"""
    run("-c", program, before=container)
