import os
import subprocess
import sys

_USE_A_KERNEL = """
import logging
from bncli.scoring.criteria import criterion, tabulated
logging.basicConfig(level=logging.INFO)
tabulated(criterion("ll", 10))
"""


def notes(cache):
    environment = os.environ | {"BNCLI_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", _USE_A_KERNEL]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stderr


def test_compiling_is_announced_once_and_not_repeated(tmp_path):
    assert notes(tmp_path).count(f"kept in {tmp_path}") == 1
    assert notes(tmp_path) == ""


def test_without_a_writable_cache_kernels_still_run_and_the_note_says_why(tmp_path):
    (tmp_path / "file").touch()
    assert "is not writable, so set BNCLI_CACHE_DIR" in notes(tmp_path / "file" / "cache")
