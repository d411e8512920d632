"""The output directory and the checkpoint directory: locking, replacement, recovery and permissions."""

import contextlib
import itertools
import os
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    UNPRIVILEGED,
    generate_input,
    join_lines,
    make_command,
    read_concatenated,
    read_report,
    run_and_read_output,
    run_expecting_error,
    run_faro,
    run_program,
    run_unchecked,
    start_process,
    take_snapshot,
    wait_until,
    write_file,
)

IS_ROOT = os.geteuid() == 0
requires_root = pytest.mark.skipif(not IS_ROOT, reason="requires root")
BLOCKING_JOB = [
    *("streaming", "-input", "in", "-output", "out", "-reducer", "NONE", "--overwrite"),
    *("-mapper", "sh -c 'touch started; until [ -e proceed ]; do sleep 0.05; done; cat'"),
]


@pytest.fixture(scope="module")
def on_other_node(on_nfs, tmp_path_factory):
    return [*on_nfs, f"SHIM_BOOT_ID_FILE={write_file(tmp_path_factory.mktemp('node') / 'boot_id', 'other-node')}"]


@contextlib.contextmanager
def start_blocking_job(*options):
    """Yields the job's process once its mapper runs. The mapper continues at the end of the block."""
    with start_process(make_command(*BLOCKING_JOB, *options), stderr=subprocess.PIPE) as process:
        try:
            wait_until(Path("started").exists)
            yield process
        finally:
            write_file("proceed", "")
            process.send_signal(signal.SIGCONT)
        process.error_text = process.stderr.read().decode()


def find_lock_files():
    return list(Path().rglob("lock.*"))


def set_heartbeat_age(seconds):
    for path in find_lock_files():
        os.utime(path, (time.time() - seconds,) * 2)


def check_no_staging_files():
    assert not [*Path().rglob("*faro-*"), *Path().rglob(".nfs*"), *find_lock_files()]


def read_attributes(path):
    status = os.stat(path)
    return status.st_gid, status.st_mode, {name: os.getxattr(path, name) for name in os.listxattr(path)}


@pytest.mark.parametrize("has_earlier_result", [False, True])
@pytest.mark.parametrize("is_remote", [False, True])
def test_a_second_run_is_rejected_and_modifies_nothing(has_earlier_result, is_remote, on_other_node):
    write_file("in", "a\tb\n")
    if has_earlier_result:
        run_and_read_output("wordcount", "in")
    wrapper = on_other_node if is_remote else []
    with start_blocking_job("--checkpoint", "saved") as first:
        expected = take_snapshot(".")
        for options in ([], ["--overwrite", "--checkpoint", "other"]):
            message = run_expecting_error("sort", "in", "-o", "out", *options, wrapper=wrapper)
            assert f"another run is writing to out (process {first.pid} on " in message
        message = run_expecting_error("sort", "in", "-o", "other", "--checkpoint", "saved", wrapper=wrapper)
        assert "another run is using the checkpoint in saved" in message
        assert take_snapshot(".") == expected
    assert first.returncode == 0 and read_concatenated("out") == b"a\tb\n"
    check_no_staging_files()


def test_exactly_one_of_several_simultaneous_runs_proceeds(on_other_node):
    write_file("in", "a\tb\n")
    with contextlib.ExitStack() as stack:
        processes = []
        for index in range(4):
            environment = {**os.environ, "OMPI_MCA_orte_tmpdir_base": str(Path(f"mpi-{index}").absolute())}
            arguments = make_command(*BLOCKING_JOB, wrapper=on_other_node if index % 2 else [])
            processes.append(stack.enter_context(start_process(arguments, env=environment)))
        wait_until(lambda: sum(process.poll() is not None for process in processes) >= 3)
        write_file("proceed", "")
    assert sorted(process.returncode for process in processes) == [0, 1, 1, 1]
    assert read_concatenated("out") == b"a\tb\n"


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_locks_of_a_killed_run_are_taken_over(is_remote, on_other_node):
    write_file("in", "a\tb\n")
    with start_blocking_job("--checkpoint", "saved") as first:
        first.kill()
        first.wait()
    assert len(find_lock_files()) == 2
    if is_remote:
        set_heartbeat_age(120)  # As after a Slurm requeue.
    start_time = time.monotonic()
    run_faro(*BLOCKING_JOB, "--checkpoint", "saved", wrapper=on_other_node if is_remote else [])
    assert time.monotonic() - start_time < (30 if is_remote else 15)  # The heartbeat timeout is 20 s per lock.
    assert read_concatenated("out") == b"a\tb\n"
    check_no_staging_files()


