"""`wheelrig check`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

import wheelrig
from wheelrig.commands.options import DataDirOption, ExitStatus, SetOption


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    spec_files: Annotated[list[Path], Argument(metavar="SPEC...", help="Simulation files (YAML).")],
    overrides: SetOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Validate; print sizes, memory and steps; run nothing."""
    from wheelrig import terrains
    from wheelrig.rig import build_rig

    all_valid = True
    for path in spec_files:
        try:
            spec = wheelrig.load(path, overrides or (), data_dir)
            sizes, steps = terrains.describe(spec), terrains.choose_steps([spec])
            # Laying out the rig is quick, and refuses what a run would.
            lines = [*spec.notes, *sizes, *build_rig(spec, steps.rig_s).notes, *steps.notes]
        except wheelrig.SpecError as error:
            typer.echo(error, err=True)
            all_valid = False
        else:
            typer.echo("\n  ".join([f"{path}: valid", *dict.fromkeys(lines)]))
    if not all_valid:
        raise typer.Exit(ExitStatus.BAD_INPUT)
