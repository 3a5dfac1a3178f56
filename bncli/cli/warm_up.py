"""`bncli warm-up`."""

import click

from bncli.errors import InputError


@click.command("warm-up")
def command() -> None:
    """Compile every kernel now, so that no later command waits.

    For container images and cluster workers. Kernels are kept in BNCLI_CACHE_DIR, or else in
    ~/.cache/bncli. They suit this kind of processor only, unless BNCLI_CPU names an architecture,
    both now and when bncli runs: x86-64-v2, x86-64-v3, x86-64-v4, or generic, which also suits ARM.

    \b
    Example:
      bncli warm-up
      export BNCLI_CPU=generic; bncli warm-up
    """
    from bncli.native import cache
    from bncli.native.kernels import all_kernels
    from bncli.native.loader import compile_missing

    if not cache.is_writable():
        raise InputError(
            f"{cache.folder()} is not writable; set BNCLI_CACHE_DIR to a folder that is"
        )
    kernels = all_kernels()
    compiled = compile_missing(kernels)
    click.echo(
        f"{len(kernels)} kernels are ready in {cache.folder()}; {compiled} had to be compiled."
    )
