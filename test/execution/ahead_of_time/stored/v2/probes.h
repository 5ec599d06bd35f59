/* Written by `oven build`. Link with -lprobes -loven_launcher. */

#ifndef OVEN_LIBRARY_probes_H
#define OVEN_LIBRARY_probes_H

#include "oven_launcher.h"

#ifdef __cplusplus
extern "C" {
#endif

const oven_table *probes_table(void);

/* scalars(out: ptr[f64], flag: bool, a: i8, b: i16, c: i32, d: i64, e: u8, f: u16, g: u32, h: u64, i: f16, j: bf16, k: f32, m: f64) */
oven_status probes_launch_scalars(
    const oven_config *config,
    double *out_,
    bool flag_,
    int8_t a_,
    int16_t b_,
    int32_t c_,
    int64_t d_,
    uint8_t e_,
    uint16_t f_,
    uint32_t g_,
    uint64_t h_,
    oven_f16 i_,
    oven_bf16 j_,
    float k_,
    double m_);

/* reverse(values: ptr[i32]); blocks of [32, 1, 1]; needs shared_bytes */
oven_status probes_launch_reverse(
    const oven_config *config,
    int32_t *values_);

/* count(counter: ptr[i32], step: i32) */
oven_status probes_launch_count(
    const oven_config *config,
    int32_t *counter_,
    int32_t step_);

/* idle() */
oven_status probes_launch_idle(
    const oven_config *config);

#ifdef __cplusplus
}
#endif

#endif
