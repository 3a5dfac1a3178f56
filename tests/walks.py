"""Running the commands that a page of the docs shows."""

import re
import shlex
import subprocess

from bncli import bundled


def blocks(page, language):
    text = (bundled.ROOT / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def run_commands(cli, page):
    """Each line of output shown must appear; `...` stands for any text. Returns the last output."""
    for step in re.split(r"^\$ ", blocks(page, "console"), flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        if command.startswith("bncli "):
            status, out, err = cli(*shlex.split(command)[1:])
            assert status == (2 if "\nError:" in step else 0), err
            output = err + out
        else:
            output = subprocess.check_output(command, shell=True, text=True)
        for line in shown:
            pattern = ".*".join(map(re.escape, re.split(r"\.{3}(?!\.)", line)))
            assert re.search(f"^{pattern}$", output, re.MULTILINE), (line, output)
    return output
