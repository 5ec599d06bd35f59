// What both stand-in drivers are made of: memory, streams, events and captures. The statuses are
// those that CUDA and HIP have in common.
//
// Work on a stream is put off until something waits for it, so a missing wait gives stale data.
// A call that a capture forbids fails, and ruins the capture.

#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_INITIALIZED = 3, NO_DEVICE = 100, INVALID_DEVICE = 101,
  INVALID_IMAGE = 200, INVALID_CONTEXT = 201, INVALID_HANDLE = 400, NOT_FOUND = 500,
  NOT_READY = 600, LAUNCH_FAILED = 719, CAPTURE_UNSUPPORTED = 900, CAPTURE_INVALIDATED = 901,
  CAPTURED_EVENT = 907,
};
enum { NOT_CAPTURING, CAPTURING, RUINED };
enum { MODE_GLOBAL, MODE_THREAD_LOCAL, MODE_RELAXED };

#define REQUIRE(condition, error) if (!(condition)) return error
#define TRY(call) do { int status_ = (call); if (status_) return status_; } while (0)
#define COUNT(array) (int)(sizeof array / sizeof *array)
#define NEW(type, ...) memcpy(malloc(sizeof(type)), &(type){__VA_ARGS__}, sizeof(type))

// Holds the one lock until the function returns.
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static void unlock(int *unused) { pthread_mutex_unlock(&mutex); }
#define LOCK __attribute__((cleanup(unlock), unused)) int lock_ = pthread_mutex_lock(&mutex)

// Memory. It is a file that device.py maps too, and an address is BASE plus an offset into it.

#define BASE 0x7ea500000000ul
#define MEMORY_BYTES (1ul << 30)
// A pointer may lie this far before its allocation, as a memref's with a fixed offset does.
#define LEAD 256

static struct allocation { uint64_t start; size_t size; int device; } allocations[1 << 18];
static int allocated, memory_file;
static char *memory;
static uint64_t top = 1 << 20;

// For each device, the status of a failed kernel, and how many things wait to be given back.
static int faults[4], resources[4];

static void map_memory(void) {
  if (memory) return;
  memory_file = memfd_create("device", 0);
  if (ftruncate(memory_file, MEMORY_BYTES)) abort();
  memory = mmap(0, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file, 0);
}

// STAND_IN_NO_DEVICE hides the GPUs of the driver that it names, or with `all` those of both.
static int initialize(const char *driver, unsigned flags) {
  const char *hidden = getenv("STAND_IN_NO_DEVICE");
  REQUIRE(flags == 0, INVALID_VALUE);
  REQUIRE(!hidden || (strcmp(hidden, driver) && strcmp(hidden, "all")), NO_DEVICE);
  map_memory();
  return 0;
}

static char *host(uint64_t address) { return memory + (address - BASE); }

static uint64_t reserve(int device, size_t size) {
  if (top > MEMORY_BYTES || size > MEMORY_BYTES - top || allocated == COUNT(allocations)) return 0;
  allocations[allocated] = (struct allocation){BASE + top, size, device};
  top += ((size + 255) & ~255ul) + 2 * LEAD;
  return allocations[allocated++].start;
}

static struct allocation *allocation_at(uint64_t address) {
  for (int i = allocated; i--;)
    if (address >= allocations[i].start)
      return address - allocations[i].start < allocations[i].size ? &allocations[i] : NULL;
  return NULL;
}

// The bytes from this address to the end of its allocation, which must be on this device.
static size_t room_at(int device, uint64_t address) {
  struct allocation *found = allocation_at(address);
  return found && found->device == device ? found->start + found->size - address : 0;
}

// Streams.

struct work {
  enum { LAUNCH, COPY, MARK, WAIT } kind;
  struct stream *stream;
  struct work *next, *awaited;
  char *request, *to;
  const char *from;
  size_t bytes;
  int is_done, is_captured;
  float time;
};

static struct stream {
  int device, is_destroyed, capture;
  struct work *queue, *graph;
} streams[4096] = {{0}, {1}, {2}, {3}};  // Each device's default stream comes first.
static int stream_count = 4;

