// What a run watches besides its interactions: the arguments of its switches, its limits and its extremes.
// Also what tells whether the motion slides along a switch, and whether a step or a sample could miss
// something.
#include "compiler/dynamics/system.h"
#include "core/expr/derivative.h"

#include <math.h>

static void add_all(qd_arena *arena, qd_exprs *list, const qd_expr *values, int count) {
  for (int i = 0; i < count; i++) QD_PUSH(arena, *list, values[i]);
}

// All that the motion depends on but for the rows.
static qd_exprs motion_roots(const qd_system *s, qd_arena *scratch, int n_others) {
  qd_exprs roots = {0};
  add_all(scratch, &roots, s->unloaded, s->n);
  add_all(scratch, &roots, s->other_rates, n_others);
  for (int i = 0; i < s->model->frictions.count; i++) {
    const qd_friction_limits *limits = &s->frictions[i].limits;
    add_all(scratch, &roots, limits->mu, QD_N_WAYS);
    add_all(scratch, &roots, limits->mu_s, QD_N_WAYS);
    add_all(scratch, &roots, limits->load, QD_N_WAYS);
  }
  return roots;
}

static bool *find_switches(const qd_system *s, qd_arena *scratch, qd_exprs roots) {
  bool *is_under = QD_NEW(scratch, bool, s->program->switches.count);
  qd_exprs walk = qd_walk(s->g, scratch, roots.at, roots.count, QD_BIT(QD_MODE));
  for (int at = 0; at < walk.count; at++) {
    qd_node node = qd_node_of(s->g, walk.at[at]);
    if (node.op == QD_OP_VAR) is_under[((int)node.index - s->program->modes.pieces) / 2] = true;
  }
  return is_under;
}

static int first_variable(const qd_system *s, qd_arena *scratch, qd_expr e) {
  qd_exprs walk = qd_walk(s->g, scratch, &e, 1, QD_IN_STATE);
  qd_node node = qd_node_of(s->g, walk.at[0]);
  return s->program->layout.of[node.kind].offset + (int)node.index;
}

static qd_expr *slopes_along_direction(qd_system *s, qd_arena *scratch, const qd_expr *arguments, int count) {
  static const qd_kind kinds[] = {QD_COORD, QD_VELOCITY, QD_STATE, QD_INTEGRAL};
  const qdot_program *program = s->program;
  const int counts[] = {s->n, s->n, s->model->states.count, program->integrals.count};
  qd_exprs variables = {0};
  QD_PUSH(scratch, variables, qd_var(s->g, QD_TIME, 0));
  for (int k = 0; k < QD_COUNT(kinds); k++)
    add_all(scratch, &variables, qd_system_variables(s, kinds[k], 0, counts[k]), counts[k]);
  qd_expr *slopes = QD_NEW(scratch, qd_expr, count);
  qd_forward(s->g, arguments, count, variables.at,
             qd_system_variables(s, QD_LOCAL, program->locals.direction, variables.count), variables.count,
             slopes);
  return slopes;
}

qd_exprs qd_system_surface_values(qd_system *s, qd_arena *scratch, const qd_expr *arguments, int count,
                                  const qd_expr *accel_sizes, const qd_expr *slopes) {
  qd_expr *rates = QD_NEW(scratch, qd_expr, 4 * count), *sizes = rates + 2 * (size_t)count,
          unknown = qd_real(s->g, NAN);
  for (int i = 0; i < count; i++) {
    qd_expr rate = rates[2 * i] = qd_system_rate(s, arguments[i]);
    rates[2 * i + 1] = qd_has(s->g, rate, QD_SOLVED_FOR) ? unknown : qd_system_rate(s, rate);
  }
  qd_term_size_given(s->g, rates, 2 * count, (const qd_expr *[QD_N_KINDS]){[QD_ACCEL] = accel_sizes}, sizes);
  qd_exprs values = {0};
  for (int i = 0; i < count; i++)
    add_all(scratch, &values,
            (qd_expr[QD_SURFACE_LENGTH]){rates[2 * i], rates[2 * i + 1], sizes[2 * i], sizes[2 * i + 1],
                                         slopes[i]},
            QD_SURFACE_LENGTH);
  return values;
}

static void output_surfaces(qd_system *s, qd_arena *scratch) {
  const qdot_program *program = s->program;
  qd_exprs arguments = {0};
  qd_ints places = {0};
  for (int i = 0; i < program->surfaces.count; i++) {
    const qd_switch *own = &program->switches.at[program->surfaces.at[i]];
    if (own->group >= 0) continue;
    QD_PUSH(scratch, arguments, own->argument);
    QD_PUSH(scratch, places, i);
  }
  if (places.count == 0) return;
  qd_exprs values =
      qd_system_surface_values(s, scratch, arguments.at, places.count,
                               qd_system_variables(s, QD_LOCAL, program->locals.accel_size, s->n),
                               slopes_along_direction(s, scratch, arguments.at, places.count));
  for (int i = 0; i < places.count; i++)
    qd_system_output(s, QD_K_SURFACES, QD_SURFACE_LENGTH * places.at[i], &values.at[QD_SURFACE_LENGTH * i],
                     QD_SURFACE_LENGTH);
}

