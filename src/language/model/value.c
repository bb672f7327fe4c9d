// Making values, and the arithmetic of measures.
#include "language/model/builder.h"

#include <string.h>

const qd_measure qd_pure = QD_MEASURE(0, 0, 0);
const qd_measure qd_anything = {.fits_any = true};
const qd_measure qd_radians = {.angle = 1};
const qd_measure qd_seconds = QD_MEASURE(0, 0, 1);
const qd_measure qd_metres = QD_MEASURE(1, 0, 0);
const qd_measure qd_kilograms = QD_MEASURE(0, 1, 0);
const qd_measure qd_metres_per_second = QD_MEASURE(1, 0, -1);
const qd_measure qd_newtons = QD_MEASURE(1, 1, -2);
const qd_measure qd_joules = QD_MEASURE(2, 1, -2);
const qd_measure qd_watts = QD_MEASURE(2, 1, -3);
const qd_measure qd_density = QD_MEASURE(-3, 1, 0);

// ---- Measures ----

static int8_t small_power(int power) { return (int8_t)(power > 9 ? 9 : power < -9 ? -9 : power); }

static qd_measure combine(qd_measure a, qd_measure b, qd_dim dim, int sign) {
  return (qd_measure){
      .dim = dim,
      .fits_any = a.fits_any || b.fits_any,
      .has_pi = a.has_pi || b.has_pi,
      .in_pounds = a.in_pounds || b.in_pounds,
      .angle = small_power(a.angle + sign * b.angle),
      .hertz = small_power(a.hertz + sign * b.hertz),
  };
}

qd_measure qd_measure_mul(qd_measure a, qd_measure b) { return combine(a, b, qd_dim_mul(a.dim, b.dim), 1); }
qd_measure qd_measure_div(qd_measure a, qd_measure b) { return combine(a, b, qd_dim_div(a.dim, b.dim), -1); }

// A torsional stiffness or damping.
static bool is_of_torque(qd_dim dim) { return dim.power[QD_LENGTH] == qd_joules.dim.power[QD_LENGTH]; }

qd_measure qd_measure_of_unit(const qd_written_unit *unit) {
  qd_dim dim = unit->unit.dim;
  bool is_per_angle = unit->unit.has_angle && dim.power[QD_MASS] != 0;
  bool is_torque = qd_dim_equal(dim, qd_joules.dim) && strchr(unit->text, '*') && !strpbrk(unit->text, "W^");
  return (qd_measure){
      .dim = dim,
      .has_pi = qd_dim_is_none(dim) && unit->unit.pi_power != 0,
      .in_pounds = strstr(unit->text, "lb") && !strstr(unit->text, "lbf"),
      .angle = (int8_t)(is_per_angle ? -1 - is_of_torque(dim)
                        : is_torque  ? -1
                                     : unit->unit.has_angle),
      .hertz = (int8_t)(unit->unit.has_hertz && dim.power[QD_DURATION] < 0),
  };
}

// An energy has no power of the radian, or its square as in I w^2; I w' has the first.
bool qd_is_torque(qd_measure measure) {
  return (measure.angle < 0 || measure.angle == 1) && qd_dim_equal(measure.dim, qd_joules.dim);
}

qd_dim qd_dim_in_model(const qd_builder *b, qd_measure measure) {
  return b->model->has_units && !measure.fits_any ? measure.dim : qd_pure.dim;
}

const char *qd_unit_of(qd_builder *b, qd_measure measure) {
  static const char *const angular[] = {"rad", "rad/s", "rad/s^2"};
  if (!b->model->has_units || measure.fits_any) return "";
  for (int order = 0; order < QD_COUNT(angular); order++)
    if (measure.angle == 1 && qd_dim_equal(measure.dim, qd_dim_of(0, 0, -order))) return angular[order];
  if (qd_is_torque(measure)) return "N*m";
  if (qd_counts_cycles(measure) && qd_dim_equal(measure.dim, qd_dim_of(0, 0, -1))) return "Hz";
  return qd_dim_unit(b->model->arena, measure.dim);
}

// ---- Values ----

qd_value qd_number(qd_expr e, qd_measure measure) {
  return (qd_value){.type = QD_NUMBER, .size = 1, .at = {e}, .measure = measure};
}

qd_value qd_condition(qd_expr e) { return (qd_value){.type = QD_CONDITION, .size = 1, .at = {e}}; }

qd_value qd_quantity(qd_vector vector, qd_measure measure) {
  qd_value value = {
      .type = vector.size == 1 ? QD_NUMBER : QD_VECTOR, .size = vector.size, .measure = measure};
  memcpy(value.at, vector.at, sizeof vector.at);
  return value;
}

qd_vector qd_vector_of(const qd_value *value) {
  qd_vector vector = {.size = value->size};
  memcpy(vector.at, value->at, sizeof vector.at);
  return vector;
}

qd_uses qd_uses_of(const qd_graph *g, const qd_value *value) {
  bool is_rotation = value->type == QD_ROTATION;
  const qd_expr *entries = is_rotation ? value->rotation->matrix : value->at;
  qd_uses uses = 0;
  for (int i = 0; i < (is_rotation ? 9 : value->size); i++) uses |= qd_node_of(g, entries[i]).uses;
  return uses;
}

bool qd_is_bare_zero(const qd_value *value) {
  bool is_zero = value->at[0] == QD_ZERO || (value->owner && value->owner->is_zero);
  return value->type == QD_NUMBER && is_zero && value->measure.fits_any;
}
