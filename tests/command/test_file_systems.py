"""Commit, resume, spill and HDF5 output on emulated NFS and Lustre, and under both MPI-IO implementations."""

import os
import subprocess
from collections import Counter
from pathlib import Path

import h5py
import pytest
from harness import (
    IS_OPEN_MPI,
    MPI_VERSION,
    generate_input,
    join_lines,
    make_command,
    make_shell_wrapper,
    read_concatenated,
    read_report,
    run_and_read_output,
    run_cat,
    run_expecting_error,
    run_faro,
    run_unchecked,
    split_lines,
    write_file,
)

STRIPE_SIZE = 17 << 16
MPI_IO_WRAPPERS = {"romio": ["env", "OMPI_MCA_io=^ompio"]}  # MPICH has only ROMIO.
if IS_OPEN_MPI:
    MPI_IO_WRAPPERS["ompio"] = ["env", "OMPI_MCA_io=ompio"]


def skip_if_romio_ignores_hints():
    if "(Open MPI) 5." in MPI_VERSION:
        pytest.skip("Open MPI 5 does not pass the hints of MPI_File_open to ROMIO")


@pytest.fixture
def on_lustre(on_nfs):
    return [*on_nfs, f"SHIM_LUSTRE={STRIPE_SIZE}"]


@pytest.fixture(params=["on_nfs", "on_lustre"])
def on_file_system(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=MPI_IO_WRAPPERS)
def with_mpi_io(request):
    return MPI_IO_WRAPPERS[request.param]


def generate_sort_input(size):
    """Writes `in`, and returns the expected output of `faro sort`."""
    return join_lines(sorted(split_lines(generate_input("words", size))))


def read_text_offset():
    """The file offset of the largest dataset in the result."""
    with h5py.File("out/result.h5") as file:
        paths = []
        file.visit(paths.append)
        datasets = [file[path] for path in paths if isinstance(file[path], h5py.Dataset)]
        return max(datasets, key=lambda dataset: dataset.nbytes).id.get_offset()


def test_a_job_spills_commits_and_overwrites(on_file_system):
    expected = generate_sort_input("3M")
    for ranks in (1, 2):
        job = ["sort", "in", "-o", "out", "--overwrite", "--memory", "1M", "--quiet"]
        assert run_faro(*job, ranks=ranks, wrapper=[*on_file_system, "SHIM_DISKLESS=1"]).stderr == b""
        assert read_concatenated("out") == expected and read_report()["bytes_spilled"] > 0
    assert sorted(os.listdir()) == ["in", "in.parts", "out"]


@pytest.mark.parametrize("output_format", ["text", "hdf5"])
def test_a_job_resumes_and_removes_its_checkpoint(output_format, on_file_system):
    expected = generate_sort_input("300K")
    job = ["sort", "in", "-o", "out", "--format", output_format, "--checkpoint", "saved", "--split-size", "50K"]
    assert run_unchecked(*job, "--time-limit", 0, ranks=2, wrapper=on_file_system).returncode == 75
    assert run_faro(*job, "--quiet", ranks=3, wrapper=on_file_system).stderr == b""
    assert run_cat("out") == expected and read_report()["resumed"] and not Path("saved").exists()


