"""The particle code of docs/simulation.md, and host programs that use a Session."""

import re
import textwrap

import h5py
import numpy as np
import pytest
from harness import BUILD, ROOT, read_concatenated, run_expecting_error, run_faro, run_unchecked, write_file

PARTICLES = BUILD / "tests/faro_particles"
HOSTS = BUILD / "tests/faro_session_hosts"
SIDE = 16


def compute_density(positions):
    density = np.zeros((SIDE,) * 3)
    for corner in np.ndindex(2, 2, 2):
        points = np.floor(positions * SIDE).astype(int) + corner
        np.add.at(density, tuple(points.T % SIDE), np.prod(1 - abs(positions * SIDE - points), 1))
    return density


def compute_morton_codes(positions):
    cells = (positions * 1024).astype(int)
    return sum((cells[:, axis] >> bit & 1) << (3 * bit + 2 - axis) for bit in range(10) for axis in range(3))


@pytest.mark.parametrize(("ranks", "codec"), [(1, ""), (2, "gzip"), (5, "")])
def test_particle_code_equals_numpy(ranks, codec):
    done = run_faro("steps", codec, program=PARTICLES, ranks=ranks)
    assert done.stdout + done.stderr == b""
    ids = np.arange(10_000)
    initial, velocities = (np.outer(ids, factors) % 65536 / 65536 for factors in ([53687, 43977, 36025], [1, 2, 3]))
    for step in range(3):
        expected = (initial + (step + 1) * velocities) % 1
        with h5py.File(f"steps/step-{step}/result.h5") as file:
            actual_ids, actual = file["PartType1/ParticleIDs"][:], file["PartType1/Coordinates"][:]
            assert np.array_equal(np.sort(actual_ids), ids)
            assert np.array_equal(actual, expected[actual_ids])
            assert np.all(np.diff(compute_morton_codes(actual)) >= 0)
            assert np.allclose(file["density"][:], compute_density(expected), rtol=1e-12, atol=0)
            assert file["density"].compression == (codec or None)
            assert file["Header"].attrs["Step"] == step


def test_manual_quotes_the_particle_code():
    section = (ROOT / "docs/simulation.md").read_text().split("## A particle code")[1].split("\n## ")[0]
    listings = re.findall(r"```cpp\n(.*?)```", section, re.DOTALL)
    assert listings
    source = (ROOT / "examples/particles.cpp").read_text()
    for listing in listings:
        assert listing in source or textwrap.indent(listing, "  ") in source


@pytest.mark.parametrize("ranks", [1, 2])
def test_run_can_be_called_twice(ranks):
    write_file("in", "b\na\n")
    run_faro("run-twice", program=HOSTS, ranks=ranks)
    assert read_concatenated("first") == read_concatenated("second") == b"a\nb\n"


def test_session_can_outlive_mpi():
    write_file("in", "a\n")
    run_faro("finalize-first", program=HOSTS, ranks=2)
    assert "after MPI_Finalize" in run_expecting_error("run-after-finalize", program=HOSTS)


def test_exit_in_one_mapper_ends_all_ranks():
    assert run_unchecked("exit-in-mapper", program=HOSTS, ranks=2).returncode != 0


def test_session_is_usable_after_an_invalid_grid():
    write_file("in", "a\n")
    messages = run_faro("write-cell-twice", program=HOSTS, ranks=2).stdout.splitlines()
    assert len(messages) == 2
    assert messages[0] == messages[1]
    with h5py.File("out/result.h5") as file:
        assert file["grid"][:].tolist() == [1, 1, 0, 0, 0, 0, 0, 0]
