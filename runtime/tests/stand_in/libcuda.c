// A stand-in for the CUDA driver, which enforces the rules that cuda.h states and hands all that
// concerns PTX to device.py. Its signatures, symbols and constants come from NVIDIA's own header,
// so a mistake in the runtime's copy of them shows. One thread may use it at a time.

#define _GNU_SOURCE
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

// Device memory is a file that device.py maps too, and an address is an offset into it.
#define MEMORY_BYTES (1ul << 30)
#define MAX_ALLOCATIONS 65536
#define MAX_PARAMETERS 64
#define REQUIRE(condition, error) if (!(condition)) return CUDA_ERROR_##error
#define NEEDS_CONTEXT REQUIRE(depth, INVALID_CONTEXT); if (CURRENT->fault) return CURRENT->fault
#define CURRENT stack[depth - 1]

static struct CUctx_st {
  int chip, shared_kib, retained, resources;
  CUresult fault;
} devices[] = {{90, 227}, {75, 64}, {86, 99}, {70, 96}};

struct CUmod_st { CUdeviceptr text; };
struct CUfunc_st {
  CUdeviceptr text;
  char *name;
  int static_bytes, max_dynamic_bytes, count, sizes[MAX_PARAMETERS];
};

static struct { CUdeviceptr start; size_t size; } allocations[MAX_ALLOCATIONS];
static int allocated, memory_file;
static char *memory, *answer;
static CUdeviceptr top = 1 << 20;
static FILE *requests, *answers;
static __thread CUcontext stack[8];
static __thread int depth;

static CUdeviceptr allocate(size_t size) {
  if (size > MEMORY_BYTES - top || allocated == MAX_ALLOCATIONS) return 0;
  allocations[allocated].start = top;
  allocations[allocated].size = size;
  top += (size + 255) & ~255ul;
  return allocations[allocated++].start;
}

static size_t size_at(CUdeviceptr address) {
  for (int i = 0; i < allocated; i++)
    if (allocations[i].start == address) return allocations[i].size;
  return 0;
}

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
  static char line[4096];
  fputc('\n', requests);
  fflush(requests);
  if (!fgets(line, sizeof line, answers)) abort();
  return strtol(line, &answer, 10);
}

