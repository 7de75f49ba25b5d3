"""The output database, under Chrono's file name and in its layout."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from coupling.interface import Array
from wheelrig.output.atomic import replacing
from wheelrig.output.hdf5 import new_hdf5

# What Chrono can write besides channels, as (HDF5 group, word in ASCII). A wheel rig leaves them all empty.
_EMPTY_KINDS = (
    ("Bodies", "bodies"),
    ("Shafts", "shafts"),
    ("Joints", "joints"),
    ("TSDAs", "TSDAs"),
    ("RSDAs", "RSDAs"),
    ("FEA_Nodes", "FEA nodes"),
)
_LONGEST_STEM_BYTES = 200  # file systems allow 255 for the whole name


def write_database(
    folder: Path, model_name: str, file_format: str, mode: str, channels: Mapping[str, Array], units: Mapping[str, str]
) -> None:
    """Write `<model name>.<SERIES or FRAMES>.<h5 or txt>`; nothing for the format NONE."""
    time_s = channels["time"]
    series = {name: values for name, values in channels.items() if name != "time"}
    stem = f"{_file_stem(model_name)}.{mode}"
    if file_format == "HDF5":
        with replacing(folder / f"{stem}.h5") as draft:
            (_hdf5_series if mode == "SERIES" else _hdf5_frames)(draft, time_s, series, units)
    elif file_format == "ASCII":
        lines = (_ascii_series if mode == "SERIES" else _ascii_frames)(time_s, series, units)
        with replacing(folder / f"{stem}.txt") as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(line + "\n" for line in lines)


def _file_stem(model_name: str) -> str:
    """The name, less what would make it a path, a hidden file, or no file name at all on some system."""
    plain = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.', "_", model_name)
    return plain.encode(errors="replace")[:_LONGEST_STEM_BYTES].decode(errors="ignore") or "model"


def _hdf5_series(path: Path, time_s: Array, series: Mapping[str, Array], units: Mapping[str, str]) -> None:
    with new_hdf5(path) as file:
        file["Time/time"] = time_s
        for name, values in series.items():
            file.create_dataset(f"Channels/{name}", data=values).attrs["units"] = units[name]
        for group, _ in _EMPTY_KINDS:
            file.create_group(group)


def _hdf5_frames(path: Path, time_s: Array, series: Mapping[str, Array], units: Mapping[str, str]) -> None:
    from h5py import h5d, h5s

    # Every value is a dataset with an attribute. Copying a finished frame inside the library and filling in its numbers
    # is several times as fast as creating each of them from Python.
    with new_hdf5(path) as file:
        frames = file.create_group("Frames")
        template = file.create_group(None)
        for name in series:
            template.create_dataset(f"Channels/{name}", data=0.0).attrs["units"] = units[name]
        for index, timestamp in enumerate(time_s):
            frame_name = f"Frame_{index:06d}"
            frames.copy(template, frame_name)
            frame = frames[frame_name]
            frame.attrs["Timestamp"] = timestamp
            group = frame["Channels"].id
            for name, values in series.items():
                h5d.open(group, name.encode()).write(h5s.ALL, h5s.ALL, values[index : index + 1])


def _ascii_series(time_s: Array, series: Mapping[str, Array], units: Mapping[str, str]) -> Iterator[str]:
    yield f"Num time frames {len(time_s)}"
    for _, word in _EMPTY_KINDS:
        yield f"Num {word}:".ljust(16) + "0"
    yield f"Num channels:   {len(series)}"
    yield "Time " + _numbers(time_s)
    for name, values in series.items():
        yield f"Channel {name} [{units[name]}]"
        yield "  value " + _numbers(values)


def _ascii_frames(time_s: Array, series: Mapping[str, Array], units: Mapping[str, str]) -> Iterator[str]:
    for index, timestamp in enumerate(time_s):
        yield "=" * 37
        yield f"Time: {timestamp:g}"
        for name, values in series.items():
            yield f"Channel {name} [{units[name]}] {values[index]:g}"


def _numbers(values: Array) -> str:
    return "".join(f"{value:g} " for value in values.tolist())
