/* Launches two kernels of memref_arguments.mlir on the first device of the kind that it is given. */

#include <stdio.h>
#include <stdlib.h>

#include "laid_out.h"
#include "transpose.h"

static oven_device device;

static void must(oven_status status) {
  if (status != OVEN_OK) {
    fprintf(stderr, "%s\n", oven_message());
    exit(1);
  }
}

static float *upload(const float *values, size_t count) {
  void *memory;
  must(oven_allocate(device, count * sizeof(float), &memory));
  must(oven_upload(device, memory, values, count * sizeof(float)));
  return (float *)memory;
}

static void print(const float *memory, size_t count) {
  float values[16];
  must(oven_download(device, values, memory, count * sizeof(float)));
  for (size_t i = 0; i < count; i++) printf("%g ", values[i]);
  puts("");
}

int main(int count, char **arguments) {
  const float ramp[6] = {1, 2, 3, 4, 5, 6}, zeros[13] = {0};
  device.kind = (uint32_t)atoi(arguments[count - 1]);
  oven_config config = oven_configure(device, 2, 3);
  float *x = upload(ramp, 6), *y = upload(zeros, 6), *spread = upload(zeros, 13);

  must(transpose_launch_transpose(&config, x, 2, 3, y));
  print(y, 6);
  /* The columns of x in reverse order, and its first element as the factor. */
  must(laid_out_launch_laid_out(&config, x + 4, 2, 3, -2, spread, 2, 2.0f, x));
  print(spread, 13);

  if (transpose_launch_transpose(&config, x, 3, 3, y) != OVEN_ERROR_ARGUMENT) return 1;
  puts(oven_message());
  return 0;
}
