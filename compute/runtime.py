"""The project's one import of Taichi."""

import os

# Without this, Taichi reports a lasting id to its makers' server at every start.
os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
# This variable would silently override the back end that the user asked for.
os.environ.pop("TI_ARCH", None)
os.environ["ENABLE_TAICHI_HEADER_PRINT"] = "False"
# No kernel prints, and Taichi would announce this feature whenever standard output is redirected.
os.environ["TI_ENABLE_PYBUF"] = "0"

import taichi as ti

__all__ = ["ti"]
