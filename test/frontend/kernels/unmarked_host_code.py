# RUN: %{refused}

import missing


def main():
    # CHECK: error: a kernel cannot use `missing.start`
    # CHECK: help: no `missing.py` was found
    # CHECK: note: if `main` is host code, mark the kernels with `@ol.kernel`
    missing.start()
