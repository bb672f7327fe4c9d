// Arithmetic on dimensions, and their names.
#include "core/base/text.h"
#include "core/units/units.h"

#include <math.h>
#include <stdlib.h>

// Exponents saturate here, so that no product overflows.
enum { LARGEST_POWER = 10000 * QD_DIM_STEPS };

typedef struct {
  signed char power[QD_N_BASES]; // m, kg, s, A, K, mol, cd
  const char *unit;              // NULL if it is written in base units
  const char *noun;
} usual_dimension;

static const usual_dimension usual_dimensions[] = {
    {{1}, NULL, "a length"},
    {{2}, NULL, "an area"},
    {{3}, NULL, "a volume"},
    {{0, 1}, NULL, "a mass"},
    {{0, 0, 1}, NULL, "a time"},
    {{0, 0, 0, 1}, NULL, "a current"},
    {{0, 0, 0, 0, 1}, NULL, "a temperature"},
    {{0, 0, -1}, NULL, "a rate"},
    {{0, 0, -2}, NULL, "an angular acceleration"},
    {{1, 0, -1}, NULL, "a velocity"},
    {{1, 0, -2}, NULL, "an acceleration"},
    {{-3, 1}, NULL, "a density"},
    {{2, 1}, NULL, "a moment of inertia"},
    {{1, 1, -1}, NULL, "a momentum"},
    {{2, 1, -1}, "N*m*s", "an angular momentum"},
    {{1, 1, -2}, "N", "a force"},
    {{2, 1, -2}, "J", "an energy"},
    {{2, 1, -3}, "W", "a power"},
    {{0, 1, -2}, "N/m", "a stiffness"},
    {{0, 1, -1}, "N*s/m", "a damping coefficient"},
    {{-1, 1, -2}, "Pa", "a pressure"},
    {{-1, 1, -1}, "Pa*s", "a viscosity"},
    {{-2, 1, -2}, "N/m^3", NULL},
    {{3, 1, -2}, "N*m^2", NULL},
    {{0, 0, 1, 1}, "C", "a charge"},
    {{2, 1, -3, -1}, "V", "a voltage"},
    {{2, 1, -3, -2}, "ohm", "a resistance"},
    {{-2, -1, 3, 2}, "S", "a conductance"},
    {{-2, -1, 4, 2}, "F", "a capacitance"},
    {{2, 1, -2, -2}, "H", "an inductance"},
    {{0, 1, -2, -1}, "T", "a magnetic field"},
    {{2, 1, -2, -1}, "N*m/A", NULL},
    {{1, 1, -2, -1}, "N/A", NULL},
    {{1, 1, -3, -1}, "V/m", "an electric field"},
    {{2, 1, -2, 0, -1}, "J/K", "a heat capacity"},
    {{2, 1, -3, 0, -1}, "W/K", NULL},
};

// In the order in which they are written.
static const struct {
  int base;
  const char *symbol;
} base_units[QD_N_BASES] = {
    {QD_MASS, "kg"},       {QD_LENGTH, "m"},   {QD_DURATION, "s"},    {QD_CURRENT, "A"},
    {QD_TEMPERATURE, "K"}, {QD_AMOUNT, "mol"}, {QD_LUMINOSITY, "cd"},
};

qd_dim qd_dim_of(int length, int mass, int duration) {
  return (qd_dim){{length * QD_DIM_STEPS, mass * QD_DIM_STEPS, duration * QD_DIM_STEPS}};
}

bool qd_dim_equal(qd_dim a, qd_dim b) {
  for (int i = 0; i < QD_N_BASES; i++)
    if (a.power[i] != b.power[i]) return false;
  return true;
}

bool qd_dim_is_none(qd_dim a) { return qd_dim_equal(a, (qd_dim){{0}}); }

static int32_t saturate(int32_t power) {
  if (power > LARGEST_POWER) return LARGEST_POWER;
  return power < -LARGEST_POWER ? -LARGEST_POWER : power;
}

qd_dim qd_dim_mul(qd_dim a, qd_dim b) {
  for (int i = 0; i < QD_N_BASES; i++) a.power[i] = saturate(a.power[i] + b.power[i]);
  return a;
}

qd_dim qd_dim_div(qd_dim a, qd_dim b) {
  for (int i = 0; i < QD_N_BASES; i++) a.power[i] = saturate(a.power[i] - b.power[i]);
  return a;
}

bool qd_dim_pow(qd_dim a, double exponent, qd_dim *result) {
  for (int i = 0; i < QD_N_BASES; i++) {
    if (a.power[i] == 0) continue;
    double power = a.power[i] * exponent;
    if (!(fabs(power) < LARGEST_POWER) || fabs(power - round(power)) > 1e-6) return false;
    a.power[i] = (int32_t)round(power);
  }
  *result = a;
  return true;
}

static const usual_dimension *find_usual(qd_dim dim) {
  for (int k = 0; k < QD_COUNT(usual_dimensions); k++) {
    int i = 0;
    while (i < QD_N_BASES && dim.power[i] == usual_dimensions[k].power[i] * QD_DIM_STEPS) i++;
    if (i == QD_N_BASES) return &usual_dimensions[k];
  }
  return NULL;
}

const char *qd_dim_noun(qd_dim dim) {
  const usual_dimension *usual = find_usual(dim);
  return usual ? usual->noun : NULL;
}

// "^2", "^0.681" or "^(1/3)".
static void put_exponent(qd_text *text, int32_t power) {
  if (power == QD_DIM_STEPS) return;
  if (power % (QD_DIM_STEPS / 1000) == 0) {
    qd_text_printf(text, "^%s", qd_digits((double)power / QD_DIM_STEPS).text);
    return;
  }
  int denominator = 2;
  while ((int64_t)power * denominator % QD_DIM_STEPS != 0) denominator++;
  qd_text_printf(text, "^(%d/%d)", (int)((int64_t)power * denominator / QD_DIM_STEPS), denominator);
}

// Writes the product of the base units whose exponents have this sign, each exponent times `scale`.
static void put_product(qd_text *text, qd_dim dim, int sign, int scale) {
  const char *joint = "";
  for (int i = 0; i < QD_N_BASES; i++) {
    int32_t power = dim.power[base_units[i].base];
    if (power * sign <= 0) continue;
    qd_text_printf(text, "%s%s", joint, base_units[i].symbol);
    put_exponent(text, power * scale);
    joint = "*";
  }
}

const char *qd_dim_unit(qd_arena *arena, qd_dim dim) {
  const usual_dimension *usual = find_usual(dim);
  if (usual && usual->unit) return usual->unit;

  int above = 0, below = 0;
  for (int i = 0; i < QD_N_BASES; i++) {
    above += dim.power[i] > 0;
    below += dim.power[i] < 0;
  }
  qd_text text = {.arena = arena};
  if (above == 0) {
    put_product(&text, dim, -1, 1); // "s^-1" can follow a number, and "1/s" cannot
    return qd_text_string(&text);
  }
  put_product(&text, dim, 1, 1);
  if (below > 0) qd_text_put(&text, below > 1 ? "/(" : "/");
  put_product(&text, dim, -1, -1);
  if (below > 1) qd_text_put(&text, ")");
  return qd_text_string(&text);
}
