/* Launches kernels that were compiled ahead of time. From the repository's root, after `make`:
 *
 *   target/release/oven build examples/c/kernels.py --target sm_75 --target gfx942 --target cpu \
 *       --instance total_f32=total:T=f32 --instance total_i32=total:T=i32 -o target/kernels
 *   cc examples/c/main.c -Itarget/kernels -Ltarget/kernels -lkernels -loven_launcher \
 *       -Wl,-rpath,'$ORIGIN' -o target/kernels/main
 *   target/kernels/main [cpu|cuda|hip]
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

enum { N = 1000, THREADS = 256 };

static void check(oven_status status) {
  if (status == OVEN_OK) return;
  fprintf(stderr, "error: %s\n", oven_message());
  exit(1);
}

static void list(const oven_table *table) {
  for (uint64_t k = 0; k < table->kernel_count; k++) {
    const oven_kernel *kernel = table->kernels[k];
    printf("%s(", kernel->name);
    for (uint32_t p = 0; p < kernel->parameter_count; p++) {
      const oven_parameter *parameter = kernel->parameters[p];
      printf("%s%s: %s", p ? ", " : "", parameter->name, parameter->type_name);
    }
    printf(") for");
    for (uint32_t c = 0; c < kernel->code_count; c++) printf(" %s", kernel->codes[c]->target);
    printf("\n");
  }
}

int main(int argc, char **argv) {
  oven_device device = {OVEN_CPU, 0};
  if (argc > 1 && strcmp(argv[1], "cuda") == 0) device.kind = OVEN_CUDA;
  if (argc > 1 && strcmp(argv[1], "hip") == 0) device.kind = OVEN_HIP;
  list(kernels_table());

  float host[N];
  double sum;
  void *x, *y, *out;
  for (int i = 0; i < N; i++) host[i] = (float)i;
  check(oven_allocate(device, sizeof host, &x));
  check(oven_allocate(device, sizeof host, &y));
  check(oven_allocate(device, sizeof sum, &out));
  check(oven_upload(device, x, host, sizeof host));
  check(oven_upload(device, y, host, sizeof host));

  /* By the typed launcher, whose arguments the C compiler checks. */
  oven_config config = oven_configure(device, (N + THREADS - 1) / THREADS, THREADS);
  check(kernels_launch_saxpy(&config, 0.5f, (const float *)x, (float *)y, N));

  /* By name, with packed arguments. With 0 threads, the block is the one that the kernel fixes. */
  oven_argument arguments[3];
  arguments[0].pointer = y;
  arguments[1].pointer = out;
  arguments[2].i32 = N;
  config = oven_configure(device, 1, 0);
  check(oven_launch(oven_find(kernels_table(), "total_f32"), &config, arguments, 3));

  check(oven_download(device, host, y, sizeof host));
  check(oven_download(device, &sum, out, sizeof sum));
  printf("y ends in %.1f, and sums to %.1f\n", host[N - 1], sum);
  check(oven_free(device, x));
  check(oven_free(device, y));
  check(oven_free(device, out));
  return 0;
}
