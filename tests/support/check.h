// cmocka, with a comparison for doubles.
#pragma once

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

// |got - wanted| <= tolerance * max(1, |wanted|)
#define assert_close(got, wanted, tolerance) \
  check_close((got), (wanted), (tolerance), #got, __FILE__, __LINE__)

void check_close(double got, double wanted, double tolerance, const char *what, const char *file, int line);

// The whole number in an environment variable, with which a random test is told to try more.
int from_environment(const char *name, int fallback);
