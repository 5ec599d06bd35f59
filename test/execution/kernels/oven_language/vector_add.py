import oven.language as ol


def vector_add(a: ol.ptr, b: ol.ptr, out: ol.ptr, n: int):
    i = (ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()) * 4
    if i < n:
        ol.vstore(ol.vload(a, i) + ol.vload(b, i), out, i)
