# RUN: %{refused}

import oven.language as ol


def reserved_by_the_language(p: ol.ptr, wide: ol.f64):
    # CHECK: error: `atomic_add` is not supported yet
    ol.atomic_add(p, 0, 1)
    # CHECK: error: `fast` is not supported yet
    ol.fast.exp(p[0])
    # CHECK: error: `print` is not supported yet
    print(p[0])
    # CHECK: error: f16 is not supported yet
    ol.f16(p[0])
    # CHECK: error: exp is not supported yet for f64
    ol.exp(wide)
