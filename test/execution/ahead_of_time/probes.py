"""The kernels that calls.c and client.rs launch."""

import oven.language as ol


@ol.kernel
def scalars(
    out: ol.ptr[ol.f64],
    flag: bool,
    a: ol.i8,
    b: ol.i16,
    c: ol.i32,
    d: ol.i64,
    e: ol.u8,
    f: ol.u16,
    g: ol.u32,
    h: ol.u64,
    i: ol.f16,
    j: ol.bf16,
    k: ol.f32,
    m: ol.f64,
):
    out[0], out[1], out[2], out[3], out[4] = flag, a, b, c, d
    out[5], out[6], out[7], out[8] = e, f, g, h
    out[9], out[10], out[11], out[12] = i, j, k, m


@ol.kernel(block=(32, 1, 1))
def reverse(values: ol.ptr[ol.i32]):
    """Its array is too large to be static on NVIDIA, and lies beside the launch-sized one."""
    large, sized, t = ol.smem(13000, dtype=ol.i32), ol.smem(dtype=ol.i32), ol.get_tid_x()
    large[t * 400] = values[t]
    sized[t] = 100 * values[t]
    ol.barrier()
    values[t] = large[(31 - t) * 400] + sized[31 - t]


@ol.kernel
def count(counter: ol.ptr[ol.i32], step: int):
    assert step > 0, "the step must be positive"
    ol.atomic_add(counter, 0, step)


@ol.kernel
def idle():
    pass