struct event { int device; struct work *mark; };

// The simulated time, in which a launch takes a millisecond.
static float now;
static __thread int capture_mode;

// Runs a launch, and returns its fault.
static int execute(const char *request);

// The handles 0, 1 and 2 are the default stream, in its plain, legacy and per-thread spellings.
static struct stream *stream_of(int device, void *handle) {
  if ((uintptr_t)handle <= 2) return &streams[device];
  for (struct stream *stream = streams; stream < streams + stream_count; stream++)
    if (stream == handle && stream->device == device && !stream->is_destroyed) return stream;
  return NULL;
}
#define STREAM(handle) \
  struct stream *stream = stream_of(device, handle); REQUIRE(stream, INVALID_HANDLE)

static struct work *enqueue(struct stream *stream, struct work work) {
  struct work **end = stream->capture ? &stream->graph : &stream->queue;
  while (*end) end = &(*end)->next;
  work.stream = stream, work.next = NULL, work.is_captured = stream->capture;
  return *end = memcpy(malloc(sizeof work), &work, sizeof work);
}

// Does a stream's work up to `last`, or all of it.
static void drain(struct stream *stream, struct work *last) {
  while (stream->queue && !(last && last->is_done)) {
    struct work *work = stream->queue;
    int *fault = &faults[stream->device];
    stream->queue = work->next;
    if (work->kind == WAIT) drain(work->awaited->stream, work->awaited);
    if (work->kind == COPY) memcpy(work->to, work->from, work->bytes);
    if (work->kind == LAUNCH && !*fault) *fault = execute(work->request), now++;
    work->is_done = 1, work->time = now;
  }
}

// The newest stream goes first, which is the order least likely to hide a missing wait.
static int drain_device(int device) {
  for (int i = stream_count; i--;)
    if (streams[i].device == device) drain(&streams[i], NULL);
  return faults[device];
}

static int ruin_captures(void) {
  int status = 0;
  for (int i = 0; i < stream_count; i++)
    if (streams[i].capture) streams[i].capture = RUINED, status = CAPTURE_UNSUPPORTED;
  return status;
}

// For the calls that cuda.h calls potentially unsafe.
static int needs_relaxed_mode(void) { return capture_mode == MODE_RELAXED ? 0 : ruin_captures(); }

// The calls, each for the current device.

static int exchange_capture_mode(int *mode) {
  int before = capture_mode;
  REQUIRE(*mode >= MODE_GLOBAL && *mode <= MODE_RELAXED, INVALID_VALUE);
  capture_mode = *mode, *mode = before;
  return 0;
}

static int synchronize(int device) {
  TRY(ruin_captures());
  return drain_device(device);
}

static int allocate(int device, uint64_t *address, size_t size) {
  TRY(needs_relaxed_mode());
  REQUIRE(size, INVALID_VALUE);
  REQUIRE(*address = reserve(device, size), OUT_OF_MEMORY);
  resources[device]++;
  return 0;
}

static int release(int device, uint64_t address) {
  TRY(needs_relaxed_mode());
  REQUIRE(room_at(device, address) && allocation_at(address)->start == address, INVALID_VALUE);
  drain_device(device);
  allocation_at(address)->size = 0;
  resources[device]--;
  return 0;
}

// As from pageable memory, the bytes are only staged when this returns.
static int write_memory(int device, uint64_t to, const void *from, size_t size) {
  TRY(ruin_captures());
  REQUIRE(size <= room_at(device, to), INVALID_VALUE);
  char *staged = memcpy(malloc(size), from, size);
  enqueue(&streams[device], (struct work){COPY, .to = host(to), .from = staged, .bytes = size});
  return 0;
}

static int read_memory(int device, void *to, uint64_t from, size_t size) {
  TRY(ruin_captures());
  REQUIRE(size <= room_at(device, from), INVALID_VALUE);
  drain(&streams[device], NULL);
  memcpy(to, host(from), size);
  return faults[device];
}

