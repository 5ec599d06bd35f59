# RUN: %{refused}

import oven.language as ol


def formats(x: float, n: int, u: ol.u64):
    # CHECK: error: a kernel cannot print with the format `^5`
    print(f"{n:^5}")
    # CHECK: error: the format `d` is for integers, not f32
    print(f"{x:d}")
    # CHECK: error: an integer has no precision
    print(f"{n:.2}")
    # CHECK: error: the format `x` needs an unsigned integer
    print(f"{n:x}")
    # CHECK: error: the format `+` cannot have a sign for u64
    print(f"{u:+}")
    # CHECK: error: a format must be known at compile time
    print(f"{x:{n}}")
    # CHECK: error: a kernel cannot use both `!` and a format
    print(f"{x!r:5}")


def texts(n: int):
    # CHECK: error: in a kernel, `print` takes only `sep`, `end` and `flush`
    print(n, file=None)
    # CHECK: error: a kernel cannot show a string in quotes
    print(("a", n))
    # CHECK: error: an f-string can stand only in `print` or `assert`
    _ = f"{n}"
    # CHECK: error: print cannot print a NUL character
    print("\0")
