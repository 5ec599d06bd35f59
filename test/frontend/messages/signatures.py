# RUN: %{refused}

import functools

import oven.language as ol


@ol.kernel
# CHECK: error: device code takes only `@ol.kernel` and `@ol.device`
@functools.cache
def foreign_decorator():
    pass


@ol.kernel
# CHECK: error: a kernel or an exported function cannot take `*` or `**` parameters
def starred(*values):
    pass


@ol.kernel
# CHECK: error: device code cannot be `async`
async def asynchronous():
    pass


# CHECK: error: a block has 1 to 3 dimensions
@ol.kernel(block=(1, 1, 1, 1))
def four_dimensions():
    pass


# CHECK: error: expected a bool, but this is the type ptr[f32]
@ol.kernel(restrict=ol.ptr)
def promise_that_is_no_bool():
    pass


@ol.kernel
def parameters(
    # CHECK: error: `size` needs a value at compile time
    # CHECK: help: give it with `-D size=VALUE`
    size: ol.constexpr,
    # CHECK: error: expected a type such as `ol.ptr` or `int`, but this is `4`
    count: 4,
    # CHECK: error: a launch cannot pass a vec[f32, 4]
    lanes: ol.vec[ol.f32, 4],
):
    pass


@ol.kernel
def result(n: int):
    # CHECK: error: a kernel cannot return a value
    return n


@ol.kernel
def generator():
    return
    # CHECK: error: device code cannot use `yield`
    yield
