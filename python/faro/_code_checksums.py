"""Identifies the code of a job, so that a checkpoint is rejected once that code has changed."""

import ast
import contextlib
import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path

LIBRARY_DIRECTORIES = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
PACKAGE_DIRECTORY = Path(__file__).parent


def is_local(path: str) -> bool:
    directories = [*LIBRARY_DIRECTORIES, str(PACKAGE_DIRECTORY)]
    return os.path.isfile(path) and not any(Path(path).is_relative_to(directory) for directory in directories)


def find_module_files(name: str) -> Iterator[tuple[str, str]]:
    """Yields the names and paths of a module and its parent packages, without importing them."""
    search_path = None
    parts = name.split(".")
    for index, part in enumerate(parts):
        specification = PathFinder.find_spec(part, search_path)
        if specification is None:
            return
        if specification.origin:
            yield ".".join(parts[: index + 1]), specification.origin
        search_path = list(specification.submodule_search_locations or [])


def list_imported_names(source: bytes, package: str) -> Iterator[str]:
    """Includes the imports inside functions, which may not have run yet."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with contextlib.suppress(ImportError):  # For a relative import outside a package.
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)


def compute_checksum(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]


def compute_code_checksums() -> dict[str, str]:
    """Covers this package, the script, and the modules that are not installed in Python's own directories."""
    package_files = sorted([*PACKAGE_DIRECTORY.glob("*.py"), *PACKAGE_DIRECTORY.glob("*.so")])
    checksums = {"build of Faro": compute_checksum(b"".join(path.read_bytes() for path in package_files))}
    if sys.argv[0] == "-c":
        checksums["script"] = compute_checksum(os.fsencode(sys.orig_argv[-len(sys.argv)]))
    pending = [(name, getattr(module, "__file__", None) or "") for name, module in list(sys.modules.items())]
    visited_names = set()
    while pending:
        name, path = pending.pop()
        if name in visited_names or not is_local(path):
            continue
        visited_names.add(name)
        source = Path(path).read_bytes()
        checksums["script" if name == "__main__" else f"module {name}"] = compute_checksum(source)
        package = name if Path(path).stem == "__init__" else name.rpartition(".")[0]
        with contextlib.suppress(SyntaxError, ValueError):  # An extension module has no Python source.
            pending += [
                file for imported in list_imported_names(source, package) for file in find_module_files(imported)
            ]
    return checksums
