import oven.language as ol
from sequence_helpers import LONG, compared, indexed


def sequences(out: ol.ptr[int]):
    i = ol.get_tid_x() - 3
    out += 12 * (i + 3)
    out[0], out[1], out[2], out[3] = indexed(i)
    out[4], out[5], out[6], out[7] = compared(i)
    lanes = ol.vector(10, 20, 30)
    out[8] = lanes[i]
    lanes[i] = 0
    out[9] = lanes[0] + lanes[-1]
    out[10] = LONG[ol.i8(i)]
    out[11] = out.dtype in (ol.f32, int) and (ol.f32, 2) != (ol.f64, 2)
