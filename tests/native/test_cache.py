import os
import subprocess
import sys
import time
from collections import namedtuple

import pytest

from bncli.native import cache
from bncli.native.functions import NativeFunction, describe

CALLER = """
from bncli.native.kernels import kernel
from callee import scaled

@kernel
def outer(x: int) -> int:
    return scaled(x) + 1
"""
CALLEE = """
from bncli.native.kernels import inline

FACTOR = 2

@inline
def scaled(x):
    return FACTOR * x
"""
PROGRAM = """
import logging, sys
logging.basicConfig()
from caller import outer
from bncli.progress import muted
with muted():
    print(outer(10))
assert "numba" not in sys.modules
"""


class Project:
    """A kernel that calls into another file, with a cache of its own."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        (folder / "caller.py").write_text(CALLER)
        (folder / "callee.py").write_text(CALLEE)

    def start(self):
        environment = os.environ | {"BNCLI_CACHE_DIR": str(self.cache)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-B", "-c", PROGRAM]
        return subprocess.Popen(command, cwd=self.folder, env=environment, **pipes)

    def run(self, process=None):
        """The answer, and the notes."""
        process = process or self.start()
        out, notes = process.communicate()
        assert process.returncode == 0, notes
        return int(out), notes


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_an_edited_callee_recompiles_and_a_comment_does_not(project):
    answer, notes = project.run()
    assert answer == 21 and notes.count(f"kept in {project.cache}") == 1
    for source, expected, compiles in [
        ("# A comment.\nUNUSED = 1\n" + CALLEE, 21, False),
        (CALLEE.replace("FACTOR * x", "FACTOR + x"), 13, True),
        (CALLEE.replace("= 2", "= 3"), 31, True),
        (CALLEE, 21, False),  # versions live side by side
    ]:
        (project.folder / "callee.py").write_text(source)
        answer, notes = project.run()
        assert (answer, "compiling" in notes) == (expected, compiles)


def test_a_truncated_file_heals(project):
    project.run()
    (file,) = project.cache.iterdir()
    file.write_bytes(file.read_bytes()[:500])
    answer, notes = project.run()
    assert answer == 21 and "compiling" in notes
    assert project.run() == (21, "")


def test_three_first_runs_at_once_all_succeed(project):
    processes = [project.start() for _ in range(3)]
    assert [project.run(process)[0] for process in processes] == [21] * 3
    assert len(list(project.cache.iterdir())) == 1
    assert project.run() == (21, "")


def test_without_a_writable_cache_kernels_still_run_and_the_note_says_why(project):
    project.cache = project.folder / "caller.py" / "cache"
    answer, notes = project.run()
    assert answer == 21 and "is not writable, so set BNCLI_CACHE_DIR" in notes


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BNCLI_CACHE_DIR", str(tmp_path))
    return tmp_path


def test_any_damage_is_a_miss(folder):
    cache.write("k", "key", b"machine code")
    (file,) = folder.iterdir()
    whole = file.read_bytes()
    assert cache.read("k", "key") == b"machine code"
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            file.write_bytes(damaged)
            assert cache.read("k", "key") is None


def age(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)


def test_old_entries_go_and_those_in_use_stay(folder):
    for version in range(20):
        cache.write("edited", f"{version}", b"")
        age(folder / f"edited-{version}.kernel", 2 + version)
    for name in ("unused", "used"):
        cache.write(name, "0", b"")
    (folder / "0123456789abcdef").mkdir()
    for name in ("notes.txt", "0123456789abcdef/moves._list-1.py311.nbi"):
        (folder / name).touch()
        age(folder / name, 400)
    age(folder / "unused-0.kernel", 400)
    age(folder / "used-0.kernel", 400)
    cache.read("used", "0")
    cache.prune()
    latest = {f"edited-{version}.kernel" for version in range(12)}
    assert {path.name for path in folder.iterdir()} == latest | {"used-0.kernel", "notes.txt"}


def test_warm_up_leaves_nothing_to_compile(cli):
    assert cli("warm-up").status == 0
    again = cli("warm-up")
    assert "; 0 had to be compiled" in again.out and again.err == ""


def test_warm_up_refuses_a_cache_that_cannot_keep_its_work(cli, monkeypatch):
    monkeypatch.setenv("BNCLI_CACHE_DIR", f"{__file__}/cache")
    refused = cli("warm-up")
    assert refused.status == 2 and "is not writable" in refused.err


def test_reordering_the_fields_of_a_tuple_that_a_kernel_builds_changes_its_key():
    def description(fields):
        pair = namedtuple("Pair", fields)
        return describe(NativeFunction(lambda x: pair(x, 0).low, "kernel"))

    assert description("low high") == description("low high") != description("high low")
