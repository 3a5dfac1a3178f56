import ctypes
import os
import subprocess
import sys
import time
from collections import namedtuple

import pytest

from bncli import InputError
from bncli.native import assumptions, cache, loader
from bncli.native.functions import NativeFunction, describe

CALLER = """
from bncli.native.kernels import kernel
from callee import scaled

@kernel
def outer(x: int) -> int:
    'A docstring is among the constants.'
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

    def start(self, *flags, program=PROGRAM, **variables):
        environment = os.environ | {"BNCLI_CACHE_DIR": str(self.cache)} | variables
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, *flags, "-B", "-c", program]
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


def test_kernels_run_without_docstrings(project):
    assert project.run(project.start("-OO"))[0] == 21


def test_kernels_run_though_numba_is_switched_off(project):
    assert project.run(project.start(NUMBA_DISABLE_JIT="1"))[0] == 21


def test_kernels_for_an_architecture_serve_another_processor(project):
    other = f"import llvmlite.binding as b\nb.get_host_cpu_name = lambda: 'other'\n{PROGRAM}"
    assert "compiling" in project.run(project.start(BNCLI_CPU="generic"))[1]
    assert project.run(project.start(program=other, BNCLI_CPU="generic")) == (21, "")
    assert "compiling" in project.run()[1]  # they are kept apart from this processor's own


def test_an_unknown_architecture_is_refused(project):
    _, notes = project.start(BNCLI_CPU="z80").communicate()
    assert "BNCLI_CPU is 'z80'; on this processor it may be generic" in notes


FORKING = """
import os, signal, threading
from caller import outer
from bncli.native import kernels
threading.Thread(target=outer, args=[0]).start()
while not kernels._loading.locked():
    pass
signal.alarm(120)
if os.fork() == 0:
    signal.alarm(60)
    os._exit(outer(10))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_child_that_is_forked_during_a_load_runs_the_kernel(project):
    assert project.run(project.start(program=FORKING))[0] == 21


def test_a_method_that_numba_has_renamed_is_named(project):
    renaming = "from numba.core import codegen\ndel codegen.JITCPUCodegen.set_env\n"
    (project.folder / "sitecustomize.py").write_text(renaming)  # only the compiler finds this
    _, notes = project.start().communicate()
    assert "this numba has no JITCPUCodegen.set_env" in notes


def test_a_numpy_with_other_structs_is_refused(monkeypatch):
    class Shifted(ctypes.Structure):
        _fields_ = (("added", ctypes.c_int64), *assumptions._Array._fields_)

    assumptions.check_numpy()
    monkeypatch.setattr(assumptions, "_Array", Shifted)
    with pytest.raises(InputError, match="cannot read the arrays of numpy"):
        loader.load(None, [])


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
    (folder / "notes.txt").touch()
    age(folder / "notes.txt", 400)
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
