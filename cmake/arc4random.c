// This is all that Debian's LLVM takes from glibc 2.36. With a copy of their own, a static program
// and the wheel also load on glibc 2.35, as in Ubuntu 22.04.
#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

__attribute__((visibility("hidden"))) uint32_t arc4random(void) {
  uint32_t bits;
  if (getentropy(&bits, sizeof bits) != 0)
    abort(); // As glibc's does: the function has no way to fail.
  return bits;
}
