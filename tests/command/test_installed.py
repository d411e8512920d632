"""The installed package, the docs' examples, and the scaling study."""

import csv
import os
import re
import sys
from pathlib import Path

import pytest
from harness import (
    BUILD,
    FARO,
    ROOT,
    generate_input,
    read_concatenated,
    run_expecting_error,
    run_faro,
    run_program,
    run_unchecked,
    write_file,
)

PAGES = sorted(path.name for path in (ROOT / "docs").glob("*.md") if "```console" in path.read_text())


@pytest.fixture(scope="module")
def install_environment(tmp_path_factory):
    """The environment of a user who has installed Faro."""
    prefix = tmp_path_factory.mktemp("prefix")
    run_program("cmake", "--install", BUILD, "--prefix", prefix)
    path = f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
    cmake_path = f"{prefix}:{os.environ.get('CONDA_PREFIX', '')}"
    python_path = str(next(prefix.glob("lib/python*/site-packages")))
    return {**os.environ, "PATH": path, "CMAKE_PREFIX_PATH": cmake_path, "PYTHONPATH": python_path}


def find_code_blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


def write_named_block(text):
    """If the code block `text` starts with a comment that is a file name, writes it to that file."""
    if name := re.match(r"(?://|#) (\S+\.\w+)\n", text):
        write_file(name[1], text)


def run_console_examples(page, environment):
    for language, text in find_code_blocks(page):
        write_named_block(text)
        for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:] if language == "console" else []:
            command, expected_output = re.split(r"(?<!\\)\n", step, maxsplit=1)
            actual_output = run_program("bash", "-ec", command, env=environment).decode()
            assert not expected_output or actual_output.split() == expected_output.split(), command


@pytest.mark.parametrize("page", [page for page in PAGES if page != "python.md"])
def test_the_console_examples_of_a_page(page, install_environment):
    run_console_examples(page, install_environment)


def test_the_python_package_is_installed(install_environment):
    output = run_program("python3", "-c", "import faro; print(faro.__file__)", env=install_environment)
    assert output.decode().startswith(install_environment["PYTHONPATH"])


def test_each_public_header_compiles_alone_and_includes_no_third_party_header():
    headers = sorted((ROOT / "include/faro").glob("*.hpp"))
    for header in headers:
        if header.name not in ("boost.hpp", "mpi_interop.hpp", "session.hpp"):
            dependencies = run_program(
                "c++",
                "-std=c++20",
                "-fsyntax-only",
                "-MD",
                "-MF",
                "-",
                f"-I{ROOT}/include",
                write_file("a.cpp", f"#include <faro/{header.name}>"),
            )
            assert not re.search(rb"/(mpi|hdf5)\.h|/boost/", dependencies), header


def test_the_package_ignores_another_mpi_and_hdf5_in_path(install_environment):
    for name in ("h5cc", "h5pcc", "mpicc", "mpicxx", "mpiexec"):
        Path(write_file(f"other/bin/{name}", f"#!/bin/sh\ntouch {Path.cwd()}/called\nexit 1")).chmod(0o755)
    write_file("other/lib/cmake/hdf5/hdf5-config.cmake", "message(FATAL_ERROR other)")
    write_file("CMakeLists.txt", "cmake_minimum_required(VERSION 3.22)\nproject(job CXX)\nfind_package(Faro REQUIRED)")
    environment = dict(install_environment)
    for name, directory in (("PATH", "other/bin"), ("CMAKE_PREFIX_PATH", "other")):
        environment[name] = f"{Path.cwd() / directory}:{environment[name]}"
    run_program("cmake", "-S", ".", "-B", "build", env=environment)
    assert not Path("called").exists()


