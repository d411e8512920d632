"""The build backend for pip (PEP 517). It has no dependencies, because clusters are often offline."""

import base64
import hashlib
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path


def read_version() -> str:
    return str(re.findall(r"^  VERSION (\S+)$", Path("CMakeLists.txt").read_text(), re.MULTILINE)[0])


def make_metadata() -> str:
    return (
        f"Metadata-Version: 2.1\nName: faro\nVersion: {read_version()}\n"
        "Summary: Hadoop's MapReduce model on MPI\nRequires-Python: >=3.10\nRequires-Dist: numpy\n"
    )


def run_cmake(*arguments: object) -> None:
    subprocess.run(["cmake", *map(str, arguments)], check=True)


def build_package(build_directory: Path, prefix: Path) -> Path:
    """Returns the installed package's directory. A configured `build_directory` keeps its settings."""
    if not (build_directory / "CMakeCache.txt").exists():
        options = [f"-DPython3_EXECUTABLE={sys.executable}", "-DFARO_BUILD_COMMAND=OFF", "-DCMAKE_UNITY_BUILD=ON"]
        options += ["-DCMAKE_UNITY_BUILD_BATCH_SIZE=16", "-DCMAKE_REQUIRE_FIND_PACKAGE_pybind11=ON"]
        run_cmake("-S", ".", "-B", build_directory, "-DCMAKE_REQUIRE_FIND_PACKAGE_Python3=ON", *options)
    run_cmake("--build", build_directory, "--target", "faro_python", "--parallel", len(os.sched_getaffinity(0)))
    run_cmake("--install", build_directory, "--component", "python", "--prefix", prefix, "--strip")
    return next(prefix.rglob("py.typed")).parent


def build_wheel(
    wheel_directory: str, config_settings: dict[str, str] | None = None, metadata_directory: str | None = None
) -> str:
    with tempfile.TemporaryDirectory() as temporary_directory:
        build_directory = (config_settings or {}).get("build-dir", f"{temporary_directory}/build")
        package = build_package(Path(build_directory), Path(temporary_directory, "prefix"))
        files = {f"faro/{path.name}": path.read_bytes() for path in sorted(package.iterdir())}
    python_tag = f"cp{sys.version_info.major}{sys.version_info.minor}"
    tag = f"{python_tag}-{python_tag}{sys.abiflags}-{sysconfig.get_platform().replace('-', '_')}"
    information = f"faro-{read_version()}.dist-info"
    files[f"{information}/METADATA"] = make_metadata().encode()
    files[f"{information}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: faro\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    )
    wheel_name = f"faro-{read_version()}-{tag}.whl"
    record = ""
    with zipfile.ZipFile(Path(wheel_directory, wheel_name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, contents in files.items():
            wheel.writestr(name, contents)
            digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
            record += f"{name},sha256={digest},{len(contents)}\n"
        wheel.writestr(f"{information}/RECORD", f"{record}{information}/RECORD,,\n")
    return wheel_name


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    name = f"faro-{read_version()}"
    output_path = Path(sdist_directory, f"{name}.tar.gz").resolve()
    metadata_option = f"--add-virtual-file={name}/PKG-INFO:{make_metadata()}"
    subprocess.run(["git", "archive", f"--prefix={name}/", metadata_option, "-o", output_path, "HEAD"], check=True)
    return output_path.name
