"""Image files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from wheelrig.visual import CannotDraw

if TYPE_CHECKING:
    from PIL.Image import Image

IMAGE_TYPES = (".bmp", ".png", ".jpg", ".jpeg", ".tga", ".tif", ".tiff", ".ppm", ".webp")
IMAGE_TIMES_FILE = "times.txt"
_JPEG_QUALITY = 85


def require_type(suffix: str, allowed: tuple[str, ...] = IMAGE_TYPES) -> None:
    if suffix.lower() not in allowed:
        raise CannotDraw(f"{suffix!r} is not a type of file that is written here; allowed: {', '.join(allowed)}")


def save(image: "Image", path: Path) -> None:
    if path.suffix.lower() in (".jpg", ".jpeg"):
        image.save(path, quality=_JPEG_QUALITY, optimize=True)
    else:
        image.save(path)


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """An earlier file stays until the new one is whole. The draft keeps the extension, by which libraries go."""
    draft = file.absolute().with_name(f".{file.stem}.draft{file.suffix}")
    try:
        draft.touch()
        try:
            yield draft
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise CannotDraw(f"cannot write {file}: {error.strerror or error}") from error


class Album:
    """Numbered images, and a list of their times by which a resumed run finds its place."""

    def __init__(self, folder: Path, image_type: str, resumed_at_s: float | None) -> None:
        self._folder, self._suffix = folder, f".{image_type.removeprefix('.')}"
        require_type(self._suffix)
        self._times = folder / IMAGE_TIMES_FILE
        self._count = 0
        if resumed_at_s is not None and self._times.exists():
            # What follows the last line's end was cut off by a kill.
            kept = [line for line in self._times.read_text().split("\n")[:-1] if float(line) <= resumed_at_s]
            self._count = len(kept)
            os.truncate(self._times, sum(len(line) + 1 for line in kept))
            later = self._count + 1
            while self._path(later).exists():
                self._path(later).unlink()
                later += 1

    def add(self, image: "Image", time_s: float) -> None:
        self._folder.mkdir(exist_ok=True)
        self._count += 1
        save(image, self._path(self._count))
        with self._times.open("a", newline="\n") as file:
            file.write(f"{time_s!r}\n")

    def _path(self, number: int) -> Path:
        return self._folder / f"img_{number:05}{self._suffix}"
