// The expressions that a program's kernels are made of, with every kink held on a piece. Private to this
// stage.
#pragma once

#include "compiler/dynamics/program.h"
#include "compiler/elimination/eliminate.h"

#define QD_SOLVED_FOR (QD_BIT(QD_ACCEL) | QD_BIT(QD_FORCE))
#define QD_IN_STATE (QD_BIT(QD_COORD) | QD_BIT(QD_VELOCITY) | QD_BIT(QD_STATE) | QD_BIT(QD_INTEGRAL))
#define QD_MOVING (QD_BIT(QD_TIME) | QD_IN_STATE)

typedef struct {
  qd_friction_limits limits; // with the size of each load
  qd_expr loads[QD_N_WAYS];  // with its sign and its kinks, where it is coupled
} qd_friction_terms;

typedef struct {
  qdot_program *program;
  const qd_equations *equations;
  const qd_model *model;
  qd_graph *g;
  qd_arena *arena;
  int n, n_rows;

  qd_expr lagrangian, energy;
  qd_expr *momentum, *residual;      // [n]
  qd_expr *position, *rate;          // [rows] NaN for a deferred pair
  qd_expr *radii;                    // of the balls
  qd_friction_terms *frictions;      //
  qd_expr *restitutions;             //
  qd_expr *other_rates;              // of the states and the integrals in use
  qd_expr *limits, *extremes, *heat; // value - bound; the value, negated for a lowest one
  qd_exprs conditions, assignments;  //
  qd_expr *columns;                  //

  qd_expr *unloaded; // [n] the residual without the rows' forces
  qd_expr *f;        // [n] the same without accelerations, and negated
  qd_expr *guards;
  qd_linear_solution solution;
} qd_system;

// Gives the deferred pairs their rows.
void qd_system_write_out_pairs(qd_system *s);
// Does that too, and returns a copy of the residuals with the forces of all rows.
qd_expr *qd_system_residuals(qd_system *s);
qd_expr *qd_system_copy(const qd_system *system, const qd_expr *from, int count);
qd_expr *qd_system_variables(const qd_system *system, qd_kind kind, int first, int count);
// d/dt, with the rates of states and integrals filled in.
qd_expr qd_system_rate(qd_system *system, qd_expr e);

// tangent.c: both change the equations in place.
void qd_drop_void_rows(qd_equations *equations);
void qd_make_slips_tangent(qd_equations *equations);

// system.c: gathers the expressions. False after errors.
bool qd_system_gather(qd_system *system, qdot_messages *messages);

// switches.c: an expression to be rewritten in place, and what it stands in.
typedef struct {
  qd_expr *expr;
  const char *label;
  qd_span span;
} qd_slot;
typedef QD_LIST(qd_slot) qd_slots;

// Replaces the kinks by switches. The slots from `n_guarded` on use the others' switches, but add none.
void qd_switches_lower(qd_system *system, qd_slots slots, int n_guarded);

// interactions.c
void qd_system_form_interactions(qd_system *system);
// A friction's limit, sliding or static, where its interaction gives only the coefficient too.
qd_expr qd_system_limit(const qd_system *system, int friction, int way, bool is_static);

// spheres.c: gives each contact between shapes its bounding spheres.
void qd_system_form_spheres(qd_system *system);

// templates.c: finds or compiles each interaction's template.
void qd_system_form_templates(qd_system *system);

// direct.c: the force of each row that is not held, in terms of the mode.
qd_expr *qd_system_sliding_forces(qd_system *system, bool keeps_sense);
// The direct kernels, where they are worth their size. It sets the system's solution in any case.
void qd_system_form_direct(qd_system *system);

// terms.c: what a numerical solution needs. False after errors.
bool qd_system_form_terms(qd_system *system, qdot_messages *messages);

// massless.c: the same for coordinates without inertia.
bool qd_system_form_massless(qd_system *system, const qd_point *start, qdot_messages *messages);

// guards.c: the guards but for the interactions', the surfaces and the enclosures.
void qd_system_form_guards(qd_system *system);
// Their kernels, once the switches are in their groups.
void qd_system_output_guards(qd_system *system);
// The qd_surface_values of these arguments, one after another.
qd_exprs qd_system_surface_values(qd_system *system, qd_arena *scratch, const qd_expr *arguments, int count,
                                  const qd_expr *accel_sizes, const qd_expr *slopes);

// switch_groups.c: after every kernel but those of the guards and the sizes has its outputs.
void qd_system_form_switch_groups(qd_system *system);

// sizes.c
void qd_system_form_sizes(qd_system *system);

// program.c: gives a value that depends on the parameters alone a place in the frame, and returns that.
int qd_system_constant(qd_system *system, qd_expr value);
// program.c: appends to a kernel's outputs.
void qd_system_output(qd_system *system, qd_kernel_id id, int offset, const qd_expr *values, int count);