@pytest.mark.parametrize("has_earlier_result", [False, True])
def test_only_another_node_takes_over_the_lock_of_a_suspended_run(has_earlier_result, on_other_node):
    write_file("in", "a\tb\n")
    if has_earlier_result:
        run_and_read_output("sort", "in")
    with start_blocking_job() as first:
        first.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, first.pid, os.WSTOPPED)
        set_heartbeat_age(120)
        assert "another run is writing" in run_expecting_error("wordcount", "in", "-o", "out", "--overwrite")
        assert run_and_read_output("wordcount", "in", wrapper=on_other_node) == b"a\t1\nb\t1\n"
        expected = take_snapshot("out")
    assert first.returncode == 1 and take_snapshot("out") == expected
    check_no_staging_files()


def test_a_run_whose_lock_file_was_removed_does_not_commit():
    expected = run_and_read_output("wordcount", write_file("in", "a\n"))
    with start_blocking_job() as process:
        find_lock_files()[0].unlink()  # The first step of a takeover.
    assert process.returncode == 1 and "lost its lock on out" in process.error_text
    assert read_concatenated("out") == expected
    check_no_staging_files()


@pytest.mark.parametrize("has_earlier_result", [False, True])
def test_a_kill_before_each_rename_leaves_a_recoverable_state(has_earlier_result, on_nfs):
    write_file("in", "b\na\n")
    for rename_index in itertools.count(1):
        run_program("rm", "-rf", "out")
        expected = [b"a\nb\n", run_and_read_output("wordcount", "in") if has_earlier_result else b""]
        job = ["sort", "in", "-o", "out", "--overwrite", "--reducers", 2]
        status = run_unchecked(*job, wrapper=[*on_nfs, f"SHIM_KILL_AT={rename_index}"]).returncode
        if status == 0:
            break
        assert status == -signal.SIGKILL
        assert "No such file" in run_expecting_error("sort", "missing", "-o", "out", "--overwrite")
        assert read_concatenated("out") in expected and Path("out/_SUCCESS").exists() == (
            read_concatenated("out") != b""
        )
        check_no_staging_files()
    assert rename_index > 3


def test_a_backup_is_not_restored_over_other_files():
    run_and_read_output("sort", write_file("in", "a"))
    expected = take_snapshot("out")
    Path(".out.faro-staging").mkdir()
    Path("out").rename(".out.faro-staging/old")
    write_file("out/unrelated", "")
    assert ".out.faro-staging/old" in run_expecting_error("sort", "in", "-o", "out", "--overwrite")
    Path("out/unrelated").unlink()
    assert "No such file" in run_expecting_error("sort", "missing", "-o", "out", "--overwrite")
    assert take_snapshot("out") == expected
    check_no_staging_files()


def test_files_that_faro_did_not_write_are_never_replaced():
    write_file("in", "a\n")
    write_file("unrelated/part-r-00000", "user data")
    run_and_read_output("wordcount", "in")
    expected = take_snapshot("."), [os.stat(name).st_mtime_ns for name in (".", "out", "unrelated")]
    assert "is not empty" in run_expecting_error("sort", "in", "-o", "out", ranks=2)
    assert "does not list" in run_expecting_error("sort", "in", "-o", "unrelated", "--overwrite")
    assert "cannot create the output directory" in run_expecting_error("sort", "in", "-o", "in")
    assert (take_snapshot("."), [os.stat(name).st_mtime_ns for name in (".", "out", "unrelated")]) == expected
    assert "No such file" in run_expecting_error("sort", "missing", "-o", "out", "--overwrite")
    assert take_snapshot(".") == expected[0]
    write_file("out/_logs/notes", "user data")
    assert "_logs/notes" in run_expecting_error("sort", "in", "-o", "out", "--overwrite")


def test_an_empty_output_directory_is_reused_and_a_link_is_followed():
    Path("target").mkdir()
    Path("out").symlink_to("target")
    inode = Path("target").stat().st_ino
    assert run_and_read_output("sort", write_file("in", "a")) == b"a\n"
    assert Path("target").stat().st_ino == inode
    assert run_and_read_output("wordcount", "in", "--reducers", 3) == b"a\t1\n"
    assert sorted(os.listdir()) == ["in", "out", "target"] and Path("out").is_symlink()


def test_overwrite_deletes_nothing_on_the_path_to_an_input():
    run_and_read_output("sort", write_file("in", "in\n"), "--reducers", 2)
    Path("out/part-r-00001").rename("moved")
    Path("out/part-r-00001").symlink_to("../moved")
    Path("links").mkdir()
    Path("links/first").symlink_to("../second")
    Path("second").symlink_to(Path("out/part-r-00000").absolute())
    Path("through").symlink_to("out/part-r-00001")  # Both ends of this chain are outside `out`.
    Path("alias").symlink_to("out")
    write_file("list", "through\n")
    expected = take_snapshot(".")
    for argument in ("out", "links", "through", "alias/part-r-00001", "l*/f*", "@list", "@second"):
        assert "holds the input" in run_expecting_error("sort", argument, "-o", "out", "--overwrite"), argument
        assert take_snapshot(".") == expected
    assert run_and_read_output("sort", "out/../in") == b"in\n" and Path("moved").exists()