static void form_surfaces(qd_system *s, qd_arena *scratch) {
  qdot_program *program = s->program;
  qd_exprs rows = {0};
  add_all(scratch, &rows, s->position, s->n_rows);
  add_all(scratch, &rows, s->rate, s->n_rows);
  const bool *shapes_rows = find_switches(s, scratch, rows);
  const bool *drives = find_switches(s, scratch, motion_roots(s, scratch, program->n_driving - 2 * s->n));
  bool *is_listed = QD_NEW(scratch, bool, program->n_y);
  for (int i = 0; i < program->switches.count; i++) {
    qd_switch *own = &program->switches.at[i];
    own->shapes_rows = shapes_rows[i];
    own->needs_forces = qd_has(s->g, own->argument, QD_SOLVED_FOR);
    own->surface = own->variable = -1;
    if (!qd_has(s->g, own->argument, QD_IN_STATE)) continue;
    own->variable = first_variable(s, scratch, own->argument);
    if (!(drives[i] || shapes_rows[i]) || own->needs_forces ||
        qd_has(s->g, own->argument, QD_BIT(QD_EXTREME)))
      continue;
    own->surface = program->surfaces.count;
    QD_PUSH(s->arena, program->surfaces, i);
    if (!is_listed[own->variable]) QD_PUSH(s->arena, program->surface_variables, own->variable);
    is_listed[own->variable] = true;
  }
}

// A contact's slip is left out: it is shaped as its gap is.
static void enclose_motion(qd_system *s, qd_arena *scratch) {
  qd_exprs roots = motion_roots(s, scratch, s->program->n_y - 2 * s->n), spikes = {0};
  for (int k = 0; k < s->n_rows; k++) {
    const qd_row *row = &s->model->rows.at[k];
    if (row->position != QD_NONE) QD_PUSH(scratch, roots, s->position[k]);
    if (row->position == QD_NONE && s->model->parts.at[row->part].kind != QD_PART_CONTACT)
      QD_PUSH(scratch, roots, s->rate[k]);
  }
  qd_exprs walk = qd_walk(s->g, scratch, roots.at, roots.count, QD_MOVING);
  for (int i = 0; i < walk.count; i++) {
    qd_node node = qd_node_of(s->g, walk.at[i]);
    if (qd_sharpness_of(s->g, walk.at[i]) != QD_SPIKE) continue;
    // Of a quotient only the divisor matters.
    qd_expr spike = node.op == QD_OP_DIV ? qd_div(s->g, QD_ONE, node.arg[1]) : walk.at[i];
    if (qd_has(s->g, spike, QD_MOVING) && !qd_has(s->g, spike, QD_SOLVED_FOR))
      QD_PUSH(scratch, spikes, spike);
  }
  if (spikes.count > 0) s->program->spikes = qd_enclosure_compile(s->arena, s->g, spikes.at, spikes.count);
}

static void enclose_guards(qd_system *s, qd_arena *scratch) {
  qdot_program *program = s->program;
  qd_path path = qd_trace(s->g, scratch, s->guards, program->guards.interactions, QD_MOVING);
  bool *is_sharp = QD_NEW(scratch, bool, path.count + 1) + 1;
  for (int i = 0; i < path.count; i++)
    is_sharp[i] = qd_sharpness_of(s->g, path.nodes[i]) != QD_SMOOTH || is_sharp[path.args[i][0]] ||
                  is_sharp[path.args[i][1]] || is_sharp[path.args[i][2]];
  qd_exprs roots = {0};
  for (int i = 0; i < program->guards.interactions; i++) {
    if (!is_sharp[path.roots[i]] || qd_has(s->g, s->guards[i], QD_SOLVED_FOR)) continue;
    QD_PUSH(scratch, roots, s->guards[i]);
    QD_PUSH(s->arena, program->cornered, i);
  }
  if (roots.count > 0) program->corners = qd_enclosure_compile(s->arena, s->g, roots.at, roots.count);
}

void qd_system_form_guards(qd_system *s) {
  qdot_program *program = s->program;
  qd_guards_at *at = &program->guards;
  at->limits = program->switches.count;
  at->extremes = at->limits + s->model->limits.count;
  at->interactions = at->extremes + program->extremes.count;
  at->end = at->interactions + QD_GUARDS_EACH * program->interactions.count;

  s->guards = QD_NEW(s->arena, qd_expr, at->end);
  program->guard_moves = QD_NEW(s->arena, bool, at->interactions);
  program->guards_need_forces = s->model->contacts.count + s->model->frictions.count > 0;
  for (int i = 0; i < at->interactions; i++) {
    s->guards[i] = i < at->limits     ? program->switches.at[i].argument
                   : i < at->extremes ? s->limits[i - at->limits]
                                      : s->extremes[i - at->extremes];
    program->guard_moves[i] = qd_has(s->g, s->guards[i], QD_MOVING | QD_SOLVED_FOR);
    program->guards_need_forces |= qd_has(s->g, s->guards[i], QD_SOLVED_FOR);
  }

  qd_arena *scratch = qd_arena_child(s->arena);
  if (program->switches.count > 0) form_surfaces(s, scratch);
  enclose_motion(s, scratch);
  enclose_guards(s, scratch);
  qd_arena_free(scratch);
}

void qd_system_output_guards(qd_system *s) {
  qdot_program *program = s->program;
  for (int i = 0; i < program->switches.count; i++)
    if (program->switches.at[i].group < 0)
      QD_PUSH(s->arena, program->lasting_switches, i);
    else
      s->guards[i] = QD_NONE;
  for (int i = 0; i < program->guards.interactions; i++)
    if (s->guards[i] != QD_NONE) qd_system_output(s, QD_K_GUARDS, i, &s->guards[i], 1);
  qd_arena *scratch = qd_arena_child(s->arena);
  output_surfaces(s, scratch);
  qd_arena_free(scratch);
}
