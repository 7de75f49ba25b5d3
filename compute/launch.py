"""Launching one kernel many times with the same arrays.

An ordinary call checks every argument again in Python, which takes longer than a small soil step takes on a GPU. This
is the only use of Taichi's internals, and the reason that its version is pinned.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from compute.runtime import ti
from compute.tables import DeviceArray


def repeat(kernel: Any, template: Hashable, arrays: Sequence[DeviceArray], numbers: Iterable[int]) -> None:
    """The same as `for number in numbers: kernel(template, *arrays, number)`."""
    primal = kernel._primal
    instance = primal.compiled_kernels[primal.ensure_compiled(template, *arrays, 0)]
    program = ti.lang.impl.get_runtime().prog
    compiled = program.compile_kernel(program.config(), program.get_device_caps(), instance)
    slots = [((slot,), array.arr) for slot, array in enumerate(arrays)]
    for number in numbers:
        context = instance.make_launch_context()
        for slot, array in slots:
            context.set_arg_ndarray(slot, array)
        context.set_arg_int((len(slots),), number)
        program.launch_kernel(compiled, context)
