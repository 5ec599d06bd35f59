import oven.language as ol


# Each thread records its nine position values. oven-language cannot convert an integer
# to a float, so they are looked up in `floats`, where floats[i] == i.
def positions(floats: ol.ptr, out: ol.ptr, width: int, height: int):
    x = ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x()
    y = ol.get_bid_y() * ol.get_bdim_y() + ol.get_tid_y()
    z = ol.get_bid_z() * ol.get_bdim_z() + ol.get_tid_z()
    record = ((z * height + y) * width + x) * 9
    ol.store(ol.load(floats, ol.get_tid_x()), out, record)
    ol.store(ol.load(floats, ol.get_tid_y()), out, record + 1)
    ol.store(ol.load(floats, ol.get_tid_z()), out, record + 2)
    ol.store(ol.load(floats, ol.get_bid_x()), out, record + 3)
    ol.store(ol.load(floats, ol.get_bid_y()), out, record + 4)
    ol.store(ol.load(floats, ol.get_bid_z()), out, record + 5)
    ol.store(ol.load(floats, ol.get_bdim_x()), out, record + 6)
    ol.store(ol.load(floats, ol.get_bdim_y()), out, record + 7)
    ol.store(ol.load(floats, ol.get_bdim_z()), out, record + 8)
