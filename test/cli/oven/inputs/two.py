import oven.language as ol


def fill(p: ol.ptr):
    p[ol.get_tid_x()] = 1


def clear(p: ol.ptr):
    p[ol.get_tid_x()] = 0
