/* Written by `oven build`. Link with -lkernels -loven_launcher. */

#ifndef OVEN_LIBRARY_kernels_H
#define OVEN_LIBRARY_kernels_H

#include "oven_launcher.h"

#ifdef __cplusplus
extern "C" {
#endif

const oven_table *kernels_table(void);

/* saxpy(a: f32, x: ptr[f32], y: ptr[f32], n: i32) */
oven_status kernels_launch_saxpy(
    const oven_config *config,
    float a_,
    const float *x_,
    float *y_,
    int32_t n_);

/* total(values: ptr[f32], out: ptr[f64], n: i32); T=f32; blocks of [64, 1, 1] */
oven_status kernels_launch_total_f32(
    const oven_config *config,
    const float *values_,
    double *out_,
    int32_t n_);

/* total(values: ptr[i32], out: ptr[f64], n: i32); T=i32; blocks of [64, 1, 1] */
oven_status kernels_launch_total_i32(
    const oven_config *config,
    const int32_t *values_,
    double *out_,
    int32_t n_);

#ifdef __cplusplus
}
#endif

#endif
