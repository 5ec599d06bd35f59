# RUN: %{refused}

SIZE = 1
globals().update(SIZE=2)


def kernel():
    # CHECK: error: `SIZE` has no value
    return SIZE
