"""The project's one import of Taichi."""

import contextlib
import io
import os

# Without this, Taichi reports a lasting id to its makers' server at every start.
os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
# This variable would silently override the back end that the user asked for.
os.environ.pop("TI_ARCH", None)

with contextlib.redirect_stdout(io.StringIO()):
    import taichi as ti

__all__ = ["ti"]
