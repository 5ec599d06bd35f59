import oven.language as ol


def halve(p: ol.ptr, i: int):
    p[i / 2] = 1
