"""The command line. Each command imports what it needs itself, so that `--help` is instant."""

import io
import json
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from typer import Argument, Option

import wheelrig

LATER_COMMANDS = ("sweep", "converge", "validate", "soil", "plot", "render")
_WHOLE_PROCESS = object()

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class ExitStatus(IntEnum):
    BAD_INPUT = 2
    FAILED = 3
    INTERRUPTED = 4


class Arch(StrEnum):
    AUTO = "auto"
    CUDA = "cuda"
    VULKAN = "vulkan"
    METAL = "metal"
    CPU = "cpu"


ArchOption = Annotated[Arch, Option("--arch", case_sensitive=False, help="Where the soil is computed.")]
ThreadsOption = Annotated[
    int | None, Option("--threads", min=1, metavar="N", help="CPU threads. Default: every core that we may use.")
]
SetOption = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change one key, such as test.normal_load=200. May be repeated."),
]
DataDirOption = Annotated[
    Path | None,
    Option("--data-dir", metavar="DIR", help="Chrono's vehicle data folder. Default: found above the JSON file."),
]


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"wheelrig {wheelrig.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version and exit.")] = False,
) -> None:
    """Roll a wheel on soil, and measure its pull, torque, sinkage and side force."""


@app.command()
def run(
    context: typer.Context,
    spec_file: Annotated[Path | None, Argument(metavar="SPEC", help="The simulation file (YAML).")] = None,
    out_dir: Annotated[
        Path, Option("-o", "--out-dir", "--out_dir", metavar="DIR", help="Results go to DIR/<name of SPEC>/.")
    ] = Path("out"),
    arch: ArchOption = Arch.AUTO,
    threads: ThreadsOption = None,
    overrides: SetOption = None,
    data_dir: DataDirOption = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace an earlier result; else it is moved aside.")
    ] = False,
    quiet: Annotated[bool, Option("--quiet", help="Print errors only.")] = False,
    sim_file: Annotated[
        Path | None, Option("-s", "--sim_file", metavar="SPEC", help="Chrono's way to give SPEC.")
    ] = None,
    no_output: Annotated[bool, Option("--no_output", help="Write no files.")] = False,
    no_visualization: Annotated[bool, Option("--no_visualization", help="Accepted; no window is ever opened.")] = False,
    resume: Annotated[bool, Option("--resume", hidden=True)] = False,
) -> None:
    """Run a simulation and write its results."""
    if resume:
        _stop(ExitStatus.BAD_INPUT, "--resume is not supported yet")
    path = spec_file or sim_file
    if path is None or (spec_file and sim_file):
        _stop(ExitStatus.BAD_INPUT, "give one simulation file, as SPEC or with -s; `wheelrig init DIR` copies examples")
    with _exit_statuses():
        from wheelrig import terrains

        spec = wheelrig.load(path, overrides or (), data_dir)
        if terrains.may_use_cuda(spec, arch.value):
            _find_cuda_driver(context)
        try:
            wheelrig.run(
                spec, None if no_output else out_dir, arch=arch.value, threads=threads, overwrite=overwrite, quiet=quiet
            )
        except wheelrig.RunInterrupted as interruption:
            # The signal may have come after the last step, and then changes nothing.
            (result,) = interruption.results
            if result.status == "failed":
                raise wheelrig.RunFailed(result) from None
            if result.status == "interrupted":
                raise


@app.command()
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


@app.command()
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
        _stop(ExitStatus.BAD_INPUT, f"cannot copy the examples to {folder}: {error}")
    typer.echo(f"Next: wheelrig run {folder / 'crm.yaml'}")


def examples_folder() -> Path:
    """Inside the package once installed; beside it in a checkout."""
    package = Path(__file__).parent
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


@app.command()
def bench(
    context: typer.Context,
    arch: ArchOption = Arch.AUTO,
    threads: ThreadsOption = None,
    quick: Annotated[bool, Option("--quick", help="Shorter runs, for rough figures.")] = False,
    json_file: Annotated[Path | None, Option("--json", metavar="FILE", help="Also write the figures as JSON.")] = None,
) -> None:
    """Measure the solver's speed on this machine."""
    if json_file and (json_file.is_dir() or not json_file.parent.is_dir()):
        _stop(ExitStatus.BAD_INPUT, f"--json needs a file in a folder that exists; found {json_file}")
    with _exit_statuses():
        _find_cuda_driver(context)
        from wheelrig import bench as benchmarks

        figures = benchmarks.run(arch.value, threads, quick)
        typer.echo("\n".join(benchmarks.lines(figures)))
    if json_file:
        try:
            json_file.write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
        except OSError as error:
            _stop(ExitStatus.BAD_INPUT, f"cannot write {json_file}: {error}")


def _find_cuda_driver(context: typer.Context) -> None:
    """This loads the driver and may start the program again, which a job for the CPU should not pay for."""
    if context.obj is _WHOLE_PROCESS:
        from compute import backends, nvidia

        nvidia.restart_with_driver_alias(backends.cache_folder().with_name("driver"))


def _refuse(context: typer.Context) -> None:
    _stop(ExitStatus.BAD_INPUT, f"`wheelrig {context.info_name}` is not supported yet")


for _name in LATER_COMMANDS:
    _any_arguments = {"allow_extra_args": True, "ignore_unknown_options": True}
    app.command(_name, hidden=True, add_help_option=False, context_settings=_any_arguments)(_refuse)


@contextmanager
def _exit_statuses() -> Iterator[None]:
    """Turn each way in which a run can stop into its message and exit status."""
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("Interrupted.", err=True)
        raise typer.Exit(ExitStatus.INTERRUPTED) from None
    except wheelrig.SpecError as error:
        typer.echo(error, err=True)
        raise typer.Exit(ExitStatus.BAD_INPUT) from None
    except wheelrig.OutputError as error:
        _stop(ExitStatus.BAD_INPUT, str(error))
    except Exception as error:
        from compute import BackendError
        from wheelrig.simulation import SimulationError

        if isinstance(error, BackendError):
            _stop(ExitStatus.BAD_INPUT, str(error))
        if not isinstance(error, wheelrig.RunFailed | SimulationError):
            traceback.print_exc()
        _stop(ExitStatus.FAILED, str(error))


def _stop(status: ExitStatus, message: str) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    raise typer.Exit(status)


def main(arguments: Sequence[str] | None = None) -> None:
    # Messages hold symbols such as ω, which a log in a legacy encoding cannot; that must not end a run.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # Only a whole process can start again; a caller that passes arguments is in the middle of its own work.
    app(arguments, prog_name="wheelrig", obj=_WHOLE_PROCESS if arguments is None else None)
