"""Runs the faro command as a user would, in the test's own directory."""

import contextlib
import json
import os
import random
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FARO_BUILD", ROOT / "build"))
FARO = BUILD / "faro"
HDF5_JOBS = BUILD / "tests/faro_hdf5_jobs"
HADOOP_FILES = Path(__file__).parent / "hadoop_files"
MPI_VERSION = subprocess.run(["mpirun", "--version"], capture_output=True, check=True, text=True).stdout
IS_OPEN_MPI = "HYDRA" not in MPI_VERSION and "Intel" not in MPI_VERSION
# MPICH's mpirun has no --oversubscribe, and needs none.
os.environ.update(OMPI_MCA_rmaps_base_oversubscribe="1", PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe")
# A wrapper under which file permissions apply to root too.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner,-chown"] if os.geteuid() == 0 else []


def make_command(*arguments, ranks=1, wrapper=(), program=FARO):
    """One rank runs without mpirun. `wrapper` goes between mpirun and faro."""
    launcher = [] if ranks == 1 else ["mpirun", "-np", ranks]
    return [str(word) for word in (*launcher, *wrapper, program, *arguments)]


def make_shell_wrapper(script, *arguments):
    """A wrapper that runs `script` and then faro, in each rank."""
    return ["bash", "-c", script + '\nexec "$@"', "wrapper", *arguments]


def run_unchecked(*arguments, **options):
    return subprocess.run(make_command(*arguments, **options), capture_output=True, check=False)


@contextlib.contextmanager
def start_process(words, **options):
    """Runs a program in the background. Leaving waits for it, or on a failure ends it."""
    with subprocess.Popen(words, **options) as process:
        try:
            yield process
            process.wait(timeout=60)
        finally:
            process.terminate()


def run_faro(*arguments, **options):
    done = run_unchecked(*arguments, **options)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done


def run_and_read_output(*arguments, **options):
    """Runs a job into `out`, and returns its files concatenated."""
    run_faro(*arguments, "-o", "out", "--overwrite", **options)
    assert Path("out/_SUCCESS").exists()
    return read_concatenated("out")


def run_expecting_error(*arguments, status=1, **options):
    """Runs a job that must fail with exactly one message, and returns what it printed."""
    done = run_unchecked(*arguments, **options)
    text = done.stderr.decode(errors="replace")
    assert done.returncode == status, text
    assert text.count("faro: error: ") == 1, text
    return text


def run_cat(*arguments):
    return run_faro("cat", *arguments).stdout


def list_visible_files(directory):
    paths = sorted(path for path in Path(directory).rglob("*") if path.is_file())
    return [path for path in paths if path.relative_to(directory).parts[0][0] not in "._"]


def read_concatenated(directory):
    return b"".join(path.read_bytes() for path in list_visible_files(directory))


def take_snapshot(directory):
    return {path: path.is_file() and path.read_bytes() for path in Path(directory).rglob("*")}


def read_report(directory="out"):
    return json.loads(Path(directory, "_logs/report.json").read_text())


def write_file(name, contents):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return name


def generate_input(kind, size, name="in"):
    run_faro("generate", kind, size, "-o", f"{name}.parts")
    return Path(f"{name}.parts/part-m-00000").rename(name).read_bytes()


def run_program(*words, **options):
    """Runs any other program, and returns its output."""
    done = subprocess.run([str(word) for word in words], capture_output=True, check=False, **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")[-4000:]
    return done.stdout


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.002)
    return value


def list_children(pid):
    try:
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return []
    return [int(child) for children in lists for child in children.split()]


def list_rank_pids(launcher_pid):
    """MPICH starts the ranks from a proxy process."""
    children = list_children(launcher_pid)
    return children if IS_OPEN_MPI else [pid for proxy_pid in children for pid in list_children(proxy_pid)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


def split_lines(text):
    return text.removeprefix(b"\xef\xbb\xbf").splitlines()


def split_words(text):
    return re.findall(rb"[^ \t\f\r\n]+", text.removeprefix(b"\xef\xbb\xbf"))


def join_lines(lines):
    return b"".join(line + b"\n" for line in lines)


def format_counts(items):
    return join_lines(b"%s\t%d" % pair for pair in sorted(Counter(items).items()))


def make_random_text(size, seed=1):
    """Words of any bytes, some very long, with every kind of blank and line end."""
    rng = random.Random(seed)
    words = [rng.randbytes(rng.choice([1, 2, 5, 30])) for _ in range(3000)] + ["张三".encode(), b"x" * 9000]
    gaps = [b" "] * 8 + [b"\t", b"\f", b"  ", b"\n", b"\r\n", b"\r", b"\n\n"]
    return b"start " + b"".join(rng.choice(words) + rng.choice(gaps) for _ in range(size // 14)) + b"end"