// The host's bytes are used only when the stream gets there.
__attribute__((unused))
static int copy_later(int device, uint64_t address, char *bytes, size_t size, void *handle,
                      int up) {
  STREAM(handle);
  REQUIRE(size <= room_at(device, address), INVALID_VALUE);
  char *to = up ? host(address) : bytes, *from = up ? bytes : host(address);
  enqueue(stream, (struct work){COPY, .to = to, .from = from, .bytes = size});
  return 0;
}

static int copy_memory(int device, uint64_t to, uint64_t from, size_t size, void *handle) {
  STREAM(handle);
  REQUIRE(size <= room_at(device, to) && size <= room_at(device, from), INVALID_VALUE);
  enqueue(stream, (struct work){COPY, .to = host(to), .from = host(from), .bytes = size});
  return 0;
}

static int device_of_address(int *device, uint64_t address) {
  REQUIRE(allocation_at(address), INVALID_VALUE);
  *device = allocation_at(address)->device;
  return 0;
}

static struct stream *new_stream(int device) {
  if (stream_count == COUNT(streams)) abort();
  streams[stream_count].device = device;
  return &streams[stream_count++];
}

// Only non-blocking streams are modelled.
static int create_stream(int device, void *handle, int is_non_blocking) {
  REQUIRE(is_non_blocking, INVALID_VALUE);
  struct stream *stream = new_stream(device);
  memcpy(handle, &stream, sizeof stream);
  resources[device]++;
  return 0;
}

static int destroy_stream(int device, void *handle) {
  STREAM(handle);
  REQUIRE(stream == handle, INVALID_HANDLE);
  stream->is_destroyed = 1;
  resources[device]--;
  return 0;
}

static int synchronize_stream(int device, void *handle) {
  STREAM(handle);
  if (stream->capture) return stream->capture = RUINED, CAPTURE_UNSUPPORTED;
  drain(stream, NULL);
  return faults[device];
}

static int wait_for_event(int device, void *handle, void *event, unsigned flags) {
  STREAM(handle);
  struct work *mark = ((struct event *)event)->mark;
  REQUIRE(!flags && mark, INVALID_VALUE);
  REQUIRE(!mark->is_captured, CAPTURED_EVENT);
  enqueue(stream, (struct work){WAIT, .awaited = mark});
  return 0;
}

static int capture_status(int device, void *handle, int *status) {
  STREAM(handle);
  *status = stream->capture;
  return 0;
}

static int create_event(int device, void *handle, unsigned flags) {
  REQUIRE(!flags, INVALID_VALUE);
  struct event *event = NEW(struct event, device);
  memcpy(handle, &event, sizeof event);
  resources[device]++;
  return 0;
}

#define EVENT(name, handle) \
  struct event *name = (void *)handle; REQUIRE(name->device == device, INVALID_HANDLE)
#define RECORDED(event) \
  TRY(needs_relaxed_mode()); \
  REQUIRE(event->mark, INVALID_HANDLE); \
  REQUIRE(!event->mark->is_captured, CAPTURED_EVENT)

static int destroy_event(int device, void *handle) {
  EVENT(event, handle);
  event->device = -1;
  resources[device]--;
  return 0;
}

static int record_event(int device, void *event_handle, void *handle) {
  EVENT(event, event_handle);
  STREAM(handle);
  event->mark = enqueue(stream, (struct work){MARK});
  return 0;
}

static int query_event(int device, void *handle) {
  EVENT(event, handle);
  RECORDED(event);
  return event->mark->is_done ? 0 : NOT_READY;
}

static int synchronize_event(int device, void *handle) {
  EVENT(event, handle);
  RECORDED(event);
  drain(event->mark->stream, event->mark);
  return faults[device];
}

static int time_between(int device, float *milliseconds, void *first, void *second) {
  TRY(query_event(device, first));
  TRY(query_event(device, second));
  *milliseconds = ((struct event *)second)->mark->time - ((struct event *)first)->mark->time;
  return 0;
}

// Launches.

#define MAX_PARAMETERS 64

