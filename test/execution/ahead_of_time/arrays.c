/* Calls the kernels of array_arguments.py, which take shapes in place of grids. */
#include <stdio.h>

#include "arrays.h"

int main(void) {
  oven_device device = {OVEN_CPU, 0};
  oven_config config = oven_configure(device, 0, 0);
  double src[2][3] = {{1, 2, 3}, {4, 5, 6}}, dst[2][2] = {{0}};
  int32_t out[300] = {0};

  /* The last two rows of the transpose. */
  if (arrays_launch_crop(&config, *src, 3, 2, 1, 3, *dst, 2, 2, 2, 1, 0, 2, 2)) puts(oven_message());
  printf("%g %g %g %g\n", dst[0][0], dst[0][1], dst[1][0], dst[1][1]);

  if (arrays_launch_fill(&config, out + 299, 300, -1, 7, 299)) puts(oven_message());
  if (arrays_launch_fill(&config, out, 300, 1, 8, 0)) puts(oven_message());
  printf("%d %d %d\n", out[0], out[1], out[299]);

  printf("%d ", arrays_launch_fill(&config, out, 300, 1, 7, -1));
  printf("%d\n", arrays_launch_fill(&config, out, 300, 1, 7, 301));
  return 0;
}
