"""The process that draws. It reads pickled requests from standard input, and answers each on standard output."""

import os
import pickle
import queue
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO

from wheelrig.visual import CannotDraw
from wheelrig.visual.frames import Frame

if TYPE_CHECKING:
    from wheelrig.visual.picture import Picture

_EVENT_INTERVAL_S = 0.02


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what libraries print must not mix with the answers
    stage, look, on_screen = pickle.load(sys.stdin.buffer)
    try:
        from wheelrig.visual.picture import Picture

        picture = Picture(stage, look, on_screen)
        _answer(answers, None)
        frames: queue.Queue[Frame] = queue.Queue()
        threading.Thread(target=_listen, args=(frames,), daemon=True).start()
        while True:
            if on_screen:
                picture.show(_next_frame(picture, frames))
                _answer(answers, None)
            else:
                _answer(answers, picture.image(frames.get()))
    except Exception as error:
        _answer(answers, error if isinstance(error, CannotDraw) else CannotDraw(f"drawing failed: {error!r}"))
        os._exit(1)


def _listen(frames: queue.Queue[Frame]) -> None:
    """The pipe closes when the parent ends, however it ends."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            frames.put(pickle.load(sys.stdin.buffer))
    os._exit(0)


def _next_frame(picture: "Picture", frames: queue.Queue[Frame]) -> Frame:
    """The window answers the mouse while it waits for the next frame."""
    while True:
        picture.handle_events()
        with suppress(queue.Empty):
            return frames.get(timeout=_EVENT_INTERVAL_S)


def _answer(answers: BinaryIO, answer: object) -> None:
    pickle.dump(answer, answers)
    answers.flush()


if __name__ == "__main__":
    main()
