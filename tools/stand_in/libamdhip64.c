// A stand-in for HIP. It reads real code objects and checks and records each launch. A kernel named
// `trap...` fails, and one named `abort...` ends the process. Others do nothing, unless
// STAND_IN_TWIN names a library of their twins.

#include "core.h"
#include "code_object.h"
#include "hip.h"
#include "printf_buffer.h"
#include <dlfcn.h>

#define SAME(ours, theirs) _Static_assert((int)ours == (int)theirs, #ours)
SAME(NO_DEVICE, hipErrorNoDevice);
SAME(NOT_FOUND, hipErrorNotFound);
SAME(NOT_READY, hipErrorNotReady);
SAME(LAUNCH_FAILED, hipErrorLaunchFailure);
SAME(MODE_RELAXED, hipStreamCaptureModeRelaxed);
SAME(NOT_CAPTURING, hipStreamCaptureStatusNone);

#define SHARED_BYTES (64 << 10)

// `machine` is the chip's number in an ELF header's flags.
static const struct { const char *architecture; unsigned machine; } devices[] = {
    {"gfx942:sramecc+:xnack-", 0x4c}, {"gfx1100", 0x41}};

// Like HIP, it goes on reading the caller's image. It has room for one variable.
static struct module {
  uint64_t code, variable;
  const char *image;
  char *variable_name;
  size_t size;
  struct module *next;
} *modules;

static __thread int device, last_error;

static int remember(int status) { return status ? last_error = status : 0; }

// STAND_IN_ROCM gives another release than 7.0, times ten.
static int rocm(void) { return getenv("STAND_IN_ROCM") ? atoi(getenv("STAND_IN_ROCM")) : 70; }

// HIP does not hold a launch to the kernel's required block.
static int check_shape(struct function *f, const unsigned *grid, const unsigned *block) {
  REQUIRE((uint64_t)grid[0] * block[0] <= UINT32_MAX, hipErrorInvalidConfiguration);
  REQUIRE(block[0] * block[1] * block[2] <= f->max_threads, LAUNCH_FAILED);
  return 0;
}

// The hidden arguments go where the code object's metadata says.
static void run_twin(void *twin, const char *request) {
  static uint32_t buffer[PRINTF_BUFFER_BYTES / 4];
  char name[256] = "run_", *kernel = name + strlen(name), hidden[256] = {0};
  uint64_t code, arguments[MAX_PARAMETERS], *next = arguments;
  unsigned grid[3], block[3];
  int used;
  sscanf(request, "launch %lu %250s %u,%u,%u %u,%u,%u %*u%n", &code, kernel, grid, grid + 1,
         grid + 2, block, block + 1, block + 2, &used);
  for (size_t room; sscanf(request += used, " %lu,%*d,%*u,%zu%n", next, &room, &used) == 2; next++)
    if (room) *next = (uintptr_t)host(BASE + *next);
  struct module *module = modules;
  while (module->code != BASE + code) module = module->next;

  struct description described = describe_kernel(module->image, module->size, kernel);
  int first = offset_of_hidden(described, "hidden_block_count_x");
#define PUT(kind, type, value) { \
    int offset = offset_of_hidden(described, "hidden_" kind); \
    if (offset >= 0) memcpy(hidden + offset - first, &(type){value}, sizeof(type)); }
#define AXIS(name, i) \
  PUT("block_count_" name, uint32_t, grid[i]) PUT("group_size_" name, uint16_t, block[i])
  AXIS("x", 0) AXIS("y", 1) AXIS("z", 2) PUT("printf_buffer", void *, buffer)
  buffer[0] = 0, buffer[1] = sizeof buffer - 8;

  void (*run_grid)(void *, uint64_t *, char *, unsigned *, unsigned *) = dlsym(twin, "run_grid");
  char *variable = module->variable ? dlsym(twin, module->variable_name) : NULL;
  size_t size = room_at(device, module->variable);
  if (variable) memcpy(variable, host(module->variable), size);
  run_grid(dlsym(twin, name), arguments, hidden, grid, block);
  if (variable) memcpy(host(module->variable), variable, size);
  print_buffer(buffer, after_last(module->image, module->image + module->size, "amdhsa.printf"));
}

static int execute(const char *request) {
  const char *name = strchr(request + strlen("launch "), ' ') + 1, *twin = getenv("STAND_IN_TWIN");
  if (!strncmp(name, "abort", 5)) abort();
  if (!strncmp(name, "trap", 4)) return LAUNCH_FAILED;
  if (twin) run_twin(dlopen(twin, RTLD_NOW), request);
  return 0;
}

