"""`wheelrig init`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

import wheelrig
from wheelrig.commands.options import ExitStatus, stop


def register(app: typer.Typer) -> None:
    app.command()(init)


def init(folder: Annotated[Path, Argument(metavar="DIR", help="Created if need be.")]) -> None:
    """Copy the examples. No file is ever overwritten."""
    examples = examples_folder()
    try:
        for source in sorted(path for path in examples.rglob("*") if path.is_file()):
            target = folder / source.relative_to(examples)
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                with target.open("xb") as file:
                    file.write(source.read_bytes())
                typer.echo(f"wrote {target}")
            except FileExistsError:
                typer.echo(f"kept  {target}, which was already there")
    except OSError as error:
        stop(ExitStatus.BAD_INPUT, f"cannot copy the examples to {folder}: {error}")
    typer.echo(f"Next: wheelrig run {folder / 'crm.yaml'}")


def examples_folder() -> Path:
    """Inside the package once installed; beside it in a checkout."""
    package = Path(wheelrig.__file__).parent
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
