/* unload LIBRARY: opens the example's library for each launch, and closes it straight afterwards. */

#include <dlfcn.h>
#include <stdio.h>

#include "oven_launcher.h"

enum { BLOCKS = 512, BLOCK = 256, N = BLOCKS * BLOCK };
static float x[N], y[N];

int main(int argc, char **argv) {
  oven_device cpu = {OVEN_CPU, 0};
  oven_config config = oven_configure(cpu, BLOCKS, BLOCK);
  for (int i = 0; i < N; i++) x[i] = 1;
  for (int round = 0; argc == 2 && round < 20; round++) {
    oven_status (*saxpy)(const oven_config *, float, const float *, float *, int32_t);
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) return 1;
    *(void **)&saxpy = dlsym(library, "kernels_launch_saxpy");
    if (saxpy(&config, 1, x, y, N) != OVEN_OK || dlclose(library)) return 1;
  }
  printf("%g %g\n", y[0], y[N - 1]);
  return 0;
}