int stand_in_current_device(void) { return device; }

void stand_in_forget_faults(void) { memset(faults, 0, sizeof faults); }

hipError_t hipGetLastError(void) {
  int error = last_error;
  last_error = 0;
  return error;
}

hipError_t hipDrvGetErrorName(hipError_t error, const char **name) {
#define NAME(suffix) case hipError##suffix: *name = "hipError" #suffix; return 0
  switch (error) {
    NAME(InvalidValue); NAME(OutOfMemory); NAME(NoDevice); NAME(InvalidDevice); NAME(InvalidImage);
    NAME(NoBinaryForGpu); NAME(InvalidHandle); NAME(NotFound); NAME(NotReady); NAME(LaunchFailure);
    NAME(StreamCaptureUnsupported); NAME(StreamCaptureInvalidated); NAME(CapturedEvent);
    NAME(InvalidConfiguration);
    default: *name = "hipErrorUnknown"; return hipErrorInvalidValue;
  }
}

hipError_t hipDrvGetErrorString(hipError_t error, const char **text) {
  hipError_t status = hipDrvGetErrorName(error, text);
  *text = "from the stand-in";
  return status;
}

static int choose(int *chosen, int index) {
  REQUIRE(index >= 0 && index < COUNT(devices), INVALID_DEVICE);
  *chosen = index;
  return 0;
}

static int describe(hipDeviceProp_tR0600 *properties, int index) {
  TRY(choose(&index, index));
  memset(properties, 0xee, sizeof *properties);
  properties->sharedMemPerBlock = SHARED_BYTES;
  strcpy(properties->gcnArchName, devices[index].architecture);
  return 0;
}

static int load(hipModule_t *module, const char *image) {
  const Elf64_Ehdr *header = (const void *)image;
  REQUIRE((uintptr_t)image % 8 == 0 && !memcmp(image, ELFMAG, SELFMAG), INVALID_IMAGE);
  REQUIRE((header->e_flags & 0xff) == devices[device].machine, hipErrorNoBinaryForGpu);
  size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
  // Version 5 of the code object has the number 3. Version 6 came with ROCm 6.3.
  REQUIRE(header->e_ident[EI_ABIVERSION] <= (rocm() < 63 ? 3 : 4), INVALID_IMAGE);
  if (after_last(image, image + size, "hidden_dynamic_lds_size"))
    REQUIRE(rocm() > 60, INVALID_IMAGE);
  uint64_t code;
  TRY(allocate(device, &code, size));
  memcpy(host(code), image, size);
  modules = NEW(struct module, code, .image = image, .size = size, .next = modules);
  *module = (void *)modules;
  return 0;
}

static int get_variable(hipDeviceptr_t *address, size_t *size, struct module *module,
                        const char *name) {
  REQUIRE(room_at(device, module->code), INVALID_HANDLE);
  const char *contents = find_variable(module->image, name, size);
  REQUIRE(contents, NOT_FOUND);
  if (!module->variable) {
    module->variable = reserve(device, *size), module->variable_name = strdup(name);
    memcpy(host(module->variable), contents, *size);
  }
  *address = (void *)module->variable;
  return 0;
}

static int get_function(hipFunction_t *function, struct module *module, const char *name) {
  TRY(needs_relaxed_mode());
  REQUIRE(*name, INVALID_VALUE);
  REQUIRE(room_at(device, module->code), INVALID_HANDLE);
  REQUIRE(!memcmp(module->image, host(module->code), module->size), INVALID_IMAGE);
  struct description kernel = describe_kernel(module->image, module->size, name);
  REQUIRE(kernel.end, NOT_FOUND);
  const char *end = field(kernel, ".group_segment_fixed_size");
  struct function *f = NEW(struct function, module->code, strdup(name), packed_number(end));
  f->max_dynamic_bytes = SHARED_BYTES - f->static_bytes;
  f->max_threads = packed_number(field(kernel, ".max_flat_workgroup_size"));
  const char *at = field(kernel, "\xa5.args");
  while (at && (at = memmem(at, end - at, "\xa5.size", 6))) {
    const char *kind = (char *)memmem(at += 6, 64, ".value_kind", 11) + 12;
    if (!strncmp(kind, "hidden_", 7)) break;
    REQUIRE(f->count < MAX_PARAMETERS, INVALID_VALUE);
    f->sizes[f->count++] = packed_number(at);
  }
  *function = (void *)f;
  return 0;
}