CUresult cuInit(unsigned flags) {
  REQUIRE(flags == 0, INVALID_VALUE);
  REQUIRE(!getenv("STAND_IN_NO_DEVICE"), NO_DEVICE);
  if (memory) return CUDA_SUCCESS;
  memory_file = memfd_create("device", 0);
  if (ftruncate(memory_file, MEMORY_BYTES)) abort();
  memory = mmap(0, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file, 0);
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
#define NAME(suffix) case CUDA_ERROR_##suffix: *name = "CUDA_ERROR_" #suffix; return CUDA_SUCCESS
  switch (error) {
    NAME(INVALID_VALUE); NAME(OUT_OF_MEMORY); NAME(NOT_INITIALIZED); NAME(NO_DEVICE);
    NAME(INVALID_DEVICE); NAME(INVALID_CONTEXT); NAME(INVALID_PTX); NAME(NOT_FOUND);
    NAME(ILLEGAL_ADDRESS); NAME(LAUNCH_FAILED);
    default: *name = NULL; return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuGetErrorString(CUresult error, const char **text) {
  CUresult status = cuGetErrorName(error, text);
  if (!status) *text = "from the stand-in";
  return status;
}

CUresult cuDeviceGet(CUdevice *device, int index) {
  REQUIRE(memory, NOT_INITIALIZED);
  REQUIRE(index >= 0 && index < sizeof devices / sizeof *devices, INVALID_DEVICE);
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
  (*context = &devices[device])->retained++;
  return CUDA_SUCCESS;
}

// A leak aborts, since the runtime has nobody to report this call's failure to.
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  CUcontext context = &devices[device];
  if (--context->retained > 0) return CUDA_SUCCESS;
  if (context->retained < 0 || depth || (context->resources && !context->fault)) abort();
  context->resources = context->fault = 0;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  REQUIRE(context->retained && depth < 8, INVALID_CONTEXT);
  stack[depth++] = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  REQUIRE(depth, INVALID_CONTEXT);
  *context = stack[--depth];
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
  NEEDS_CONTEXT;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  NEEDS_CONTEXT;
  REQUIRE(size, INVALID_VALUE);
  REQUIRE(*address = allocate(size), OUT_OF_MEMORY);
  CURRENT->resources++;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  NEEDS_CONTEXT;
  REQUIRE(size_at(address), INVALID_VALUE);
  for (int i = 0; i < allocated; i++)
    if (allocations[i].start == address) allocations[i].size = 0;
  CURRENT->resources--;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
  NEEDS_CONTEXT;
  REQUIRE(size <= size_at(to), INVALID_VALUE);
  memcpy(memory + to, from, size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) {
  NEEDS_CONTEXT;
  REQUIRE(size <= size_at(from), INVALID_VALUE);
  memcpy(to, memory + from, size);
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  NEEDS_CONTEXT;
  char *log = NULL;
  size_t log_size = 0;
  for (unsigned i = 0; i < count; i++) {
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER) log = values[i];
    else if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) log_size = (size_t)values[i];
    else return CUDA_ERROR_INVALID_VALUE;
  }
  CUdeviceptr text = allocate(strlen(image) + 1);
  REQUIRE(text, OUT_OF_MEMORY);
  strcpy(memory + text, image);
  fprintf(request(), "load %llu %d", text, CURRENT->chip);
  CUresult status = ask();
  snprintf(log, log_size, "%s", answer);
  if (status) return status;
  (*module = malloc(sizeof **module))->text = text;
  CURRENT->resources++;
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  NEEDS_CONTEXT;
  REQUIRE(size_at(module->text), INVALID_VALUE);
  return cuMemFree(module->text);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  NEEDS_CONTEXT;
  fprintf(request(), "function %llu %s", module->text, name);
  REQUIRE(!ask(), NOT_FOUND);
  CUfunction f = *function = malloc(sizeof *f);
  *f = (struct CUfunc_st){module->text, strdup(name), strtol(answer, &answer, 10)};
  f->max_dynamic_bytes = (48 << 10) - f->static_bytes;
  while ((f->sizes[f->count] = strtol(answer, &answer, 10)))
    REQUIRE(++f->count < MAX_PARAMETERS, INVALID_VALUE);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name) {
  NEEDS_CONTEXT;
  fprintf(request(), "constant %llu %s", module->text, name);
  REQUIRE(!ask(), NOT_FOUND);
  *address = allocate(*size = sizeof(int));
  *(int *)(memory + *address) = atoi(answer);
  return CUDA_SUCCESS;
}

#ifndef OLD_DRIVER
CUresult cuFuncGetParamInfo(CUfunction f, size_t index, size_t *offset, size_t *size) {
  REQUIRE(index < f->count, INVALID_VALUE);
  *offset = 0;
  *size = f->sizes[index];
  return CUDA_SUCCESS;
}
#endif

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction f) {
  NEEDS_CONTEXT;
  REQUIRE(which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, INVALID_VALUE);
  *value = f->static_bytes;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction f, CUfunction_attribute which, int value) {
  NEEDS_CONTEXT;
  REQUIRE(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, INVALID_VALUE);
  REQUIRE(value >= 0 && f->static_bytes + value <= CURRENT->shared_kib << 10, INVALID_VALUE);
  f->max_dynamic_bytes = value;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream, void **values,
                        void **extra) {
  NEEDS_CONTEXT;
  REQUIRE(size_at(f->text) && !stream && !extra && shared <= f->max_dynamic_bytes, INVALID_VALUE);
  REQUIRE(gx && gy && gz && bx && by && bz && bx * by * bz <= 1024, INVALID_VALUE);
  fprintf(request(), "launch %llu %s %u,%u,%u %u,%u,%u %u", f->text, f->name, gx, gy, gz, bx, by,
          bz, shared);
  for (int i = 0; i < f->count; i++) {
    CUdeviceptr bits = 0;
    memcpy(&bits, values[i], f->sizes[i]);
    fprintf(request(), " %llu,%d,%zu", bits, f->sizes[i], f->sizes[i] == 8 ? size_at(bits) : 0);
  }
  // As on a GPU, the launch succeeds, and its fault fails every later call.
  CURRENT->fault = ask();
  return CUDA_SUCCESS;
}
