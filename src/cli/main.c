#include "cli.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

// Each stage of the compiler frees its memory. Given back to the system, it would be faulted in again by the
// next.
static void keep_the_heap(void) {
#ifdef __GLIBC__
  enum { MEGABYTE = 1 << 20 };
  mallopt(M_TOP_PAD, 4 * MEGABYTE);
  mallopt(M_MMAP_THRESHOLD, MEGABYTE / 4); // a larger block is not faulted in just to be zeroed
  mallopt(M_TRIM_THRESHOLD, 32 * MEGABYTE);
  mallopt(M_MXFAST, 0); // its lists would only be merged again for each large block
#endif
}

int main(int argc, char **argv) {
  keep_the_heap();
  return cli_main(cli_commands, argc, argv);
}
