# RUN: %{refused}

import math

import oven.language as ol


def add(a, b):
    return a + b


def factorial(n):
    # CHECK: error: `factorial` is recursive, which device code cannot be
    return n * factorial(n - 1) if n else 1


def recursion(n: int):
    return factorial(n)


def arguments(n: int):
    # CHECK: error: this function takes at most 2 arguments, not 3
    # CHECK: note: `add` is defined here
    add(1, 2, 3)
    # CHECK: error: this call lacks the argument `b`
    add(1)
    # CHECK: error: `a` is given twice
    add(1, a=2)
    # CHECK: error: expected a dictionary, but this is a value of type i32
    add(**n)
    # CHECK: error: this function takes no argument named `order`
    max(1, 2, order=abs)
    # CHECK: error: there is nothing to choose from
    max(())
    # CHECK: error: `math.fabs` takes one argument
    math.fabs(n, n)
    # CHECK: error: `math.log` takes a base only with constants
    math.log(n, 2)
    # CHECK: error: exp takes 1 operand, not 2
    ol.exp(n, n)
    # CHECK: error: fma takes 3 operands, not 2
    ol.fma(n, n)


def callees(n: int):
    # CHECK: error: expected a function, but this is a value of type i32
    n()
    # CHECK: error: a kernel cannot call this
    ol.constexpr(n)
