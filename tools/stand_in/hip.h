// The few declarations of HIP that its stand-in needs, so that the tests need no ROCm. To build
// against AMD's own header instead, give build.py `-DAMD_HEADER -I/opt/rocm/include`.

#ifdef AMD_HEADER
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#else
typedef int hipError_t, hipDevice_t, hipPointer_attribute, hipFunction_attribute;
typedef int hipStreamCaptureMode, hipStreamCaptureStatus;
typedef void *hipDeviceptr_t, *hipStream_t, *hipEvent_t, *hipModule_t, *hipFunction_t;

enum {
  hipErrorInvalidValue = 1, hipErrorOutOfMemory = 2, hipErrorInvalidConfiguration = 9,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice = 101, hipErrorInvalidImage = 200, hipErrorNoBinaryForGpu = 209,
  hipErrorInvalidHandle = 400, hipErrorNotFound = 500, hipErrorNotReady = 600,
  hipErrorLaunchFailure = 719, hipErrorStreamCaptureUnsupported = 900,
  hipErrorStreamCaptureInvalidated = 901, hipErrorCapturedEvent = 907,
};
enum {
  hipStreamNonBlocking = 1, hipStreamCaptureModeRelaxed = 2, hipStreamCaptureStatusNone = 0,
  HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1, HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
};

typedef struct {
  char before[296];
  size_t sharedMemPerBlock;
  char between[856], gcnArchName[256], after[56];
} hipDeviceProp_tR0600;
#endif
