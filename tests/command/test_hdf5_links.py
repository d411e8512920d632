"""HDF5 input that is stored in other files: virtual datasets, external links and external storage."""

import fcntl
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import (
    make_shell_wrapper,
    run_and_read_output,
    run_cat,
    run_expecting_error,
    run_faro,
    run_unchecked,
    take_snapshot,
)

COLUMNS = ("-D", "key=x", "-D", "value=x")


def open_new_file(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return h5py.File(path, "w")


def write_source(path, values=(4, 5)):
    with open_new_file(path) as file:
        file["x"] = values


def write_virtual(path, source_path, source_name="x"):
    with open_new_file(path) as file:
        layout = h5py.VirtualLayout((2,), "i8")
        layout[:] = h5py.VirtualSource(source_path, source_name, (2,))
        file.create_virtual_dataset("x", layout)


def write_link(path, target_path):
    with open_new_file(path) as file:
        file["x"] = h5py.ExternalLink(target_path, "x")


def write_external(path, raw_path, offset=0):
    with open_new_file(path) as file:
        file.create_dataset("x", (2,), "i8", external=[(raw_path, offset, h5py.h5f.UNLIMITED)])


def check_values(path):
    assert run_cat(path, "--dataset", "x") == b"4\n5\n"


def test_sources_are_found_where_hdf5_finds_them(monkeypatch):
    write_source("old/100%.h5")
    write_virtual("old/virtual.h5", str(Path("old/100%%.h5").resolve()))
    Path("old").rename("new")
    check_values("new/virtual.h5")
    Path("symlink.h5").symlink_to("new/virtual.h5")
    check_values("symlink.h5")
    write_link("link.h5", "new/virtual.h5")
    check_values("link.h5")
    write_source("new/sources/source.h5")
    write_virtual("new/prefixed.h5", "source.h5")
    for prefix in ("${ORIGIN}/sources", "absent:new/sources"):
        monkeypatch.setenv("HDF5_VDS_PREFIX", prefix)
        check_values("new/prefixed.h5")


def test_a_source_in_the_same_file():
    for source_path in (".", "./in.h5"):
        write_virtual("in.h5", source_path, "source")
        with h5py.File("in.h5", "a") as file:
            file["source"] = [4, 5]
        check_values("in.h5")


def test_a_locked_source_is_read_or_reported(monkeypatch):
    write_source("source.h5")
    write_link("link.h5", "source.h5")
    write_virtual("inner.h5", "link.h5")
    write_virtual("outer.h5", "inner.h5")
    monkeypatch.delenv("HDF5_USE_FILE_LOCKING", raising=False)
    with Path("source.h5").open("rb") as source:
        fcntl.flock(source, fcntl.LOCK_EX)
        check_values("outer.h5")
        monkeypatch.setenv("HDF5_USE_FILE_LOCKING", "TRUE")
        assert "is unreadable" in run_expecting_error("cat", "outer.h5", "--dataset", "x")


@pytest.mark.parametrize("ranks", [1, 3])
def test_splits_of_a_virtual_dataset_with_several_sources(ranks):
    layout = h5py.VirtualLayout((40,), "i8")
    for i in range(4):
        write_source(f"{i}.h5", np.arange(10 * i - 1, 10 * i + 10))
        layout[10 * i : 10 * i + 10] = h5py.VirtualSource(f"{i}.h5", "x", (11,))[1:]
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    output = run_and_read_output("h5-stats", "in.h5", *COLUMNS, "--split-size", "300", ranks=ranks)
    assert output.decode() == "".join(f"{i}\t1\t{i}.0\t{i}.0\t{i}.0\n" for i in range(40))
    write_source("2.h5", np.arange(10))
    assert "x in 2.h5 is unreadable: it is smaller" in run_expecting_error("h5-stats", "in.h5", *COLUMNS, "-o", "bad")


def test_a_virtual_dataset_of_unlimited_extent():
    write_source("0.h5")
    layout = h5py.VirtualLayout((1,), "i8", maxshape=(None,))
    source = h5py.VirtualSource("0.h5", "x", (1,), maxshape=(None,))
    layout[: h5py.h5s.UNLIMITED] = source[: h5py.h5s.UNLIMITED]
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    check_values("in.h5")
    Path("0.h5").unlink()
    assert "the file is missing" in run_expecting_error("cat", "in.h5", "--dataset", "x")


def test_more_sources_than_descriptors_are_rejected():
    layout = h5py.VirtualLayout((150,), "i8")
    for i in range(150):
        write_source(f"{i}.h5", [1])
        layout[i] = h5py.VirtualSource(f"{i}.h5", "x", (1,))
    with h5py.File("in.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    assert run_cat("in.h5", "--dataset", "x") == b"1\n" * 150
    assert "ulimit -n" in run_expecting_error(
        "cat", "in.h5", "--dataset", "x", wrapper=make_shell_wrapper("ulimit -n 128")
    )


def test_a_cycle_of_virtual_datasets_is_rejected():
    write_virtual("a.h5", "b.h5")
    write_virtual("b.h5", "a.h5")
    assert "cycle" in run_expecting_error("cat", "a.h5", "--dataset", "x")


def test_truncated_external_storage_is_rejected(monkeypatch):
    np.array([4, 5], "i8").tofile("x.bin")
    write_external("moved/in.h5", "x.bin")
    check_values("moved/in.h5")
    Path("x.bin").rename("moved/x.bin")
    monkeypatch.setenv("HDF5_EXTFILE_PREFIX", "${ORIGIN}")
    check_values("moved/in.h5")
    os.truncate("moved/x.bin", 8)
    assert "expected 16 bytes, but it has 8" in run_expecting_error("cat", "moved/in.h5", "--dataset", "x")


@pytest.mark.parametrize("reference", ["link", "intermediate link", "nested source", "external storage"])
def test_overwrite_keeps_a_file_that_the_input_refers_to(reference):
    write_source("source.h5")
    run_faro("h5-stats", "source.h5", *COLUMNS, "-o", "out", "--format", "hdf5")
    with h5py.File("out/result.h5", "a") as file:
        file["x"] = h5py.ExternalLink("../source.h5", "x") if reference == "intermediate link" else [4, 5]
        offset = file["output/key"].id.get_offset()
    if reference == "nested source":
        write_virtual("inner.h5", "out/result.h5")
        write_virtual("in.h5", "inner.h5")
    elif reference == "external storage":
        write_external("in.h5", "out/result.h5", offset)
    else:
        write_link("in.h5", "out/result.h5")
    check_values("in.h5")
    expected = take_snapshot("out")
    message = run_expecting_error("h5-stats", "in.h5", *COLUMNS, "-o", "out", "--overwrite")
    assert "input" in message and "out/result.h5" in message
    assert take_snapshot("out") == expected


def test_a_resume_detects_a_changed_source():
    write_source("source.h5")
    write_virtual("in.h5", "source.h5")
    job = ["h5-stats", "in.h5", *COLUMNS, "-o", "out", "--checkpoint", "saved", "--split-size", "300"]
    assert run_unchecked(*job, "--time-limit", 0).returncode == 75
    write_source("source.h5", (6, 7))
    assert "source.h5 has changed" in run_expecting_error(*job)
