// Runs the kernels of a twin, which test/execution/twin.py makes. Each thread is a wave of its own,
// and all run at once. The blocks have one shared memory between them.

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

struct block { unsigned id[3], alive, waiting, round; };
struct wave { pthread_t thread; unsigned id[3]; struct block *block; };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t released = PTHREAD_COND_INITIALIZER;
static void (*kernel)(uint64_t *);
static uint64_t *arguments;
static char *hidden;
static __thread struct wave *self;

#define AXIS(name, axis) \
  unsigned amdgcn_workitem_id_##name(void) { return self->id[axis]; } \
  unsigned amdgcn_workgroup_id_##name(void) { return self->block->id[axis]; }
AXIS(x, 0) AXIS(y, 1) AXIS(z, 2)

char *amdgcn_implicitarg_ptr(void) { return hidden; }

void amdgcn_wave_barrier(void) {}

// As on the hardware, a barrier does not wait for a wave that has ended.
static void arrive(int is_ending) {
  struct block *block = self->block;
  pthread_mutex_lock(&mutex);
  unsigned round = block->round;
  if (is_ending) block->alive--;
  else block->waiting++;
  if (block->waiting == block->alive)
    block->waiting = 0, block->round++, pthread_cond_broadcast(&released);
  while (!is_ending && block->round == round) pthread_cond_wait(&released, &mutex);
  pthread_mutex_unlock(&mutex);
}

void amdgcn_s_barrier(void) { arrive(0); }

void amdgcn_s_endpgm(void) { arrive(1), pthread_exit(NULL); }

// HIP aborts the process before it has printed anything.
void amdgcn_trap(void) { abort(); }

static void *run_wave(void *wave) {
  self = wave;
  kernel(arguments);
  arrive(1);
  return NULL;
}

#define POSITION(i, shape) {i % shape[0], i / shape[0] % shape[1], i / shape[0] / shape[1]}

void run_grid(void *entry, uint64_t *values, char *implicit, unsigned *grid, unsigned *shape) {
  kernel = entry, arguments = values, hidden = implicit;
  unsigned count = grid[0] * grid[1] * grid[2], size = shape[0] * shape[1] * shape[2];
  struct block blocks[count];
  struct wave waves[count * size];
  for (unsigned i = 0; i < count; i++) blocks[i] = (struct block){POSITION(i, grid), size};
  for (unsigned i = 0; i < count * size; i++) {
    waves[i] = (struct wave){0, POSITION(i % size, shape), &blocks[i / size]};
    if (pthread_create(&waves[i].thread, NULL, run_wave, &waves[i])) abort();
  }
  for (unsigned i = 0; i < count * size; i++) pthread_join(waves[i].thread, NULL);
}
