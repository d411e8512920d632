import os

import pytest
from harness import ROOT, run_program


@pytest.fixture(autouse=True)
def in_own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def on_nfs(tmp_path_factory):
    """A wrapper that simulates NFS. Further variables of the shim can be appended to it."""
    library = tmp_path_factory.mktemp("shim") / "shim.so"
    run_program("cc", "-shared", "-fPIC", "-o", library, ROOT / "tests/support/file_system_shim.c", "-ldl")
    sanitizer_options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return ["env", f"LD_PRELOAD={library}", f"ASAN_OPTIONS={sanitizer_options}"]
