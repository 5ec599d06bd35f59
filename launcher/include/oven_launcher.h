/* Written by `oven build`. What every library of kernels shares; link with -loven_launcher.
 *
 * Any thread may call any function. A structure that starts with `size` may gain fields at its
 * end, and no field, constant or function ever changes its meaning. */

#ifndef OVEN_LAUNCHER_H
#define OVEN_LAUNCHER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

typedef int32_t oven_status;
enum {
  OVEN_OK = 0,
  OVEN_ERROR_ARGUMENT = 1,  /* The call does not fit the kernel, the device or the memory. */
  OVEN_ERROR_NO_DEVICE = 2, /* The device or its driver is missing. */
  OVEN_ERROR_NO_CODE = 3,   /* The library has no code that the device can run. */
  OVEN_ERROR_VERSION = 4,   /* The table or the configuration needs a later launcher. */
  OVEN_ERROR_KERNEL = 5,    /* On the CPU, an assertion failed or barriers diverged. */
  OVEN_ERROR_SYSTEM = 6,    /* The driver or the system refused, or a GPU kernel has faulted. */
  OVEN_ERROR_INTERNAL = 7   /* A bug in the launcher. */
};

/* Why this thread's latest failed call failed. The text lasts until its next one. Never NULL. */
const char *oven_message(void);

/* ---- Devices and their memory ---- */

enum { OVEN_CPU = 1, OVEN_CUDA = 2, OVEN_HIP = 3 };

/* A device is opened when it is first used, and stays open. */
typedef struct oven_device {
  uint32_t kind;
  uint32_t index;
} oven_device;

/* Sets `*memory` to memory on the device, whose contents are unspecified. */
oven_status oven_allocate(oven_device device, size_t bytes, void **memory);

/* Waits for the device, and frees what `oven_allocate` gave. NULL is ignored. */
oven_status oven_free(oven_device device, void *memory);

/* Each waits for the device, then fills or reads the whole of what `oven_allocate` gave. */
oven_status oven_upload(oven_device device, void *memory, const void *host, size_t bytes);
oven_status oven_download(oven_device device, void *host, const void *memory, size_t bytes);

/* Waits for every launch on the device, and reports a fault in any of them. */
oven_status oven_wait(oven_device device);

/* ---- The table ---- */

/* The bits of the floats that C lacks. */
typedef uint16_t oven_f16, oven_bf16;
typedef uint8_t oven_f8e4m3, oven_f8e5m2;

enum {
  OVEN_BOOL = 1,
  OVEN_I8 = 2,
  OVEN_I16 = 3,
  OVEN_I32 = 4,
  OVEN_I64 = 5,
  OVEN_U8 = 6,
  OVEN_U16 = 7,
  OVEN_U32 = 8,
  OVEN_U64 = 9,
  OVEN_F16 = 10,
  OVEN_BF16 = 11,
  OVEN_F32 = 12,
  OVEN_F64 = 13,
  OVEN_F8E4M3 = 14,
  OVEN_F8E5M2 = 15
};

/* A memref is a pointer to its first element, with OVEN_PARAMETER_MEMREF. An OVEN_I64 follows for
 * each size, and then each stride, that its type leaves open. A stride counts elements. */
enum { OVEN_PARAMETER_POINTER = 1, OVEN_PARAMETER_WRITTEN = 2, OVEN_PARAMETER_MEMREF = 4 };

/* A length of the shape that the kernel is launched over. These are its last parameters. */
enum { OVEN_PARAMETER_SHAPE = 8 };

typedef struct oven_parameter {
  uint32_t size;
  uint32_t type;         /* OVEN_F32 and so on; of a pointer, its elements'. */
  uint32_t flags;        /* OVEN_PARAMETER_... */
  uint32_t bytes;        /* How much of an oven_argument it takes. */
  const char *name;      /* All text is UTF-8. */
  const char *type_name; /* Such as "i32", "ptr[f32]" or "memref<4x?xf32>". */
} oven_parameter;

typedef struct oven_code {
  uint32_t size;
  uint32_t device_kind;
  const char *target; /* Such as "sm_90", "gfx942" or "cpu-avx2". */
  const char *symbol; /* The kernel's name in the image. */
  const void *image;  /* PTX, an AMD code object or a shared library; a zero byte follows it. */
  uint64_t image_bytes;
  uint64_t static_shared_bytes;
  uint64_t extra_shared_bytes; /* What a loader of your own must add to a launch's shared bytes. */
} oven_code;

/* The kernel uses the shared memory that `shared_bytes` sizes. */
enum { OVEN_KERNEL_LAUNCH_SHARED = 1 };

/* The kernel has one thread for each element of a shape. A launch ignores `grid`, and chooses the
 * block if block[0] is 0. */
enum { OVEN_KERNEL_OVER = 2 };

typedef struct oven_kernel {
  uint32_t size;
  uint32_t version;        /* Its table's. */
  const char *name;        /* The kernel's, or the instance's. */
  const char *source_name; /* The kernel's. */
  const char *launcher;    /* The symbol of its typed launcher. */
  uint32_t flags;          /* OVEN_KERNEL_... */
  uint32_t block[3];       /* Zeros if it takes any shape. */
  uint32_t parameter_count;
  uint32_t code_count;
  const oven_parameter *const *parameters;
  const oven_code *const *codes;
} oven_kernel;

enum { OVEN_TABLE_VERSION = 1 };

typedef struct oven_table {
  uint32_t size;
  uint32_t version;
  const char *name;
  const char *compiler; /* Such as "oven 0.1.0". */
  const oven_kernel *const *kernels;
  uint64_t kernel_count;
} oven_table;

/* The kernel with this `name`, or else NULL and a message. */
const oven_kernel *oven_find(const oven_table *table, const char *name);

/* ---- Launching ---- */

typedef struct oven_config {
  uint32_t size; /* sizeof(oven_config) */
  oven_device device;
  uint32_t grid[3];
  uint32_t block[3];     /* If block[0] is 0, the shape that the kernel fixes. */
  uint32_t shared_bytes; /* The size of ol.smem() without a shape. */
  void *stream;          /* A CUstream or hipStream_t of the device, or NULL for the default. */
} oven_config;

/* A launch along x, on the default stream. Set other fields afterwards. */
static inline oven_config oven_configure(oven_device device, uint32_t blocks, uint32_t threads) {
  oven_config config = {sizeof(oven_config), device, {blocks, 1, 1}, {threads, 1, 1}, 0, NULL};
  return config;
}

/* Eight bytes, of which only the parameter's are read. A narrow float goes in `u16` or `u8`. */
typedef union oven_argument {
  uint64_t u64;
  uint32_t u32;
  uint16_t u16;
  uint8_t u8;
  int64_t i64;
  int32_t i32;
  int16_t i16;
  int8_t i8;
  bool boolean;
  double f64;
  float f32;
  const void *pointer;
} oven_argument;

/* Launches any kernel. On a GPU it may return before the kernel ends. A pointer may be to any
 * memory that the device can reach, but only of oven_allocate's is the size known. On the CPU, a
 * kernel that would leave that ends with OVEN_ERROR_KERNEL. */
oven_status oven_launch(const oven_kernel *kernel, const oven_config *config,
                        const oven_argument *arguments, size_t count);

#ifdef __cplusplus
}
#endif

#endif
