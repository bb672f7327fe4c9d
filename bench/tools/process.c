// bench-process COMMAND...: runs a command, and adds a line to standard error with its seconds and its peak
// memory in bytes. A child counts its parent's memory as its own, so the parent must be this small.
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv) {
  struct timespec start;
  struct timespec end;
  struct rusage usage;
  pid_t child = 0;
  int status = 0;
  clock_gettime(CLOCK_MONOTONIC, &start);
  if (argc < 2 || posix_spawn(&child, argv[1], NULL, NULL, argv + 1, environ) != 0) return 127;
  if (wait4(child, &status, 0, &usage) != child) return 127;
  clock_gettime(CLOCK_MONOTONIC, &end);
  fprintf(stderr, "\n%.9f %ld\n",
          (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec),
          1024 * usage.ru_maxrss);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
