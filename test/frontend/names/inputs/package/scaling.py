from . import FACTOR


def scaled(n):
    return n * FACTOR
