// An interaction is the rows under one law: a constraint, a contact's gap, or a friction's slip. Each is
// worked out by itself, so that a run pays only for those that touch. Interactions whose formulas differ only
// in their variables and constants share one template, so that a pile of discs needs the code of one pair.
#pragma once

#include "compiler/kernel/kernel.h"
#include "compiler/mechanics/limits.h"
#include "core/expr/enclosure.h"

// A row's rate is J v + drift, and its acceleration J a + bias.
typedef struct {
  double position, restitution;
  double mu[QD_N_WAYS], mu_s[QD_N_WAYS]; // times the size of the load, unless that is solved for
  double rate[3], bias[3], drift[3];
  double jacobian[]; // [size][columns]
} qd_row_values;

// The size of the terms behind those, in the worst of its rows.
typedef struct {
  double position, rate, bias, limit;
} qd_row_sizes;

typedef struct {
  int n_inputs, n_from_state; // the first inputs come from y, and the others from the frame
  int n_columns;
  const qd_kernel *values, *sizes;
  qd_enclosure gap;      // of a contact
  const int *gap_inputs; // the input that each of its variables is
  bool gap_is_cornered;  // a polynomial may not follow it
  bool is_curved;        // J varies
  bool uses_states;      // its rate does
  bool is_driven;        // its rate depends on the time, or on states that move
  bool has_drift;
} qd_template;

// A sphere around a body whose centre is a list of coordinates. Its size is 0 for any other body.
typedef struct {
  int size, centre[3];
  int radius; // its place in the frame
} qd_bounding_sphere;

typedef struct {
  qd_row_kind kind;
  int index; // among the model's contacts or frictions
  int part;
  int size, row[3]; // the model's rows, but for those that are always zero
  int template;
  const int *inputs, *columns; // places in y or the frame; coordinates
  int values;                  // where its qd_row_values begin among those of all
  int load[QD_N_WAYS];         // a friction's coupled loads, or -1
  int spheres[2];              // the bodies of a contact, if both have a bounding sphere; else -1
  bool has_position;
  bool is_of_contact; // a friction whose contact is the interaction before it
  bool has_friction;  // and that contact
  bool has_fixed_mu;  // its static coefficient depends on the parameters alone
  bool is_pin;        // it holds one velocity at a constant, which takes no projection to keep
} qd_interaction;

static inline bool qd_has_solved_load(const qd_interaction *friction) {
  return friction->is_of_contact || friction->load[QD_FORWARDS] >= 0;
}
