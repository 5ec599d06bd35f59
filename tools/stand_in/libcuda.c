// A stand-in for the CUDA driver, which enforces the rules that cuda.h states and hands all that
// concerns PTX to device.py. Its signatures, symbols and constants come from NVIDIA's own header,
// so a mistake in the runtime's copy of them shows.

#include "core.h"
#include <cuda.h>
#include <sys/socket.h>

#define SAME(ours, theirs) _Static_assert((int)ours == (int)theirs, #ours)
SAME(NO_DEVICE, CUDA_ERROR_NO_DEVICE);
SAME(NOT_FOUND, CUDA_ERROR_NOT_FOUND);
SAME(NOT_READY, CUDA_ERROR_NOT_READY);
SAME(INVALID_VALUE, CUDA_ERROR_INVALID_VALUE);
SAME(MODE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED);
SAME(NOT_CAPTURING, CU_STREAM_CAPTURE_STATUS_NONE);

// As on a GPU, a kernel's fault fails every later call.
#define ENTER \
  LOCK; \
  REQUIRE(depth, INVALID_CONTEXT); \
  int device = stack[depth - 1] - devices; \
  TRY(faults[device])

static struct CUctx_st {
  int chip, shared_kib, retained;
} devices[] = {{90, 227}, {75, 64}, {86, 99}, {70, 96}};

struct CUmod_st { uint64_t text; };

static char *answer;
static FILE *requests, *answers;
static __thread CUcontext stack[8];
static __thread int depth;

// The stream to device.py, which is slow to start and so is started on first use.
static FILE *request(void) {
  if (requests) return requests;
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) abort();
  char number[16];
  sprintf(number, "%d", memory_file);
  if (fork() == 0) {
    dup2(ends[1], STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    execl(PYTHON, PYTHON, DEVICE_SCRIPT, number, NULL);
    _exit(1);
  }
  close(ends[1]);
  answers = fdopen(ends[0], "r");
  return requests = fdopen(ends[0], "w");
}

// Ends a request. Returns the answer's status, and leaves the rest of it in `answer`.
static CUresult ask(void) {
  static char *line;
  static size_t size;
  fputc('\n', requests);
  fflush(requests);
  if (getline(&line, &size, answers) < 0) abort();
  return strtol(line, &answer, 10);
}

// What the kernel printed goes into C's buffer, and is not flushed.
static int execute(const char *launch) {
  fputs(launch, request());
  int status = ask();
  for (char *digits = answer + 1; *digits > ' '; digits += 2)
    putchar(strtol((char[]){digits[0], digits[1], 0}, NULL, 16));
  return status;
}

static int check_shape(struct function *f, const unsigned *grid, const unsigned *block) {
  REQUIRE(block[2] <= 64, INVALID_VALUE);
  REQUIRE(!f->block[0] || !memcmp(f->block, block, sizeof f->block), INVALID_VALUE);
  return 0;
}

int stand_in_current_device(void) { return depth ? stack[depth - 1] - devices : -1; }

CUresult cuInit(unsigned flags) {
  LOCK;
  // STAND_IN_CHIP gives the first GPU another compute capability, times ten.
  if (getenv("STAND_IN_CHIP")) devices[0].chip = atoi(getenv("STAND_IN_CHIP"));
  return initialize("cuda", flags);
}

CUresult cuGetErrorName(CUresult error, const char **name) {
#define NAME(suffix) case CUDA_ERROR_##suffix: *name = "CUDA_ERROR_" #suffix; return CUDA_SUCCESS
  switch (error) {
    NAME(INVALID_VALUE); NAME(OUT_OF_MEMORY); NAME(NOT_INITIALIZED); NAME(NO_DEVICE);
    NAME(INVALID_DEVICE); NAME(INVALID_CONTEXT); NAME(INVALID_PTX); NAME(INVALID_HANDLE);
    NAME(NOT_FOUND); NAME(NOT_READY); NAME(ILLEGAL_ADDRESS); NAME(ASSERT); NAME(LAUNCH_FAILED);
    NAME(STREAM_CAPTURE_UNSUPPORTED); NAME(STREAM_CAPTURE_INVALIDATED); NAME(CAPTURED_EVENT);
    default: *name = NULL; return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuGetErrorString(CUresult error, const char **text) {
  CUresult status = cuGetErrorName(error, text);
  if (!status) *text = "from the stand-in";
  return status;
}

CUresult cuDeviceGetCount(int *count) {
  REQUIRE(memory, NOT_INITIALIZED);
  *count = COUNT(devices);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int index) {
  REQUIRE(memory, NOT_INITIALIZED);
  REQUIRE(index >= 0 && index < COUNT(devices), INVALID_DEVICE);
  *device = index;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  snprintf(name, size, "Stand-in %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
  CUcontext facts = &devices[device];
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = facts->chip / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = facts->chip % 10; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      *value = facts->shared_kib << 10;
      break;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  LOCK;
  (*context = &devices[device])->retained++;
  return CUDA_SUCCESS;
}

// A leak aborts, since the runtime has nobody to report this call's failure to.
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  LOCK;
  CUcontext context = &devices[device];
  if (--context->retained > 0) return CUDA_SUCCESS;
  if (context->retained < 0 || depth || (resources[device] && !faults[device])) abort();
  drain_device(device);
  resources[device] = faults[device] = 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  REQUIRE(context->retained && depth < COUNT(stack), INVALID_CONTEXT);
  stack[depth++] = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  REQUIRE(depth, INVALID_CONTEXT);
  *context = stack[--depth];
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  return exchange_capture_mode((int *)mode);
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute which, CUdeviceptr address) {
  LOCK;
  REQUIRE(which == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, INVALID_VALUE);
  return device_of_address(value, address);
}

// The runtime asks for the first version, which every driver has.
#undef cuEventElapsedTime

#define FORWARD(signature, call) CUresult signature { ENTER; return call; }
FORWARD(cuCtxSynchronize(void), synchronize(device))
FORWARD(cuMemAlloc(CUdeviceptr *address, size_t size), allocate(device, (uint64_t *)address, size))
FORWARD(cuMemFree(CUdeviceptr address), release(device, address))
FORWARD(cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size),
        write_memory(device, to, from, size))
FORWARD(cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size), read_memory(device, to, from, size))
FORWARD(cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream),
        copy_memory(device, to, from, size, stream))
