"""A name that nothing defines."""

import oven.language as ol


@ol.kernel
def refused(p: ol.ptr):
    p[0] = missing  # error  # noqa: F821
