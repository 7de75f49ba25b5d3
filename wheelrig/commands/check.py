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
    from wheelrig.running import memory

    all_valid = True
    for path in spec_files:
        try:
            spec = wheelrig.load(path, overrides or (), data_dir)
            sizes, steps = terrains.describe(spec), terrains.choose_steps([spec])
            # Laying out the rig is quick, and refuses what a run would.
            lines = [*spec.notes, *sizes, *build_rig(spec, steps.rig_s).notes, *steps.notes]
            lines.append(memory.describe(memory.predict([spec])))
        except wheelrig.SpecError as error:
            typer.echo(error, err=True)
            all_valid = False
        else:
            typer.echo("\n  ".join([f"{path}: valid", *dict.fromkeys(lines)]))
            try:
                memory.require_room([spec], "auto")
            except wheelrig.TooLarge as error:
                # Files are often checked on another machine than will run them.
                typer.echo(f"  WARNING: here {error}")
    if not all_valid:
        raise typer.Exit(ExitStatus.BAD_INPUT)
