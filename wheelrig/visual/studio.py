"""Drawing in a process of its own.

VTK crashes where OpenGL is missing or a display goes away, and that must not cost a run. A window also stays alive
this way while the solver is busy.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

from wheelrig.visual import INSTALL_HINT, CannotDraw
from wheelrig.visual.frames import Frame, Stage
from wheelrig.visual.look import Look

if TYPE_CHECKING:
    from PIL.Image import Image

_NO_OPENGL = "OpenGL could not be started (on Debian or Ubuntu: apt install libosmesa6)"


class Studio:
    """Raises CannotDraw, when made or at any frame."""

    def __init__(self, stage: Stage, look: Look, on_screen: bool = False) -> None:
        if find_spec("pyvista") is None:
            raise CannotDraw(f"PyVista is not installed ({INSTALL_HINT})")
        # A session of its own keeps Ctrl-C from it.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "wheelrig.visual.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        self._ask((stage, look, on_screen), _NO_OPENGL)

    def draw(self, frame: Frame) -> "Image":
        """On the screen, it returns nothing."""
        return self._ask(frame, "the renderer stopped")

    def _ask(self, request: object, cause_of_silence: str) -> Any:
        assert self._process.stdin and self._process.stdout
        # A write fails if the worker has ended, but its last words can still be read.
        with suppress(OSError):
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
        try:
            answer = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            answer = CannotDraw(cause_of_silence)
        if isinstance(answer, CannotDraw):
            self.close()
            raise answer
        return answer

    def close(self) -> None:
        self._process.kill()
        # Leaving it closes the pipes and waits.
        with suppress(OSError), self._process:
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