@pytest.mark.parametrize("descriptor_limit", [1024, 64])
def test_a_resume_does_not_open_a_file_for_each_block(descriptor_limit, on_nfs):
    expected = generate_sort_input("200K")
    job = ["sort", "in", "-o", "out", "--checkpoint", "saved", "--split-size", "20K", "--round-size", "1K"]
    assert run_unchecked(*job, wrapper=[*on_nfs, "SHIM_FSYNC_ERROR=-reduce-"]).returncode == 1
    wrapper = [*make_shell_wrapper(f"ulimit -n {descriptor_limit}"), *on_nfs, "SHIM_OPEN_LOG=opened"]
    run_faro(*job, wrapper=wrapper)
    assert read_concatenated("out") == expected
    open_counts = Counter(path for path in Path("opened").read_text().split() if path.endswith(".blocks"))
    assert len(open_counts) >= 10
    assert sum(count == 1 for count in open_counts.values()) >= min(len(open_counts), descriptor_limit // 8 - 1)


@pytest.mark.parametrize("file_count, release", [(2, "6.1.0"), (40, "4.18.0-553.el8_10.x86_64"), (40, "5.4.0")])
def test_a_write_back_error_fails_the_job(file_count, release, on_nfs):
    wrapper = [*on_nfs, f"SHIM_KERNEL_RELEASE={release}", "SHIM_FSYNC_ERROR=part-r-00001"]
    job = ["sort", write_file("in", "b\na\n"), "-o", "out", "--reducers", file_count]
    assert "part-r-00001: Disk quota exceeded" in run_expecting_error(*job, wrapper=wrapper)
    assert not Path("out").exists()


@pytest.mark.parametrize("compression", [[], ["--compress", "gzip"]], ids=["uncompressed", "gzip"])
def test_hdf5_output(compression, on_file_system, on_lustre, with_mpi_io):
    if on_file_system == on_lustre and with_mpi_io == MPI_IO_WRAPPERS["romio"]:
        skip_if_romio_ignores_hints()
    expected = generate_sort_input("2M")
    job = ["sort", "in", "-o", "run-12:30", "--format", "hdf5", *compression, "--quiet"]
    assert run_faro(*job, ranks=3, wrapper=[*with_mpi_io, *on_file_system]).stderr == b""
    assert run_cat("run-12:30") == expected
    assert sorted(os.listdir("run-12:30")) == ["_SUCCESS", "_logs", "result.h5"]


def test_a_failed_write_of_hdf5_metadata_fails_the_job(on_nfs, with_mpi_io):
    wrapper = [*with_mpi_io, *on_nfs, "SHIM_WRITE_ERROR=OHDR"]  # The signature of an object header.
    job = ["sort", write_file("in", "b\na\n"), "-o", "out", "--format", "hdf5"]
    process = run_unchecked(*job, ranks=2, wrapper=wrapper)
    assert process.returncode != 0 and b"result.h5" in process.stderr, process.stderr
    assert not Path("out/_SUCCESS").exists()


def test_large_datasets_are_aligned_to_the_stripe(on_lustre):
    generate_input("words", "2M")
    job = ["sort", "in", "--format", "hdf5"]
    run_and_read_output(*job, ranks=2, wrapper=on_lustre)
    assert read_text_offset() % STRIPE_SIZE == 0
    run_and_read_output(*job, "--mpi-io-hint", f"striping_unit={3 << 16}", ranks=2, wrapper=on_lustre)
    assert read_text_offset() % (3 << 16) == 0 and read_text_offset() % STRIPE_SIZE != 0
    assert len(run_and_read_output("sort", write_file("small", "a"), "--format", "hdf5", wrapper=on_lustre)) < 1 << 16


def test_hints_reach_mpi_io_and_override_the_defaults():
    skip_if_romio_ignores_hints()
    job = ["sort", write_file("in", "a"), "-o", "out", "--format", "hdf5"]
    job += ["--mpi-io-hint", "cb_buffer_size=1234567", "--mpi-io-hint", "romio_ds_write=enable"]
    output = run_faro(*job, wrapper=[*MPI_IO_WRAPPERS["romio"], "ROMIO_PRINT_HINTS=1"]).stdout
    assert b"cb_buffer_size value = 1234567" in (output := b" ".join(output.split()))
    assert b"romio_ds_write value = enable" in output


@pytest.mark.parametrize("hint", ["no_value", "key=", "=value", "k" * 300 + "=1", "key=" + "v" * 2000], ids=range(5))
def test_an_invalid_hint_is_a_usage_error(hint):
    job = ["sort", write_file("in", "a"), "-o", "out", "--format", "hdf5", "--mpi-io-hint", hint]
    assert "--mpi-io-hint" in run_expecting_error(*job, status=2)


def test_a_hint_without_hdf5_output_is_a_usage_error():
    job = ["sort", write_file("in", "a"), "-o", "out", "--mpi-io-hint", "cb_nodes=1"]
    assert "it writes no HDF5" in run_expecting_error(*job, status=2)


def test_the_default_scratch_directory_is_not_an_overlay_in_ram():
    expected = generate_sort_input("4M")  # Its spill does not fit in the tmpfs.
    script = """mkdir layers lower overlay && mount -t tmpfs -o size=1m none layers &&
        mkdir layers/upper layers/work &&
        mount -t overlay -o lowerdir=lower,upperdir=layers/upper,workdir=layers/work none overlay || exit 77
        TMPDIR=$PWD/overlay "$@" && find overlay -name '.faro-*'"""
    command = make_command("sort", "in", "-o", "out", "--memory", "1M")
    process = subprocess.run(["unshare", "--mount", "sh", "-c", script, "sh", *command], capture_output=True)
    if process.returncode == 77 or process.stderr.startswith(b"unshare:"):
        pytest.skip("cannot mount an overlay here")
    assert process.returncode == 0 and process.stdout == b"", process.stderr
    assert read_concatenated("out") == expected and read_report()["bytes_spilled"] > 1 << 20
