"""Runs scripts that use the Python package of the build directory."""

import os
import sys
import textwrap

from harness import BUILD, read_concatenated, run_faro, run_unchecked, write_file

os.environ["PYTHONPATH"] = str(BUILD / "python")
os.environ["PYTHONDONTWRITEBYTECODE"] = "1"


def write_script(source, name="job.py"):
    return write_file(name, "import faro\n" + textwrap.dedent(source))


def run_script(source, *arguments, ranks=1):
    """Returns what the script has printed."""
    return run_faro(write_script(source), *arguments, ranks=ranks, program=sys.executable).stdout.decode()


def run_job(source, *arguments, ranks=1):
    """Returns the concatenated output files."""
    run_script(source, *arguments, "-o", "out", "--overwrite", ranks=ranks)
    return read_concatenated("out").decode()


def run_failing_script(source, *arguments, ranks=1, status=1):
    """Returns the script's standard error."""
    process = run_unchecked(write_script(source), *arguments, ranks=ranks, program=sys.executable)
    assert process.returncode == status, process.stderr.decode()
    return process.stderr.decode()
