# With a mark in the file, nothing that the marked functions do not reach is compiled.
# RUN: %{mlir} | FileCheck %s --implicit-check-not=func.func

import sys

import oven.language as ol


def helper(p):
    p[0] = 1


@ol.device
def unreached(x: float):
    return x


# CHECK: func.func @bare({{.*}} attributes {oven.kernel}
@ol.kernel
def bare(p: ol.ptr):
    helper(p)


# CHECK: func.func @called_by_the_host() attributes {oven.kernel}
@ol.kernel()
def called_by_the_host():
    pass


# CHECK: func.func private @helper


def main():
    with open(sys.argv[1]) as file:
        called_by_the_host[1, len(file.read())]()


if __name__ == "__main__":
    main()
