"""A helper with a shared array, in a file of its own."""

import oven.language as ol


def elsewhere(value):
    tile = ol.smem(64, dtype=ol.i32)
    tile[ol.get_tid_x()] = value
    return tile