@pytest.mark.parametrize("has_acl", [False, True])
def test_overwrite_preserves_the_attributes_of_the_directory(has_acl):
    Path("out").mkdir()
    os.chown("out", -1, 1234 if IS_ROOT else max([os.getgid(), *os.getgroups()]))
    os.chmod("out", 0o2750)
    try:
        os.setxattr("out", "user.stripe", b"16\0")
        run_program("setfacl", "--default", "--modify", "user:99:rwx", ".")  # The staging directory inherits this.
    except (OSError, AssertionError):
        pytest.skip("requires setfacl, and a file system with ACLs and extended attributes")
    if has_acl:
        run_program("setfacl", "--modify", "group:4321:rx,default:group:4321:rx", "out")
    run_and_read_output("sort", write_file("in", "a\n"))
    expected = {path: read_attributes(path) for path in ("out", *Path("out").rglob("*"))}
    assert run_and_read_output("wordcount", "in") == b"a\t1\n"
    assert {path: read_attributes(path) for path in expected} == expected


@requires_root
def test_overwrite_is_rejected_if_it_cannot_preserve_the_group():
    expected = run_and_read_output("sort", write_file("in", "a\n"))
    os.chown("out", -1, 1234)
    os.chmod("out", 0o750)
    assert "cannot preserve group 1234" in run_expecting_error(
        "wordcount", "in", "-o", "out", "--overwrite", wrapper=UNPRIVILEGED
    )
    assert read_concatenated("out") == expected
    check_no_staging_files()


@pytest.mark.parametrize("directory", ["out", "out/_logs"])
def test_a_write_protected_result_is_not_replaced(directory):
    run_and_read_output("sort", write_file("in", "a\n"))
    os.chmod(directory, 0o555)
    expected = take_snapshot(".")
    message = run_expecting_error("wordcount", "in", "-o", "out", "--overwrite", wrapper=UNPRIVILEGED)
    assert f"{directory} is write-protected" in message and take_snapshot(".") == expected
    os.chmod(directory, 0o755)
    assert run_and_read_output("wordcount", "in", wrapper=UNPRIVILEGED) == b"a\t1\n"


@requires_root
def test_an_earlier_result_that_cannot_be_deleted_is_only_a_warning():
    run_and_read_output("sort", write_file("in", "a\n"))
    run_program("chown", "-R", 1234, "out/_logs")
    os.chmod("out/_logs", 0o1777)  # The sticky bit lets only the owner delete the report.
    for job, expected in [("wordcount", b"a\t1\n"), ("sort", b"a\n")]:
        messages = run_faro(job, "in", "-o", "out", "--overwrite", wrapper=UNPRIVILEGED).stderr
        assert b"warning: cannot remove" in messages and read_concatenated("out") == expected


def make_mount_wrapper(script):
    """Returns a wrapper that runs `script`, and then faro, in a private mount namespace."""
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script + ' && exec "$@"', "sh"]
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode != 0:
        pytest.skip("cannot create a mount namespace")
    return wrapper


def test_a_mount_point_takes_a_first_result_but_no_replacement():
    Path("out").mkdir()
    Path("volume").mkdir()
    wrapper = make_mount_wrapper("mount --bind volume out")
    run_faro("sort", write_file("in", "a\n"), "-o", "out", wrapper=wrapper)
    assert "is a mount point" in run_expecting_error("wordcount", "in", "-o", "out", "--overwrite", wrapper=wrapper)
    assert read_concatenated("volume") == b"a\n"


def test_a_scratch_file_on_nfs_does_not_block_the_commit(on_nfs):
    lines = sorted(generate_input("words", "3M").splitlines())
    for _ in range(2):
        wrapper = [*on_nfs, "SHIM_DISKLESS=1"]
        output = run_faro("sort", "in", "-o", "out", "--overwrite", "--memory", "1M", wrapper=wrapper)
        assert b"warning" not in output.stderr and read_concatenated("out") == join_lines(lines)
        assert read_report()["bytes_spilled"] > 0
        check_no_staging_files()


def test_a_checkpoint_is_private_and_the_result_is_not():
    generate_input("words", "300K")
    job = ["wordcount", "in", "-o", "out", "--checkpoint", "saved", "--split-size", "200K", "--reducers", 2]
    wrapper = ["sh", "-c", 'umask 022; exec "$@"', "sh"]
    suffixes = set()
    while (status := run_unchecked(*job, "--time-limit", 0, wrapper=wrapper).returncode) == 75:
        assert stat.S_IMODE(os.stat("saved/_faro-checkpoint").st_mode) == 0o700
        for path in Path("saved/_faro-checkpoint").iterdir():
            suffixes.add(path.suffix)
            is_result_file = path.suffix[1:].isdigit()
            assert stat.S_IMODE(path.stat().st_mode) == (0o644 if is_result_file else 0o600), path
    assert status == 0 and suffixes == {"", ".blocks", ".0"}
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path("out").glob("part-*")} == {0o644}
