"""Compiling and running exported C, in the current folder."""

import subprocess
from pathlib import Path

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow", "-Wconversion"]
SANITIZED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def output_of(*command, given=""):
    done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_program(body, *flags, stem="m"):
    includes = f'#include <math.h>\n#include <stdio.h>\n#include "{stem}.h"\n'
    Path("main.c").write_text(f"{includes}int main(void) {{\n{body}\nreturn 0; }}\n")
    output_of("gcc", "-std=c99", *STRICT, *flags, "main.c", f"{stem}.c", "-lm")
    return output_of("./a.out")
