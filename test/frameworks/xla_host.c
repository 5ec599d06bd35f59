// Plays XLA on a GPU. It is built against jaxlib's own header, which so checks the handler's layouts.

#include <stdlib.h>
#include <string.h>

#include "xla/ffi/api/c_api.h"

#define MOST 16

static void *stream;
static int ordinal;

static XLA_FFI_Error *create_error(XLA_FFI_Error_Create_Args *args) {
  return (XLA_FFI_Error *)strdup(args->message);
}

static XLA_FFI_Error *get_stream(XLA_FFI_Stream_Get_Args *args) {
  args->stream = stream;
  return NULL;
}

static XLA_FFI_Error *get_ordinal(XLA_FFI_DeviceOrdinal_Get_Args *args) {
  args->device_ordinal = ordinal;
  return NULL;
}

// Each buffer is an address and a length. The operands come first. Returns the error, if any.
const char *call(XLA_FFI_Handler *handler, int executes, void *given_stream, int device,
                 const char *program, size_t bytes, int64_t (*pairs)[2], int operands, int results) {
  XLA_FFI_Api api = {.XLA_FFI_Error_Create = create_error,
                     .XLA_FFI_Stream_Get = get_stream,
                     .XLA_FFI_DeviceOrdinal_Get = get_ordinal};
  XLA_FFI_Buffer buffers[MOST];
  void *items[MOST];
  if (operands + results > MOST) return "too many buffers";
  for (int i = 0; i < operands + results; i++) {
    buffers[i] = (XLA_FFI_Buffer){.data = (void *)pairs[i][0], .rank = 1, .dims = &pairs[i][1]};
    items[i] = &buffers[i];
  }
  XLA_FFI_ByteSpan name = {"program", strlen("program")}, text = {program, bytes}, *names = &name;
  XLA_FFI_AttrType type = XLA_FFI_AttrType_STRING;
  void *values = &text;
  XLA_FFI_CallFrame frame = {
      .api = &api,
      .stage = executes ? XLA_FFI_ExecutionStage_EXECUTE : XLA_FFI_ExecutionStage_INITIALIZE,
      .args = {.size = operands, .args = items},
      .rets = {.size = results, .rets = items + operands},
      .attrs = {.size = 1, .types = &type, .names = &names, .attrs = &values}};
  stream = given_stream;
  ordinal = device;
  return (const char *)handler(&frame);
}
