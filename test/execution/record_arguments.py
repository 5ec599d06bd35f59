"""A kernel for `test_record_arguments.py`."""

from typing import NamedTuple

import oven.language as ol


class Wave(NamedTuple):
    tag: ol.u8
    gain: ol.f64


@ol.kernel
def amplify(waves: ol.array[Wave, 1], z: ol.array[ol.c64, 1], by: Wave):
    (i,) = ol.position(1)
    z[i] = z[i] * 1j + waves[i].tag
    waves[i] = Wave(by.tag, ol.hypot(waves[i].gain, by.gain))
