// The text of printf's "%.15g", or of "%.17g" where that does not read back. Rows of output spend their time
// here. Libraries of shortest digits do not give the 17th, so all 17 come from one product with a power of
// ten.
#include "core/base/text.h"

#include <math.h>
#include <string.h>

typedef unsigned __int128 wide;

enum { MOST_DIGITS = 17, FEW_DIGITS = 15, LARGEST_FIVE = 27 };

static const uint64_t ten_to_17 = 100000000000000000;
static const uint64_t implied_bit = (uint64_t)1 << 52;

// whole + fraction/2^64
typedef struct {
  uint64_t whole, fraction;
} fixed;

// mantissa 2^twos 10^tens, which must lie between 1e16 and 1e18. Each factor costs two of the product's 128
// bits at most, so the error is far below 1e-9.
static inline fixed scaled(uint64_t mantissa, int twos, int tens) {
  static const uint64_t fives[LARGEST_FIVE + 1] = {1,
                                                   5,
                                                   25,
                                                   125,
                                                   625,
                                                   3125,
                                                   15625,
                                                   78125,
                                                   390625,
                                                   1953125,
                                                   9765625,
                                                   48828125,
                                                   244140625,
                                                   1220703125,
                                                   6103515625,
                                                   30517578125,
                                                   152587890625,
                                                   762939453125,
                                                   3814697265625,
                                                   19073486328125,
                                                   95367431640625,
                                                   476837158203125,
                                                   2384185791015625,
                                                   11920928955078125,
                                                   59604644775390625,
                                                   298023223876953125,
                                                   1490116119384765625,
                                                   7450580596923828125};
  wide product = (wide)mantissa << 75;
  twos += tens - 75;
  do {
    int power = tens < LARGEST_FIVE ? tens : LARGEST_FIVE, spare = __builtin_clzll(fives[power]);
    uint64_t factor = fives[power] << spare;
    product = (product >> 64) * factor + ((wide)(uint64_t)product * factor >> 64);
    int lost = !(product >> 127);
    product <<= lost;
    twos += 64 - spare - lost;
    tens -= power;
  } while (tens > 0);
  product >>= -twos - 64;
  return (fixed){(uint64_t)(product >> 64), (uint64_t)product};
}

// digits 10^(exponent - 16), where digits has 17 of them, of which the last two are zero if the precision
// is 15.
typedef struct {
  uint64_t digits;
  int exponent, precision;
} decimal;

// False for what is left to printf: sizes from 1e17 on, subnormal numbers, and roundings too close to call.
static bool to_decimal(double size, decimal *d) {
  static const double too_close = 1e-9;
  if (!isnormal(size) || size >= 1e17) return false;
  uint64_t bits;
  memcpy(&bits, &size, sizeof bits);
  uint64_t mantissa = implied_bit | (bits & (implied_bit - 1));
  int twos = (int)(bits >> 52) - 1075;
  d->exponent = ((twos + 52) * 315653) >> 20; // times log10(2), rounded down: right, or one too low
  fixed x = scaled(mantissa, twos, MOST_DIGITS - 1 - d->exponent);
  if (x.whole >= ten_to_17) x = scaled(mantissa, twos, MOST_DIGITS - 1 - ++d->exponent);

  // Fifteen digits read back if they are nearer than half the way to the next double.
  double fraction = (double)(int64_t)(x.fraction >> 11) * 0x1p-53;
  uint64_t few = (x.whole + 50) / 100 * 100;
  double miss = (double)(int64_t)(few - x.whole) - fraction;
  double reach =
      (double)(int64_t)x.whole / (double)(int64_t)mantissa / (mantissa == implied_bit && miss < 0 ? 4 : 2);
  bool reads_back = fabs(miss) < reach;
  if (fabs(fabs(miss) - reach) < too_close || (!reads_back && fabs(fraction - 0.5) < too_close)) return false;
  d->precision = reads_back ? FEW_DIGITS : MOST_DIGITS;
  d->digits = reads_back ? few : x.whole + (x.fraction >> 63);
  if (d->digits < ten_to_17) return true;
  d->digits /= 10;
  d->exponent++;
  return true;
}

// Halves, quarters and eighths of the number are split off side by side, in the lanes of one word.
static inline void put_eight(uint64_t number, char *at) {
  uint64_t lanes = number / 10000 | number % 10000 << 32;
  uint64_t high = lanes * 10486 >> 20 & 0x7f0000007f; // over 100
  lanes = high | (lanes - 100 * high) << 16;
  high = lanes * 103 >> 10 & 0xf000f000f000f; // over 10
  lanes = (high | (lanes - 10 * high) << 8) + 0x3030303030303030;
  if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) lanes = __builtin_bswap64(lanes);
  memcpy(at, &lanes, sizeof lanes);
}

static void put_digits(uint64_t digits, char *at) {
  static const uint64_t eight = 100000000;
  at[0] = (char)('0' + digits / eight / eight);
  put_eight(digits / eight % eight, at + 1);
  put_eight(digits % eight, at + 9);
}

// Returns the end.
static char *put_decimal(decimal d, char *at) {
  bool has_exponent = d.exponent < -4 || d.exponent >= d.precision;
  int before_point = has_exponent ? 1 : d.exponent + 1;
  char *end = at + 1 + MOST_DIGITS;
  if (before_point > 0) {
    put_digits(d.digits, at + 1);
    char moved = '.';
    for (int i = before_point; i >= 0; i--) {
      char next = at[i];
      at[i] = moved;
      moved = next;
    }
  } else {
    memcpy(at, "0.00000", sizeof "0.00000");
    end += 1 - before_point;
    put_digits(d.digits, end - MOST_DIGITS);
  }
  while (end - at > 4 && memcmp(end - 4, "0000", 4) == 0) end -= 4;
  while (end[-1] == '0') end--;
  if (end[-1] == '.') end--;
  if (!has_exponent) return end;
  int size = d.exponent < 0 ? -d.exponent : d.exponent;
  *end++ = 'e';
  *end++ = d.exponent < 0 ? '-' : '+';
  if (size >= 100) *end++ = (char)('0' + size / 100);
  *end++ = (char)('0' + size / 10 % 10);
  *end++ = (char)('0' + size % 10);
  return end;
}

int qdot_number_format(double value, char buffer[QDOT_NUMBER_SIZE]) {
  decimal d = {0, 0, FEW_DIGITS};
  if (value != 0 && !to_decimal(fabs(value), &d)) {
    int length = qd_print_into(buffer, QDOT_NUMBER_SIZE, "%.15g", value);
    return qd_number_parse(buffer, NULL) == value ? length
                                                  : qd_print_into(buffer, QDOT_NUMBER_SIZE, "%.17g", value);
  }
  buffer[0] = '-';
  char *end = put_decimal(d, buffer + (value < 0));
  *end = '\0';
  return (int)(end - buffer);
}

qd_number_text qd_digits(double value) {
  qd_number_text number;
  qdot_number_format(value, number.text);
  return number;
}
