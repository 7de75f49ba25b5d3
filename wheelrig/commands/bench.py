"""`wheelrig bench`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from wheelrig.commands.options import (
    Arch,
    ArchOption,
    ExitStatus,
    ThreadsOption,
    exit_statuses,
    find_cuda_driver,
    stop,
)


def register(app: typer.Typer) -> None:
    app.command()(bench)


def bench(
    context: typer.Context,
    arch: ArchOption = Arch.AUTO,
    threads: ThreadsOption = None,
    quick: Annotated[bool, Option("--quick", help="Shorter runs, for rough figures.")] = False,
    json_file: Annotated[Path | None, Option("--json", metavar="FILE", help="Also write the figures as JSON.")] = None,
) -> None:
    """Measure the solver's speed on this machine."""
    if json_file and (json_file.is_dir() or not json_file.parent.is_dir()):
        stop(ExitStatus.BAD_INPUT, f"--json needs a file in a folder that exists; found {json_file}")
    with exit_statuses():
        find_cuda_driver(context)
        from wheelrig import bench as benchmarks

        figures = benchmarks.run(arch.value, threads, quick)
        typer.echo("\n".join(benchmarks.lines(figures)))
    if json_file:
        try:
            json_file.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
        except OSError as error:
            stop(ExitStatus.BAD_INPUT, f"cannot write {json_file}: {error}")