struct function {
  uint64_t code;
  char *name;
  int static_bytes, max_dynamic_bytes, count, sizes[MAX_PARAMETERS];
  // On CUDA, the only block that the driver takes, or zeros. On HIP, the most threads.
  unsigned block[3], max_threads;
};

// The driver's own rules.
static int check_shape(struct function *f, const unsigned *grid, const unsigned *block);

// A line for each launch: the name, device, stream, grid, block, shared bytes and arguments.
static char *launches[1 << 16];
static int launch_count;

static int launch(int device, struct function *f, const unsigned shape[6], unsigned shared,
                  void *handle, void **values, void **extra) {
  STREAM(handle);
  REQUIRE(stream->capture != RUINED, CAPTURE_INVALIDATED);
  REQUIRE(room_at(device, f->code), INVALID_HANDLE);
  REQUIRE(!extra && (values || !f->count) && shared <= f->max_dynamic_bytes, INVALID_VALUE);
  for (int i = 0; i < 6; i++) REQUIRE(shape[i], INVALID_VALUE);
  REQUIRE((double)shape[3] * shape[4] * shape[5] <= 1024, INVALID_VALUE);
  REQUIRE(shape[0] <= INT32_MAX && shape[1] <= 65535 && shape[2] <= 65535, INVALID_VALUE);
  TRY(check_shape(f, shape, shape + 3));

  char *line, *request, geometry[96];
  size_t line_size, request_size;
  FILE *log = open_memstream(&line, &line_size), *ask = open_memstream(&request, &request_size);
  sprintf(geometry, "%u,%u,%u %u,%u,%u %u", shape[0], shape[1], shape[2], shape[3], shape[4],
          shape[5], shared);
  fprintf(log, "%s %d %lu %s", f->name, device, (uintptr_t)handle, geometry);
  fprintf(ask, "launch %lu %s %s", f->code - BASE, f->name, geometry);
  for (int i = 0; i < f->count; i++) {
    uint64_t bits = 0;
    memcpy(&bits, values[i], f->sizes[i]);
    // An allocation starts at a multiple of LEAD.
    uint64_t inside = allocation_at(bits) ? bits : (bits + LEAD - 1) / LEAD * LEAD;
    struct allocation *found = room_at(device, inside) ? allocation_at(inside) : NULL;
    fprintf(log, " %lu", bits);
    if (found) fprintf(ask, " %lu,8,%lu,%zu", bits - BASE, found->start - BASE, found->size);
    else fprintf(ask, " %lu,%d,0,0", bits, f->sizes[i]);
  }
  fclose(log), fclose(ask);
  char **slot = &launches[launch_count++ % COUNT(launches)];
  free(*slot);
  *slot = line;
  enqueue(stream, (struct work){LAUNCH, .request = request});
  return 0;
}

// What a test uses to play another library in the process. control.py describes each function.

uint64_t stand_in_allocate(int device, size_t size) {
  LOCK;
  map_memory();
  return reserve(device, size ? size : 1);
}

char *stand_in_host(uint64_t address) { return host(address); }

struct stream *stand_in_stream(int device) {
  LOCK;
  return new_stream(device);
}

int stand_in_finish(int device, void *handle) {
  LOCK;
  return synchronize_stream(device, handle);
}

void stand_in_begin_capture(struct stream *stream) {
  LOCK;
  stream->capture = CAPTURING, stream->graph = NULL;
}

int stand_in_end_capture(struct stream *stream) {
  LOCK;
  int nodes = 0, was_ruined = stream->capture == RUINED;
  stream->capture = NOT_CAPTURING;
  for (struct work *work = stream->graph; work; work = work->next) nodes++;
  return was_ruined ? -1 : nodes;
}

void stand_in_replay(struct stream *stream) {
  LOCK;
  for (struct work *work = stream->graph; work; work = work->next) enqueue(stream, *work);
}

int stand_in_launch_count(void) { return launch_count; }

const char *stand_in_launch(int number) { return launches[number % COUNT(launches)]; }

int stand_in_resources(int device) { return resources[device]; }

int stand_in_capture_mode(void) { return capture_mode; }
