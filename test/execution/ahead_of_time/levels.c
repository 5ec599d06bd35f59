/* Lists a kernel's codes, and says which of them a launch has loaded. */

#define _GNU_SOURCE
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "levels.h"

/* Whether the object's instructions are the image's. */
static int is_loaded_from(struct dl_phdr_info *object, size_t size, void *data) {
  const oven_code *code = data;
  (void)size;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *part = &object->dlpi_phdr[i];
    if (part->p_type == PT_LOAD && part->p_flags & PF_X &&
        part->p_offset + part->p_filesz <= code->image_bytes)
      return !memcmp((const char *)code->image + part->p_offset,
                     (const char *)(object->dlpi_addr + part->p_vaddr), part->p_filesz);
  }
  return 0;
}

int main(void) {
  float x[32];
  oven_device device = {OVEN_CPU, 0};
  oven_config config = oven_configure(device, 1, 32);
  const oven_kernel *kernel = levels_table()->kernels[0];
  if (levels_launch_k(&config, x) != OVEN_OK) return 1;
  for (uint32_t i = 0; i < kernel->code_count; i++) {
    const oven_code *code = kernel->codes[i];
    printf("%s%s\n", code->target, dl_iterate_phdr(is_loaded_from, (void *)code) ? " loaded" : "");
  }
  return 0;
}
