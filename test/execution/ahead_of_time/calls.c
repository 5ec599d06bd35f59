/* calls TEST KIND INDEX: uses two libraries at once, and prints what the test compares. */

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"
#include "probes.h"

/* Version 1, as programs have been compiled against it. A size may grow, and nothing else. */
#define AT(type, field, offset) _Static_assert(offsetof(type, field) == offset, #field)
AT(oven_table, version, 4); AT(oven_table, kernels, 24); AT(oven_table, kernel_count, 32);
AT(oven_kernel, version, 4); AT(oven_kernel, block, 36); AT(oven_kernel, codes, 64);
AT(oven_parameter, bytes, 12); AT(oven_parameter, type_name, 24);
AT(oven_code, image, 24); AT(oven_code, extra_shared_bytes, 48);
AT(oven_config, block, 24); AT(oven_config, stream, 40);
_Static_assert(sizeof(oven_argument) == 8, "an argument is one word");

static oven_device device;

static void check(oven_status status) {
  if (status == OVEN_OK) return;
  printf("%d %s\n", status, oven_message());
  exit(0);
}

static void *upload(const void *host, size_t bytes) {
  void *memory;
  check(oven_allocate(device, bytes, &memory));
  check(oven_upload(device, memory, host, bytes));
  return memory;
}

static void table(void) {
  const oven_table *t = probes_table();
  const oven_kernel *k = oven_find(t, "reverse");
  if (t->size != sizeof *t || k->size != sizeof *k || k->codes[0]->size != sizeof(oven_code) ||
      k->parameters[0]->size != sizeof(oven_parameter) || t->version != OVEN_TABLE_VERSION)
    abort();
  printf("%s %d %s %u %u,%u,%u\n", t->name, (int)t->kernel_count, k->launcher, k->flags,
         k->block[0], k->block[1], k->block[2]);
  for (uint32_t c = 0; c < 2; c++) {
    const oven_code *code = k->codes[c];
    printf("%s %u %d %d\n", code->target, code->device_kind, (int)code->static_shared_bytes,
           (int)code->extra_shared_bytes);
  }
  const uint32_t types[] = {OVEN_F64, OVEN_BOOL, OVEN_I8, OVEN_I16, OVEN_I32, OVEN_I64, OVEN_U8,
                            OVEN_U16, OVEN_U32, OVEN_U64, OVEN_F16, OVEN_BF16, OVEN_F32, OVEN_F64};
  k = oven_find(t, "scalars");
  for (uint32_t p = 0; p < k->parameter_count; p++)
    if (k->parameters[p]->type != types[p] || k->parameters[p]->flags != (p ? 0 : 3)) abort();
  k = oven_find(kernels_table(), "total_i32");
  printf("%s %u\n", k->source_name, k->parameters[0]->flags);
}

static void scalars(void) {
  double host[13] = {0}, *out = upload(host, sizeof host);
  oven_config one = oven_configure(device, 1, 1);
  check(probes_launch_idle(&one));
  check(probes_launch_scalars(&one, out, true, -100, -30000, -2000000000, -(1ll << 40), 200, 60000,
                              4000000000u, 1ull << 63, 0x3e00, 0xc020, 0.1f, 0.1));
  check(oven_wait(device));
  check(oven_download(device, host, out, sizeof host));
  for (int i = 0; i < 13; i++) printf("%.17g\n", host[i]);
}

static void shared(void) {
  int32_t host[32];
  double sum = 0, *out = upload(&sum, sizeof sum);
  for (int i = 0; i < 32; i++) host[i] = i;
  int32_t *values = upload(host, sizeof host);
  oven_config config = oven_configure(device, 1, 0);
  config.shared_bytes = sizeof host;
  check(probes_launch_reverse(&config, values));
  config.shared_bytes = 0;
  check(kernels_launch_total_i32(&config, values, out, 32));
  check(oven_download(device, host, values, sizeof host));
  check(oven_download(device, &sum, out, sizeof sum));
  for (int i = 0; i < 32; i++) printf("%d\n", host[i]);
  printf("%.0f\n", sum);
}

static void *count_often(void *counter) {
  oven_config config = oven_configure(device, 4, 32);
  for (int i = 0; i < 50; i++) check(probes_launch_count(&config, counter, 1));
  return (void *)(size_t)strlen(oven_message());
}