@pytest.mark.skipif("CONDA_PREFIX" in os.environ, reason="the package is for Debian's libraries")
def test_the_debian_package():
    run_program("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".")
    (package,) = Path().glob("faro_*.deb")
    assert b"libhdf5-openmpi-dev" in run_program("dpkg-deb", "--field", package, "Depends")
    run_program("dpkg-deb", "--extract", package, "root")
    run_program("root/usr/bin/faro", "wordcount", write_file("in", "a a"), "-o", "out")
    assert read_concatenated("out") == b"a\t2\n"
    assert b"faro.Session" in run_program(
        sys.executable, "-c", "import faro; print(faro.Session)", cwd="root/usr/lib/python3/dist-packages"
    )


def check_pip_installation(*pip_arguments):
    """Installs into a new virtual environment, and runs the examples of docs/python.md there."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run_program(sys.executable, "-m", "venv", "--system-site-packages", "environment")
    environment["PATH"] = f"{Path.cwd()}/environment/bin:{BUILD}:{os.environ['PATH']}"
    run_program("environment/bin/pip", "install", "--no-index", *pip_arguments, env=environment)
    run_console_examples("python.md", environment)


def test_the_python_examples_from_a_wheel():
    script = "import build_backend, sys; print(build_backend.build_wheel(sys.argv[1], {'build-dir': sys.argv[2]}))"
    environment = {**os.environ, "PYTHONPATH": ROOT / "python"}
    run_program(sys.executable, "-B", "-c", script, Path.cwd(), BUILD, cwd=ROOT, env=environment)
    check_pip_installation(*Path().glob("faro-*.whl"))


@pytest.mark.large
@pytest.mark.timeout(1800)
def test_the_python_examples_from_a_git_url():
    check_pip_installation(f"git+file://{ROOT}")


def test_a_scaling_study_from_an_installation(install_environment):
    generate_input("words", "100K", "<in>")
    oversubscribed_rank_count = len(os.sched_getaffinity(0)) + 1
    options = [f"--ranks=1,{oversubscribed_rank_count}", "--repeats=2", "-o", "study"]
    run_program("faro", "scaling", *options, "--", "faro", "wordcount", "<in>", env=install_environment)
    rows = list(csv.DictReader(Path("study/scaling.csv").read_text().splitlines()))
    assert [(row["series"], row["oversubscribed"]) for row in rows[::2]] == [
        ("strong", "False"),
        ("strong", "True"),
        ("weak", "False"),
        ("weak", "True"),
    ]
    assert len({row["checksum"] for row in rows}) == 2
    page = Path("study/scaling.html").read_text()
    assert (
        page.count("data:image/png") == 2
        and "not scaling data" in page
        and "&lt;in&gt;" in page
        and "±" in page
        and "http" not in re.sub("base64,[^']*", "", page)
    )


def test_a_scaling_study_with_one_repeat_has_no_intervals(monkeypatch):
    monkeypatch.setenv("FARO_PYTHON", sys.executable)
    run_faro("scaling", "--ranks=1", "--repeats=1", "-o", "study", FARO, "sort", write_file("in", "a\n"))
    page = Path("study/scaling.html").read_text()
    assert "±" not in page and "95%" not in page.split("<h2>")[0]


def test_scaling_reports_a_missing_program_or_interpreter(monkeypatch):
    monkeypatch.setenv("FARO_PYTHON", sys.executable)
    done = run_unchecked("scaling", "--ranks=1", "-o", "study", "wordcount", "in")
    assert done.returncode == 2 and b"cannot find the program wordcount" in done.stderr and not Path("study").exists()
    monkeypatch.setenv("FARO_PYTHON", "./missing")
    assert "FARO_PYTHON" in run_expecting_error("scaling", "--help")


@pytest.mark.large
@pytest.mark.timeout(1800)
def test_a_clone_runs_installs_and_can_be_fetched():
    environment = {name: value for name, value in os.environ.items() if name != "FARO_BUILD"}
    run_program("git", "clone", f"file://{ROOT}", "clone")
    run_program("scripts/run", "wordcount", "README.md", "-o", "out", cwd="clone", env=environment)
    run_program("cmake", "--install", "clone/build", "--prefix", "prefix")
    run_program("prefix/bin/faro", "wordcount", "clone/README.md", "-o", "out")
    assert read_concatenated("out") == read_concatenated("clone/out") != b""

    write_named_block(next(text for language, text in find_code_blocks("tutorial.md") if language == "cpp"))
    (cmake_project,) = (text for _, text in find_code_blocks("installing.md") if "FetchContent" in text)
    write_file("CMakeLists.txt", cmake_project.replace("URL_OF_FARO", f"file://{ROOT}"))
    run_program("sh", "-c", "cmake -S . -B build && cmake --build build -j 2 && build/words clone/README.md -o fetched")
    assert read_concatenated("fetched") == read_concatenated("out")
