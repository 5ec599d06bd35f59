// A stand-in for HIP. It reads real code objects and checks and records each launch, but runs no
// kernel. One named `trap...` fails, and one named `abort...` ends the process.

#include "core.h"
#include "hip.h"
#include <elf.h>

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

// Like HIP, it goes on reading the caller's image.
struct module { uint64_t code; const char *image; size_t size; };

static __thread int device, last_error;

static int remember(int status) { return status ? last_error = status : 0; }

static int execute(const char *request) {
  const char *name = strchr(request + strlen("launch "), ' ') + 1;
  if (!strncmp(name, "abort", 5)) abort();
  return strncmp(name, "trap", 4) ? 0 : LAUNCH_FAILED;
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
  uint64_t code;
  TRY(allocate(device, &code, size));
  memcpy(host(code), image, size);
  *module = NEW(struct module, code, image, size);
  return 0;
}

// The metadata is MessagePack with sorted keys, so a kernel's `.args` and the size of its shared
// arrays come before its `.symbol`. This finds the last such key and returns what follows it.
static const char *after_last(const char *start, const char *end, const char *key) {
  for (const char *at = end - strlen(key); at >= start; at--)
    if (!memcmp(at, key, strlen(key))) return at + strlen(key);
  return NULL;
}

static unsigned packed_number(const char *at) {
  const unsigned char *bytes = (const void *)at;
  if (bytes[0] < 0x80) return bytes[0];
  unsigned number = 0;
  for (int i = 1; i <= 1 << (bytes[0] - 0xcc); i++) number = number << 8 | bytes[i];
  return number;
}

static const char *find_symbol(const char *image, const char *end, const char *name) {
  for (const char *at = end; (at = after_last(image, at, "\xa7.symbol")); at--) {
    int is_long = (unsigned char)*at == 0xd9;
    size_t size = is_long ? (unsigned char)at[1] : *at & 31;
    if (size == strlen(name) + strlen(".kd") && !memcmp(at + 1 + is_long, name, strlen(name)))
      return at;
  }
  return NULL;
}

static int get_function(hipFunction_t *function, struct module *module, const char *name) {
  TRY(needs_relaxed_mode());
  REQUIRE(*name, INVALID_VALUE);
  REQUIRE(room_at(device, module->code), INVALID_HANDLE);
  const char *image = module->image;
  REQUIRE(!memcmp(image, host(module->code), module->size), INVALID_IMAGE);
  const char *symbol = find_symbol(image, image + module->size, name);
  REQUIRE(symbol, NOT_FOUND);
  const char *end = after_last(image, symbol, ".group_segment_fixed_size");
  struct function *f = NEW(struct function, module->code, strdup(name), packed_number(end));
  f->max_dynamic_bytes = SHARED_BYTES - f->static_bytes;
  const char *at = after_last(image, end, "\xa5.args");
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
FORWARD(hipFuncGetAttribute(int *value, hipFunction_attribute which, hipFunction_t f),
        which == HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
            ? (*value = ((struct function *)f)->static_bytes, 0)
            : INVALID_VALUE)
FORWARD(hipModuleLaunchKernel(hipFunction_t f, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                              unsigned by, unsigned bz, unsigned shared, hipStream_t stream,
                              void **values, void **extra),
        launch(device, (void *)f, (unsigned[]){gx, gy, gz, bx, by, bz}, shared, stream, values,
               extra))
