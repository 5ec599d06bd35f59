# RUN: %{refused}


def counter():
    count = 0

    def bump():
        nonlocal count
        count += 1

    # CHECK: error: a function that assigns `count` cannot outlive the function that has `count`
    return bump


def escapes():
    counter()


def too_early(n: int):
    def read():
        # CHECK: error: `later` may be unset here
        return later

    _ = read()
    later = n


def recursion(n: int):
    def factorial(k):
        # CHECK: error: `factorial` is recursive, which device code cannot be
        return k * factorial(k - 1) if k else 1

    _ = factorial(n)


def choice(n: int):
    # CHECK: error: one path gives a function, and another a function
    _ = (lambda: 1) if n else (lambda: 2)


def partly_assigned(n: int):
    if n > 0 and (half := n // 2) > 1:
        _ = half
    # CHECK: error: `half` may be unset here
    _ = half