#define ANY_TIME(signature, call) hipError_t signature { LOCK; return remember(call); }
ANY_TIME(hipInit(unsigned flags), initialize("hip", flags))
ANY_TIME(hipRuntimeGetVersion(int *version),
         (*version = rocm() / 10 * 10000000 + rocm() % 10 * 100000, 0))
ANY_TIME(hipGetDeviceCount(int *count), (*count = COUNT(devices), 0))
ANY_TIME(hipDeviceGet(hipDevice_t *chosen, int index), choose(chosen, index))
ANY_TIME(hipGetDevice(int *index), choose(index, device))
ANY_TIME(hipSetDevice(int index), choose(&device, index))
ANY_TIME(hipDeviceGetName(char *name, int size, hipDevice_t index),
         (snprintf(name, size, "Stand-in %d", index), 0))
ANY_TIME(hipGetDevicePropertiesR0600(hipDeviceProp_tR0600 *properties, int index),
         describe(properties, index))
ANY_TIME(hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode),
         exchange_capture_mode((int *)mode))
ANY_TIME(hipPointerGetAttribute(void *value, hipPointer_attribute which, hipDeviceptr_t address),
         which == HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL ? device_of_address(value, (uint64_t)address)
                                                       : INVALID_VALUE)

// A kernel's fault fails every later call.
#define FORWARD(signature, call) ANY_TIME(signature, faults[device] ? faults[device] : (call))
FORWARD(hipDeviceSynchronize(void), synchronize(device))
FORWARD(hipMalloc(void **address, size_t size), allocate(device, (uint64_t *)address, size))
FORWARD(hipFree(void *address), release(device, (uint64_t)address))
FORWARD(hipMemcpyHtoD(hipDeviceptr_t to, void *from, size_t size),
        write_memory(device, (uint64_t)to, from, size))
FORWARD(hipMemcpyDtoH(void *to, hipDeviceptr_t from, size_t size),
        read_memory(device, to, (uint64_t)from, size))
FORWARD(hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t size, hipStream_t stream),
        copy_memory(device, (uint64_t)to, (uint64_t)from, size, stream))
FORWARD(hipMemcpyHtoDAsync(hipDeviceptr_t to, void *from, size_t size, hipStream_t stream),
        copy_later(device, (uint64_t)to, from, size, stream, 1))
FORWARD(hipMemcpyDtoHAsync(void *to, hipDeviceptr_t from, size_t size, hipStream_t stream),
        copy_later(device, (uint64_t)from, to, size, stream, 0))
FORWARD(hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags),
        create_stream(device, stream, flags == hipStreamNonBlocking))
FORWARD(hipStreamDestroy(hipStream_t stream), destroy_stream(device, stream))
FORWARD(hipStreamSynchronize(hipStream_t stream), synchronize_stream(device, stream))
FORWARD(hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags),
        wait_for_event(device, stream, event, flags))
FORWARD(hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status),
        capture_status(device, stream, (int *)status))
FORWARD(hipEventCreateWithFlags(hipEvent_t *event, unsigned flags),
        create_event(device, event, flags))
FORWARD(hipEventDestroy(hipEvent_t event), destroy_event(device, event))
FORWARD(hipEventRecord(hipEvent_t event, hipStream_t stream), record_event(device, event, stream))
FORWARD(hipEventQuery(hipEvent_t event), query_event(device, event))
FORWARD(hipEventSynchronize(hipEvent_t event), synchronize_event(device, event))
FORWARD(hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t end),
        time_between(device, milliseconds, start, end))
FORWARD(hipModuleLoadData(hipModule_t *module, const void *image), load(module, image))
FORWARD(hipModuleUnload(hipModule_t module), release(device, ((struct module *)module)->code))
FORWARD(hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name),
        get_function(function, (void *)module, name))
FORWARD(hipModuleGetGlobal(hipDeviceptr_t *address, size_t *size, hipModule_t module,
                           const char *name),
        get_variable(address, size, (void *)module, name))
FORWARD(hipFuncGetAttribute(int *value, hipFunction_attribute which, hipFunction_t f),
        which == HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
            ? (*value = ((struct function *)f)->static_bytes, 0)
            : INVALID_VALUE)
FORWARD(hipModuleLaunchKernel(hipFunction_t f, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                              unsigned by, unsigned bz, unsigned shared, hipStream_t stream,
                              void **values, void **extra),
        launch(device, (void *)f, (unsigned[]){gx, gy, gz, bx, by, bz}, shared, stream, values,
               extra))
