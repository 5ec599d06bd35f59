"""The code that a launch would get on a GPU, from its arguments on the CPU."""

import inspect
import re
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import oven
import torch

import ptxsim


class Built(Exception):
    """Ends the launch, and holds the code."""


def has_aligned_rows(tensor):
    steps = [tensor.storage_offset(), *tensor.stride()[:-1]]
    return tensor.stride(-1) == 1 and all(it * tensor.element_size() % 16 == 0 for it in steps)


def code_for(chip, kernel, configure, arguments):
    """`configure` gives a kernel its grid or its shape."""
    given = inspect.signature(kernel.__wrapped__).bind(*arguments).arguments
    # One matrix with odd rows leaves all of a launch's without the promise.
    matrices = [it for it in arguments if isinstance(it, torch.Tensor) and it.ndim > 1]
    is_odd = any(it.stride(-1) == 1 and not has_aligned_rows(it) for it in matrices)

    def is_aligned(name):
        return has_aligned_rows(given[name]) and not (is_odd and given[name].ndim > 1)

    class ForChip(oven.Kernel):
        def _instantiate(self, *source):
            instance, *rest = super()._instantiate(*source)

            def build(request, layouts, *more):
                layouts = [(it, units, is_aligned(it)) for it, units, _ in layouts]
                request = chip, *request[1:-1], [it for it, *_ in layouts if is_aligned(it)]
                raise Built(instance.build_for_views(request, layouts, *more)[0])

            return SimpleNamespace(signature=instance.signature, build_for_views=build), *rest

    try:
        configure(ForChip(kernel.__wrapped__, kernel._promises, kernel._options))(*arguments)
    except Built as built:
        return built.args[0]
    raise AssertionError("the launch has compiled nothing")


def memory_of(tensor):
    """All of its storage from its first element on."""
    flat = tensor.new_empty(0).set_(tensor.untyped_storage())[tensor.storage_offset() :]
    if flat.dtype == torch.bfloat16:
        return flat.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return flat.numpy()


def simulate(kernel, grid, arguments):
    """Runs the PTX for sm_90, on tensors and floats."""
    ptx = code_for("sm_90", kernel, lambda it: it[grid], arguments).decode()
    words = []
    for it in arguments:
        if isinstance(it, torch.Tensor):
            numbers = map(np.int64, (0, *it.shape, *it.stride()))
            words += [np.uint64(0), memory_of(it.detach()), *numbers]
        elif isinstance(it, float):
            words.append(np.float32(it))
    extra = sum(map(int, re.findall(r"_extra_shared_bytes = (\d+);", ptx)))
    shape = grid[0] if isinstance(grid, tuple) and len(grid) == 1 else grid
    ptxsim.launch(ptx, kernel.__name__, shape, kernel._promises.block, words, extra)