/* Their first launches race to load the code, and none sees the main thread's message. */
static void threads(void) {
  int32_t host = 0, *counter = upload(&host, sizeof host);
  pthread_t all[8];
  void *length;
  oven_find(probes_table(), "absent");
  for (int i = 0; i < 8; i++) pthread_create(&all[i], NULL, count_often, counter);
  for (int i = 0; i < 8; i++)
    if (pthread_join(all[i], &length) || length) abort();
  check(oven_download(device, &host, counter, sizeof host));
  printf("%d\n", host);
}

static void show(oven_status status) { printf("%d %s\n", status, status ? oven_message() : ""); }

static void mistakes(void) {
  int32_t host = 0, *counter = upload(&host, sizeof host);
  const oven_kernel *count = oven_find(probes_table(), "count");
  oven_config one = oven_configure(device, 1, 1), config;
  show(oven_find(probes_table(), "absent") ? OVEN_OK : OVEN_ERROR_ARGUMENT);
  show(oven_launch(NULL, &one, NULL, 0));
  show(oven_launch(count, NULL, NULL, 0));
  show(oven_launch(count, &one, NULL, 1));
  show(oven_launch(count, &one, NULL, 2));
  show(probes_launch_reverse(&one, counter));
  show(probes_launch_count(&one, counter, 0));
  config = one, config.size = 0, show(probes_launch_idle(&config));
  config = one, config.grid[1] = 0, show(probes_launch_idle(&config));
  config = one, config.block[0] = 0, show(probes_launch_idle(&config));
  config = one, config.shared_bytes = -1, show(probes_launch_idle(&config));
  config = one, config.device.kind = 0, show(probes_launch_idle(&config));
  config = one, config.device.index = 1, show(probes_launch_idle(&config));
  show(oven_allocate(device, -1, (void **)&count));
  show(oven_allocate(device, 1, NULL));
  show(oven_upload(device, counter, &host, 8));
  show(oven_download(device, NULL, counter, 4));
  show(oven_free(device, counter));
  show(oven_free(device, counter));
}

/* The first launch stays inside its allocation, and the last has more than 32-bit offsets reach. */
static void sizes(void) {
  float host[8] = {0}, *x = upload(host, sizeof host), *vast;
  oven_config config = oven_configure(device, 1, 32);
  show(kernels_launch_saxpy(&config, 1, x + 4, x, 4));
  if (device.kind == OVEN_CPU) show(kernels_launch_saxpy(&config, 1, x + 4, x, 5));
  check(oven_allocate(device, sizeof(float) * ((1ull << 31) + 1), (void **)&vast));
  show(kernels_launch_saxpy(&config, 1, x, vast, 1));
}

/* What a later header and a later compiler would give. */
static void later(void) {
  struct { oven_config known; uint64_t added; } config = {oven_configure(device, 1, 1), 0};
  static struct { oven_kernel known; uint64_t added; } kernel;
  kernel.known = *oven_find(probes_table(), "idle");
  config.known.size = sizeof config, kernel.known.size = sizeof kernel, kernel.added = 1;
  show(oven_launch(&kernel.known, &config.known, NULL, 0));
  config.added = 1, show(oven_launch(&kernel.known, &config.known, NULL, 0));
  kernel.known.version = 2, show(oven_launch(&kernel.known, &config.known, NULL, 0));
}

/* The stand-in refuses a stream of another device, which shows that the handle reaches it. */
static void stream(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context;
  int (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
  int (*push)(void *) = dlsym(driver, "cuCtxPushCurrent_v2");
  int (*create)(void **, unsigned) = dlsym(driver, "cuStreamCreate");
  oven_config config = oven_configure(device, 1, 1);
  check(oven_wait(device));
  if (retain(&context, 0) || push(context) || create(&config.stream, 1)) abort();
  show(probes_launch_idle(&config));
  check(oven_wait(device));
  config.device.index = 2, show(probes_launch_idle(&config));
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  device = (oven_device){atoi(argv[2]), atoi(argv[3])};
#define TEST(name) if (strcmp(argv[1], #name) == 0) name()
  TEST(table); TEST(scalars); TEST(shared); TEST(threads); TEST(mistakes);
  TEST(sizes); TEST(later); TEST(stream);
  return 0;
}
