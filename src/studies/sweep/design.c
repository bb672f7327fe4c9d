#include "studies/sweep/design.h"

#include "core/base/text.h"
#include "language/model/model.h"
#include "studies/sweep/hash.h"

#include <float.h>
#include <math.h>

static const int64_t most_runs = (int64_t)1 << 53;

static bool is_random(const qdot_variation *v) {
  return v->kind == QDOT_VARY_UNIFORM || v->kind == QDOT_VARY_NORMAL;
}

static bool is_listed(const qdot_variation *v) {
  return v->kind == QDOT_VARY_LIST || v->kind == QDOT_VARY_CASES;
}

// What is wrong with a variation, or NULL.
static const char *fault_of(const qdot_variation *v) {
  if (v->count < 1) return is_random(v) ? "random values need a number of runs" : "it has no values";
  if (is_listed(v)) {
    for (int64_t i = 0; i < v->count; i++)
      if (!isfinite(v->values[i])) return "its values must be finite";
    return NULL;
  }
  if (!isfinite(v->b - v->a)) return "its values must be finite";
  if (v->kind == QDOT_VARY_NORMAL && v->b < 0) return "a standard deviation cannot be negative";
  if (v->kind == QDOT_VARY_UNIFORM && v->b < v->a) return "the low end of its range is above the high end";
  if (v->kind == QDOT_VARY_GRID && v->count == 1 && v->a != v->b)
    return "a range with both its ends needs at least 2 values";
  return NULL;
}

static bool add_variation(qd_arena *arena, const qdot_model *model, qdot_variation v, qd_design *design,
                          qdot_messages *messages) {
  int input = qd_model_find_settable(model, v.name, messages);
  if (input < 0) return false;
  const char *fault = fault_of(&v);
  for (int i = 0; i < design->inputs.count; i++) {
    const qdot_variation *other = &design->variations.at[i];
    if (design->inputs.at[i] == input) fault = "it is varied twice";
    if (v.kind == QDOT_VARY_CASES && other->kind == v.kind && other->count != v.count)
      fault = "it has not as many cases as the others";
  }
  if (fault) {
    qd_error(messages, QD_NOWHERE, "cannot vary `%s`: %s", v.name, fault);
    return false;
  }
  v.name = qdot_model_describe(model)->inputs[input].name;
  v.values = is_listed(&v)
                 ? memcpy(QD_NEW(arena, double, v.count), v.values, (size_t)v.count * sizeof(double))
                 : NULL;
  QD_PUSH(arena, design->variations, v);
  QD_PUSH(arena, design->inputs, input);
  return true;
}

// Samples run fastest, then the axes from the last to the first, then the cases. False if there are too many.
static bool count_runs(qd_design *design) {
  const qdot_variation *all = design->variations.at;
  int64_t runs = 1;
  for (int i = 0; i < design->variations.count; i++) {
    design->strides[i] = 1;
    if (is_random(&all[i])) runs = all[i].count;
  }
  for (int i = design->variations.count - 1; i >= 0; i--) {
    if (is_random(&all[i]) || all[i].kind == QDOT_VARY_CASES) continue;
    design->strides[i] = runs;
    if (__builtin_mul_overflow(runs, all[i].count, &runs)) return false;
  }
  design->n_runs = runs;
  for (int i = 0; i < design->variations.count; i++) {
    if (all[i].kind != QDOT_VARY_CASES) continue;
    design->strides[i] = runs;
    if (__builtin_mul_overflow(runs, all[i].count, &design->n_runs)) return false;
  }
  return design->n_runs <= most_runs;
}

qdot_status qd_design_make(qd_arena *arena, const qdot_model *model, const qdot_sweep_options *options,
                           qd_design *design, qdot_messages *messages) {
  *design = (qd_design){.seed = options->seed};
  if (options->cases && !qd_cases_read(arena, model, options->cases, design, messages)) return QDOT_BAD_MODEL;
  bool valid = true;
  for (int i = 0; i < options->n_variations; i++) {
    qdot_variation v = options->variations[i];
    if (is_random(&v)) v.count = options->samples;
    valid &= add_variation(arena, model, v, design, messages);
  }
  if (!valid) return QDOT_BAD_ARGUMENT;
  design->strides = QD_NEW(arena, int64_t, design->variations.count);
  if (design->variations.count > 0 && count_runs(design)) return QDOT_OK;
  qd_error(messages, QD_NOWHERE, "%s",
           design->variations.count > 0 ? "the sweep has more runs than can be counted (2^53)"
                                        : "a sweep needs something to vary");
  return QDOT_BAD_ARGUMENT;
}

// The decimal of 14 digits that a value is but for rounding, if there is one: 0.11, not 0.11000000000000001.
static double tidied(double value, double largest) {
  int places = 13 - (int)floor(log10(largest));
  if (places < 0 || places > 22) return value;
  double power = pow(10, places);
  double decimal = round(value * power) / power;
  return fabs(decimal - value) <= 2 * DBL_EPSILON * largest ? decimal : value;
}

static double grid_value(const qdot_variation *v, int64_t index) {
  if (index == 0 || v->a == v->b) return v->a;
  if (index == v->count - 1) return v->b;
  return tidied(v->a + (v->b - v->a) * (double)index / (double)(v->count - 1), fmax(fabs(v->a), fabs(v->b)));
}

// Each name has a stream of its own, so that varying one more input leaves the others' samples as they were.
static double random_value(const qdot_variation *v, uint64_t seed, int64_t sample) {
  uint64_t state = qd_mix(qd_hash_text(qd_mix(seed), v->name) + (uint64_t)sample);
  if (v->kind == QDOT_VARY_UNIFORM) return qd_random(&state, v->a, v->b);
  double radius = sqrt(-2 * log(1 - qd_random(&state, 0, 1))); // Box and Muller
  return v->a + v->b * radius * cos(qd_random(&state, 0, 2 * M_PI));
}

void qd_design_inputs(const qd_design *design, int64_t run, double *values) {
  for (int i = 0; i < design->variations.count; i++) {
    const qdot_variation *v = &design->variations.at[i];
    int64_t index = run / design->strides[i] % v->count;
    if (is_listed(v))
      values[i] = v->values[index];
    else
      values[i] = is_random(v) ? random_value(v, design->seed, index) : grid_value(v, index);
  }
}
