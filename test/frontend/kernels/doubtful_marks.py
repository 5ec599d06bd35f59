# RUN: %{refused}
# ruff: noqa: F821

import sys

import oven
import oven.language as ol

CHOSEN = ol.kernel(block=len(sys.argv))


@ol.kernel
def marked():
    pass


# CHECK: error: `kernel` is not defined
@kernel
def undefined():
    pass


# CHECK: error: device code takes only `@ol.kernel` and `@ol.device`
@oven.kernel
def of_the_wrong_module():
    pass


# CHECK: error: a kernel cannot use `sys.argv`
@CHOSEN
def with_unknown_options():
    pass


if sys.argv:
    # CHECK: error: whether this function exists is not known without running the file
    # CHECK: note: this condition is not a constant
    @ol.kernel
    def under_an_unknown_condition():
        pass
