// What an expression stands for while a model is built: graph nodes with a type and a dimension.
#pragma once

#include "language/model/vector.h"
#include "language/syntax/tree.h"

typedef struct qd_builder qd_builder;
typedef struct qd_item qd_item;

// A dimension, with what it takes to tell radians from cycles.
typedef struct {
  qd_dim dim;
  bool fits_any;  // a bare 0, a bare number on the command line, a table's column without a unit
  bool has_pi;    // a factor of pi has turned cycles into radians, or back
  bool in_pounds; // `lb` went into it, where `lbf` may have been meant
  int8_t angle;   // the power of the radian: 1 in rad/s, -1 in a torque
  int8_t hertz;   // the power of the hertz
} qd_measure;

#define QD_MEASURE(length, mass, duration)                                           \
  {                                                                                  \
    .dim = { {(length)*QD_DIM_STEPS, (mass)*QD_DIM_STEPS, (duration)*QD_DIM_STEPS} } \
  }

extern const qd_measure qd_pure, qd_anything, qd_radians, qd_seconds, qd_metres, qd_kilograms,
    qd_metres_per_second, qd_newtons, qd_joules, qd_watts, qd_density;

qd_measure qd_measure_mul(qd_measure a, qd_measure b);
qd_measure qd_measure_div(qd_measure a, qd_measure b);
qd_measure qd_measure_of_unit(const qd_written_unit *unit);
bool qd_is_torque(qd_measure measure);
qd_dim qd_dim_in_model(const qd_builder *b, qd_measure measure); // none if the model has no units
// The SI unit; "" if there is none, or the model has no units.
const char *qd_unit_of(qd_builder *b, qd_measure measure);

// Bits, so that they make sets.
typedef enum {
  QD_FAULTY = 0, // its error has been reported, and whatever uses it is faulty too
  QD_NUMBER = 1,
  QD_CONDITION = 2,
  QD_VECTOR = 4,
  QD_TENSOR = 8, // the six entries of an inertia
  QD_ROTATION = 16,
  QD_TEXT = 32,
  QD_PART = 64, // or `energy`, which has no owner
  QD_FUNCTION = 128,
  QD_EIGENMODE = 512, // mode(k), with k in `at`
} qd_type;

enum {
  QD_SCALAR = QD_NUMBER | QD_CONDITION,
  QD_QUANTITY = QD_SCALAR | QD_VECTOR,
  QD_ARRAY = QD_QUANTITY | QD_TENSOR,
  QD_BARE_ZERO = 256, // in a set: a 0 may stand for a vector whose size follows from elsewhere
  QD_POINT = QD_VECTOR | QD_BARE_ZERO,
};

// The angular velocity is put together along with the matrix, which keeps it as short as a textbook's.
typedef struct {
  qd_expr matrix[9]; // by rows
  qd_expr omega_in_space[3], omega_in_body[3];
} qd_rotation;

typedef struct {
  qd_type type;
  int size; // of `at`
  qd_expr at[6];
  qd_measure measure;
  qd_span span;
  qd_item *owner; // what it is the name of
  union {
    const qd_rotation *rotation;
    const char *text;
    const struct qd_builtin *builtin; // NULL for a function of the model's
  };
} qd_value;

#define QD_FAULT ((qd_value){.type = QD_FAULTY})

// ---- value.c ----

qd_value qd_number(qd_expr e, qd_measure measure);
qd_value qd_condition(qd_expr e);
qd_value qd_quantity(qd_vector vector, qd_measure measure); // a number if its size is 1
qd_vector qd_vector_of(const qd_value *value);
qd_uses qd_uses_of(const qd_graph *g, const qd_value *value);
bool qd_is_bare_zero(const qd_value *value);

// ---- checks.c: each reports its error and returns false. `what` is a noun, as in "this mass is ..." ----

// What an expression may depend on.
#define QD_CONSTANTS QD_BIT(QD_PARAM)
#define QD_PLACES (QD_CONSTANTS | QD_BIT(QD_TIME) | QD_BIT(QD_COORD) | QD_BIT(QD_STATE) | QD_BIT(QD_SHIFT))
#define QD_SPEEDS (QD_BIT(QD_VELOCITY) | QD_BIT(QD_SHIFT_RATE))
#define QD_MOTION (QD_PLACES | QD_SPEEDS)
#define QD_HISTORY \
  (QD_BIT(QD_INTEGRAL) | QD_BIT(QD_STUCK) | QD_BIT(QD_CLOSED) | QD_BIT(QD_IMPACTS) | QD_BIT(QD_FIRED))
#define QD_LAWS (QD_MOTION | QD_HISTORY)

bool qd_check_type(qd_builder *b, const qd_value *value, unsigned types, const char *what);
bool qd_check_uses(qd_builder *b, const qd_value *value, qd_uses allowed, const char *what);
bool qd_check_measure(qd_builder *b, const qd_value *value, qd_measure wanted, const char *what);
// A bare 0 is spread to the size.
bool qd_check_size(qd_builder *b, qd_value *value, int size, const char *what);
// A param or a state may stand for a condition, which holds if it is not 0.
bool qd_check_condition(qd_builder *b, qd_value *value);
// Gives two values one size and one measure. `action` completes "cannot ... A and B".
bool qd_match_values(qd_builder *b, qd_value *left, qd_value *right, const char *action);
bool qd_match_sizes(qd_builder *b, qd_value *left, qd_value *right, const char *action);
// Warns where a value in Hz is taken for one in rad/s, or the other way round.
void qd_check_cycles(qd_builder *b, qd_span span, qd_measure from, qd_measure to);
bool qd_counts_cycles(qd_measure measure);

const char *qd_describe_type(qd_builder *b, const qd_value *value); // "a vector of 2 components"
const char *qd_describe_measure(qd_builder *b, qd_measure measure); // "a force (N)"
