// Numbers are written exactly as the C library's printf writes them.
#include "qdot.h"

#include "core/base/random.h"
#include "support/check.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check_number(double value) {
  char got[QDOT_NUMBER_SIZE], wanted[QDOT_NUMBER_SIZE];
  int length = snprintf(wanted, sizeof wanted, "%.15g", value + 0.0);
  if (strtod(wanted, NULL) != value) length = snprintf(wanted, sizeof wanted, "%.17g", value);
  int written = qdot_number_format(value, got);
  assert_string_equal(got, wanted);
  assert_int_equal(written, length);
}

static void check_around(double value) {
  check_number(value);
  check_number(-nextafter(value, 0));
  check_number(nextafter(value, INFINITY));
}

static void powers_and_their_neighbours(void **state) {
  (void)state;
  for (int power = -1074; power <= 1023; power++) check_around(ldexp(1, power));
  for (int power = -323; power <= 308; power++) check_around(pow(10, power));
  const double others[] = {0, -0.0, DBL_MAX, INFINITY, NAN, 999999999999999.9, 0.000099999999999999995};
  for (size_t i = 0; i < sizeof others / sizeof *others; i++) check_around(others[i]);
}

static void random_numbers(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int i = from_environment("QDOT_TEST_NUMBERS", 20000); i > 0; i--) {
    uint64_t bits = qd_random_bits(&seed), few = bits >> (i % 56 + 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    check_number(value);
    check_number(ldexp((double)(bits >> 11), (int)(i % 100) - 90));
    check_number(ldexp((double)few, -(int)(i % 23))); // their decimals end, some in a tie
    check_around((double)few / pow(10, (double)(i % 23)));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(powers_and_their_neighbours),
                                     cmocka_unit_test(random_numbers)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
