# RUN: %{refused}

import oven.language as ol


@ol.kernel
def marked():
    pass


# CHECK: error: `oven.language` has no `kernal`
# CHECK: help: did you mean `ol.kernel`?
@ol.kernal
def would_be_left_out():
    pass
