"""A short, seeded run of the readers' fuzz target."""

import random
import zipfile

import pytest
from fuzz_readers import check, seeds

import gramian as gr

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_sound_files_are_read(tmp_path):
    for seed in seeds():
        for reader in 0, 2:
            assert check(seed[:3] + bytes([reader]) + seed[4:], tmp_path), seed


def test_damaged_files_are_read_or_refused_by_name(tmp_path):
    rng, read = random.Random(0), []
    for seed in seeds() * 50:
        case = bytearray(seed)
        case[1:4] = rng.randbytes(3)
        for _ in range(rng.randrange(4)):
            at = rng.randrange(len(case))
            case[at : at + rng.randrange(3)] = rng.choice([b"", b"\n", b'"', rng.randbytes(1)])
        read.append(check(bytes(case), tmp_path))
    assert 0.2 < sum(read) / len(read) < 0.8


@pytest.mark.parametrize("name", ["texts.zip", "table.xlsx", "texts"])
def test_a_zip_whose_names_are_not_the_utf8_that_it_claims(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("é.txt", "one two")
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace("é".encode(), b"\xec\xfc"))
    with pytest.raises(ValueError, match=f"{name} cannot be read"):
        gr.read(tmp_path / name)
