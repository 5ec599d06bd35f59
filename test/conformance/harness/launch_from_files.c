/* Launches the only kernel of a built library, for a machine that cannot run `oven`.
 *
 *   launch_from_files LIBRARY GRID BLOCK SHARED_BYTES FILE...
 *
 * Each file holds the bytes of a scalar or of a buffer, which is written back. The status is 1 if the
 * kernel fails, and 2 for anything else. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

#include "oven_launcher.h"

static void require(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "%s failed: %s\n", what, oven_message());
  exit(2);
}

static void read_shape(const char *text, uint32_t *shape) {
  require(sscanf(text, "%u,%u,%u", shape, shape + 1, shape + 2) == 3, text);
}

int main(int argc, char **argv) {
  require(argc >= 5, "the command line");
  void *library = dlopen(argv[1], RTLD_NOW);
  require(library, dlerror());
  const oven_table *(*table)(void) = dlsym(library, "kernel_table");
  const oven_kernel *kernel = table()->kernels[0];
  oven_config config = oven_configure((oven_device){OVEN_CPU, 0}, 1, 1);
  read_shape(argv[2], config.grid);
  read_shape(argv[3], config.block);
  config.shared_bytes = atoi(argv[4]);

  size_t count = argc - 5, sizes[count + 1];
  require(count == kernel->parameter_count, "the count of arguments");
  oven_argument arguments[count + 1];
  FILE *files[count + 1];
  for (size_t i = 0; i < count; i++) {
    require((files[i] = fopen(argv[5 + i], "r+")) && !fseek(files[i], 0, SEEK_END), argv[5 + i]);
    sizes[i] = ftell(files[i]);
    rewind(files[i]);
    void *bytes = &arguments[i];
    if (kernel->parameters[i]->flags & OVEN_PARAMETER_POINTER) {
      require(oven_allocate(config.device, sizes[i], &bytes) == OVEN_OK, "allocating");
      arguments[i].pointer = bytes;
    } else {
      require(sizes[i] == kernel->parameters[i]->bytes, argv[5 + i]);
    }
    require(fread(bytes, 1, sizes[i], files[i]) == sizes[i], argv[5 + i]);
  }

  /* The host's floating-point mode must neither reach the kernel nor change. */
  fesetround(FE_UPWARD);
  unsigned flush_to_zero = 1u << 24, mode = __builtin_aarch64_get_fpcr() | flush_to_zero;
  __builtin_aarch64_set_fpcr(mode);
  oven_status status = oven_launch(kernel, &config, arguments, count);
  require(__builtin_aarch64_get_fpcr() == mode, "keeping the floating-point mode");
  if (status == OVEN_ERROR_KERNEL) return fprintf(stderr, "%s\n", oven_message()), 1;
  require(status == OVEN_OK, "the launch");

  for (size_t i = 0; i < count; i++) {
    if (!(kernel->parameters[i]->flags & OVEN_PARAMETER_POINTER)) continue;
    rewind(files[i]);
    require(fwrite(arguments[i].pointer, 1, sizes[i], files[i]) == sizes[i], argv[5 + i]);
  }
}