FORWARD(cuStreamCreate(CUstream *stream, unsigned flags),
        create_stream(device, stream, flags == CU_STREAM_NON_BLOCKING))
FORWARD(cuStreamDestroy(CUstream stream), destroy_stream(device, stream))
FORWARD(cuStreamSynchronize(CUstream stream), synchronize_stream(device, stream))
FORWARD(cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags),
        wait_for_event(device, stream, event, flags))
FORWARD(cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status),
        capture_status(device, stream, (int *)status))
FORWARD(cuEventCreate(CUevent *event, unsigned flags), create_event(device, event, flags))
FORWARD(cuEventDestroy(CUevent event), destroy_event(device, event))
FORWARD(cuEventRecord(CUevent event, CUstream stream), record_event(device, event, stream))
FORWARD(cuEventQuery(CUevent event), query_event(device, event))
FORWARD(cuEventSynchronize(CUevent event), synchronize_event(device, event))
FORWARD(cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end),
        time_between(device, milliseconds, start, end))
FORWARD(cuModuleUnload(CUmodule module), release(device, module->text))
FORWARD(cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                       unsigned by, unsigned bz, unsigned shared, CUstream stream, void **values,
                       void **extra),
        launch(device, (void *)f, (unsigned[]){gx, gy, gz, bx, by, bz}, shared, stream, values,
               extra))

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  ENTER;
  char *log = NULL;
  size_t log_size = 0;
  for (unsigned i = 0; i < count; i++) {
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER) log = values[i];
    else if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) log_size = (size_t)values[i];
    else return CUDA_ERROR_INVALID_VALUE;
  }
  uint64_t text;
  TRY(allocate(device, &text, strlen(image) + 1));
  strcpy(host(text), image);
  fprintf(request(), "load %lu %d", text - BASE, devices[device].chip);
  CUresult status = ask();
  snprintf(log, log_size, "%s", answer);
  if (status) release(device, text);
  else *module = NEW(struct CUmod_st, text);
  return status;
}

// With lazy loading, this is when the code goes to the device.
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  ENTER;
  TRY(needs_relaxed_mode());
  REQUIRE(room_at(device, module->text), INVALID_HANDLE);
  fprintf(request(), "function %lu %s", module->text - BASE, name);
  REQUIRE(!ask(), NOT_FOUND);
  int static_bytes = strtol(answer, &answer, 10);
  struct function *f = NEW(struct function, module->text, strdup(name), static_bytes);
  f->max_dynamic_bytes = (48 << 10) - f->static_bytes;
  for (int i = 0; i < 3; i++) f->block[i] = strtol(answer, &answer, 10);
  while ((f->sizes[f->count] = strtol(answer, &answer, 10)))
    REQUIRE(++f->count < MAX_PARAMETERS, INVALID_VALUE);
  *function = (void *)f;
  return CUDA_SUCCESS;
}

#ifndef OLD_DRIVER
CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
  struct function *f = (void *)function;
  REQUIRE(index < f->count, INVALID_VALUE);
  *offset = 0;
  *size = f->sizes[index];
  return CUDA_SUCCESS;
}
#endif

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function) {
  ENTER;
  REQUIRE(which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, INVALID_VALUE);
  *value = ((struct function *)function)->static_bytes;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  ENTER;
  struct function *f = (void *)function;
  REQUIRE(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, INVALID_VALUE);
  REQUIRE(value >= 0 && f->static_bytes + value <= devices[device].shared_kib << 10, INVALID_VALUE);
  f->max_dynamic_bytes = value;
  return CUDA_SUCCESS;
}
