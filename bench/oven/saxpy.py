"""y = alpha * x + y with a grid-stride loop. Launch: block (256), any 1-D grid."""

import oven.language as ol


@ol.kernel(restrict=True)
def saxpy(alpha: float, x: ol.ptr, y: ol.ptr, n: int):
    stride = ol.get_gdim_x() * ol.get_bdim_x()
    for i in range(ol.get_bid_x() * ol.get_bdim_x() + ol.get_tid_x(), n, stride):
        y[i] = alpha * x[i] + y[i]
