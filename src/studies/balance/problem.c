#include "studies/balance/problem.h"

#include "core/expr/derivative.h"
#include "core/expr/walk.h"
#include "studies/balance/attitudes.h"
#include "studies/balance/jumps.h"
#include "studies/balance/limits.h"
#include "studies/balance/start_values.h"
#include "studies/balance/symmetry.h"

// Whether a constraint cannot be kept at rest.
static bool is_driven(qd_study *s) {
  double *point = qd_point_copy(s, s->work, s->origin);
  qd_vec_zero(s->n, point + qd_slot(s, QD_VELOCITY, 0));
  qd_function_evaluate(&s->all, point);
  for (int i = 0; i < s->n_rows; i++) {
    int rate = s->first.rate + i;
    if (s->model->rows.at[i].kind == QD_ROW_CONSTRAINT &&
        fabs(s->all.values[rate]) > qd_balanced_error * s->all.sizes[rate])
      return true;
  }
  return false;
}

// Decides which velocities are unknown, and appends their conditions to the roots.
static bool choose_motion(qd_balance_problem *p, qd_exprs *roots) {
  qd_study *s = p->study;
  bool driven = p->aim != QD_AIM_STEADY && !p->keeps_velocities && is_driven(s);
  p->moves = QD_NEW(s->work, bool, s->n);
  if (p->aim != QD_AIM_STEADY && !driven) return true;
  qd_symmetry symmetry = qd_find_symmetry(s, driven);
  if (symmetry.keeps_time) {
    p->moves = symmetry.moves;
    for (int k = 0; k < symmetry.conditions.count; k++) QD_PUSH(s->work, *roots, symmetry.conditions.at[k]);
    return true;
  }
  p->frozen = true;
  if (driven) return true;
  qd_error(s->messages, QD_NOWHERE, "there is no steady motion: the forces change with the time t");
  qd_hint(s->messages, "to see where a run has got to, use --at");
  return false;
}

// Putting in the zeros shortens the code, and spares it the infinite slopes that some drag laws have at rest.
static void put_at_rest(qd_balance_problem *p, qd_exprs *roots) {
  qd_study *s = p->study;
  qd_expr *vars = QD_NEW(s->work, qd_expr, s->n), *zeros = QD_NEW(s->work, qd_expr, s->n);
  int count = 0;
  for (int j = 0; j < s->n; j++) {
    if (p->moves[j] || p->keeps_velocities) continue;
    vars[count] = qd_var(s->graph, QD_VELOCITY, j);
    zeros[count++] = QD_ZERO;
  }
  qd_substitute(s->graph, roots->at, roots->count, vars, zeros, count);
  qd_set_zero(s->graph, roots->at, roots->count, QD_BIT(QD_ACCEL));
}

static bool depends_on_time(qd_study *s, const qd_exprs *roots) {
  if (s->shaken.count) return false; // its t is that of the shaking
  return qd_probe_depends_on(s->equations->probe, roots->at, roots->count, qd_var(s->graph, QD_TIME, 0));
}

// A state that only events change is a constant. One that nothing reads, such as a distance covered, may grow
// in a steady motion.
static void choose_states(qd_balance_problem *p, const qd_exprs *roots) {
  qd_study *s = p->study;
  qd_exprs used = qd_walk(s->graph, s->work, roots->at, roots->count, QD_BIT(QD_STATE));
  p->balanced = QD_NEW(s->work, bool, s->n_states);
  for (int k = 0; k < s->n_states && p->aim != QD_AIM_MOMENT; k++) {
    bool is_read = qd_walk_find(&used, qd_var(s->graph, QD_STATE, k)) >= 0;
    p->balanced[k] = s->model->states.at[k].rate != QD_ZERO &&
                     (is_read || (p->aim != QD_AIM_STEADY && !p->keeps_velocities));
    if (p->balanced[k]) QD_PUSH(s->work, p->free, qd_slot(s, QD_STATE, k));
  }
}

static void choose_unknowns(qd_balance_problem *p, const qd_exprs *roots) {
  qd_study *s = p->study;
  if (p->aim != QD_AIM_HOLD)
    qd_add_slots(s->work, &s->slots, p->aim == QD_AIM_MOMENT ? QD_ACCEL : QD_COORD, &p->free);
  choose_states(p, roots);
  for (int j = 0; j < s->n; j++)
    if (p->moves[j]) QD_PUSH(s->work, p->free, qd_slot(s, QD_VELOCITY, j));
  for (int k = 0; k < s->sought.count; k++) QD_PUSH(s->work, p->free, qd_slot(s, QD_PARAM, s->sought.at[k]));
  p->keeps_rate = QD_NEW(s->work, bool, s->n_rows);
  for (int i = 0; i < s->n_rows; i++) {
    bool has_velocity = qd_has(s->graph, roots->at[s->first.rate + i], QD_BIT(QD_VELOCITY));
    if (s->model->rows.at[i].kind == QD_ROW_FRICTION)
      p->keeps_rate[i] = has_velocity && p->aim == QD_AIM_STEADY;
    else
      p->keeps_rate[i] = p->aim == QD_AIM_STEADY || (has_velocity && p->aim != QD_AIM_MOMENT);
  }
}

static void add_followers(qd_balance_problem *p, qd_exprs *roots) {
  qd_arena *work = p->study->work;
  qd_followers followers = qd_find_followers(p->study);
  p->followers = followers.slots;
  for (int k = 0; k < followers.slots.count; k++) QD_PUSH(work, p->free, followers.slots.at[k]);
  for (int k = 0; k < followers.conditions.count; k++) QD_PUSH(work, *roots, followers.conditions.at[k]);
}

// To first order: the slip with the displacement in place of the velocities. At rest the slots of the
// accelerations are free, and hold the way from the start to where the friction was pinned.
static void add_pins(qd_balance_problem *p, qd_exprs *roots) {
  qd_study *s = p->study;
  qd_expr *velocities = QD_NEW(s->work, qd_expr, s->n), *displacements = QD_NEW(s->work, qd_expr, s->n);
  for (int j = 0; j < s->n; j++) {
    velocities[j] = qd_var(s->graph, QD_VELOCITY, j);
    displacements[j] = qd_sub(s->graph, qd_var(s->graph, QD_COORD, j),
                              qd_add(s->graph, qd_real(s->graph, s->origin[qd_slot(s, QD_COORD, j)]),
                                     qd_var(s->graph, QD_ACCEL, j)));
  }
  for (int i = 0; i < s->n_rows; i++)
    QD_PUSH(s->work, *roots,
            s->model->rows.at[i].kind == QD_ROW_FRICTION ? s->roots.at[s->first.rate + i] : QD_ZERO);
  qd_expr *pins = roots->at + p->first_pin;
  qd_forward(s->graph, pins, s->n_rows, velocities, displacements, s->n, pins);
}

// For pivoting, a contact's friction comes right after it.
static void number_laws(qd_balance_problem *p) {
  const qd_model *model = p->study->model;
  qd_arena *work = p->study->work;
  p->law_of_contact = QD_NEW(work, int, model->contacts.count);
  p->law_of_friction = QD_NEW(work, int, model->frictions.count);
  for (int k = 0; k < model->contacts.count; k++) {
    p->law_of_contact[k] = p->n_laws++;
    if (model->contacts.at[k].friction >= 0) p->law_of_friction[model->contacts.at[k].friction] = p->n_laws++;
  }
  for (int k = 0; k < model->frictions.count; k++)
    if (model->frictions.at[k].contact < 0) p->law_of_friction[k] = p->n_laws++;
  p->laws = QD_NEW(work, qd_law_trial, p->n_laws);
}

static void make_room(qd_balance_problem *p) {
  qd_study *s = p->study;
  int most = p->free.count + 1 + s->n_rows;
  p->solver = qd_roots_create(s->work, p->f.count, most);
  p->equations.at = QD_NEW(s->work, int, p->f.count);
  p->unknowns.at = QD_NEW(s->work, int, most);
  p->equation_of = QD_NEW(s->work, int, p->f.count);
  p->unknown_of = QD_NEW(s->work, int, s->slots.size);
  p->direction = QD_NEW(s->work, double, s->slots.size);
  double **arrays[] = {&p->x, &p->target, &p->kept, &p->scale};
  for (int k = 0; k < QD_COUNT(arrays); k++) *arrays[k] = QD_NEW(s->work, double, most);
  p->angle = QD_NEW(s->work, bool, most);
  p->before = qd_operating_point_create(s);
  p->feasible = qd_operating_point_create(s);
  p->limit_slopes = QD_NEW(s->work, qd_limit_slopes, s->model->frictions.count);
}

static void find_sparsity(qd_balance_problem *p, const qd_exprs *roots) {
  qd_study *s = p->study;
  qd_ints slots = {0};
  for (int k = 0; k < p->free.count; k++) QD_PUSH(s->work, slots, p->free.at[k]);
  qd_add_slots(s->work, &s->slots, QD_MODE, &slots);
  qd_add_slots(s->work, &s->slots, QD_FORCE, &slots);
  p->sparsity = qd_sparsity_of(s->work, s->graph, &s->slots, roots->at, roots->count, &slots);
}

static qd_balance_problem *create(qd_study *s, qd_aim aim, qd_expr surface) {
  qd_balance_problem *p = QD_NEW(s->work, qd_balance_problem, 1);
  *p = (qd_balance_problem){
      .study = s, .aim = aim, .keeps_velocities = aim == QD_AIM_MOMENT || s->moving, .most_effort = INFINITY};
  qd_exprs roots = {0};
  for (int i = 0; i < s->first.extra; i++) QD_PUSH(s->work, roots, s->roots.at[i]);
  if (p->keeps_velocities) {
    for (int i = 0; i < s->n_rows; i++) QD_PUSH(s->work, roots, qd_row_accel(s->equations, i));
    qd_forget_history(s->graph, &s->slots, roots.at, roots.count);
    qd_expand_dependents(s, roots.at, roots.count);
  }
  p->first_condition = roots.count;
  if (!choose_motion(p, &roots)) return NULL;
  if (!p->keeps_velocities) qd_forget_spins(s, p->moves);
  if (aim != QD_AIM_MOMENT) put_at_rest(p, &roots);
  bool moving = p->keeps_velocities || memchr(p->moves, true, (size_t)s->n);
  if (aim != QD_AIM_STEADY && !moving && !p->frozen) p->frozen = depends_on_time(s, &roots);
  if (surface != QD_NONE) {
    qd_combine_sides(s, &roots, surface);
    QD_PUSH(s->work, roots, surface);
  } else if (aim == QD_AIM_REST) {
    p->jumps = qd_find_jump_surfaces(s, &roots);
  }
  choose_unknowns(p, &roots);
  if (aim == QD_AIM_HOLD) add_followers(p, &roots);
  p->first_pin = roots.count;
  if (aim == QD_AIM_REST && (s->model->frictions.count > 1 || qd_has_shapes(s->model))) add_pins(p, &roots);
  p->f = qd_function_compile(s->work, s->graph, &s->slots, roots.at, roots.count, &s->variables, false);
  p->cost = qd_walk(s->graph, s->work, roots.at, roots.count, QD_EVERYTHING).count;
  find_sparsity(p, &roots);
  number_laws(p);
  make_room(p);
  return p;
}

qd_balance_problem *qd_balance_problem_create(qd_study *s, qd_aim aim) { return create(s, aim, QD_NONE); }

qd_balance_problem *qd_balance_problem_on_jump(qd_balance_problem *p, int index) {
  qd_balance_problem *on_jump = create(p->study, QD_AIM_REST, p->jumps.at[index]);
  on_jump->off_jump = p;
  return on_jump;
}

qd_operating_point qd_operating_point_create(const qd_study *s) {
  return (qd_operating_point){QD_NEW(s->work, double, s->slots.size), QD_NEW(s->work, uint8_t, s->n_rows)};
}

void qd_operating_point_copy(const qd_study *s, const qd_operating_point *from, qd_operating_point *to) {
  qd_vec_copy(s->slots.size, from->point, to->point);
  memcpy(to->rows, from->rows, (size_t)s->n_rows);
}

double qd_greatest_work(const qd_study *s, const qd_operating_point *op) {
  double work = 0;
  for (int i = 0; i < s->n_rows; i++)
    work = fmax(work, fabs(op->point[qd_slot(s, QD_FORCE, i)]) * s->travel[i]);
  return work;
}

void qd_place_at_start(const qd_balance_problem *p, qd_operating_point *op) {
  const qd_study *s = p->study;
  qd_vec_copy(s->slots.size, s->origin, op->point);
  for (int j = 0; j < s->n && !p->keeps_velocities; j++)
    if (!p->moves[j] || p->aim != QD_AIM_STEADY) op->point[qd_slot(s, QD_VELOCITY, j)] = 0;
}

static void place(qd_balance_problem *p, const double *x) {
  for (int k = 0; k < p->unknowns.count; k++) p->op->point[p->unknowns.at[k]] = x[k];
}

void qd_store_unknowns(qd_balance_problem *p) { place(p, p->x); }

void qd_set_target(qd_balance_problem *p, const double *point) {
  for (int k = 0; k < p->unknowns.count; k++) p->target[k] = point[p->unknowns.at[k]];
}

static void add_regularization(const qd_balance_problem *p, const double *x, double *values, double *sizes,
                               qd_sparse_matrix *jacobian) {
  for (int j = 0; j < p->study->n; j++) {
    double stiffness = p->regularization / (p->scale[j] * p->scale[j]);
    values[j] += stiffness * (x[j] - p->anchor[p->unknowns.at[j]]);
    sizes[j] += stiffness * fabs(x[j]);
    qd_sparse_matrix_add(jacobian, j, j, stiffness);
  }
}

static void differentiate_group(qd_balance_problem *p, const qd_ints *group, qd_sparse_matrix *jacobian) {
  bool any = false;
  for (int k = 0; k < group->count; k++) {
    p->direction[group->at[k]] = p->unknown_of[group->at[k]] >= 0;
    any |= p->unknown_of[group->at[k]] >= 0;
  }
  if (any) qd_function_along(&p->f, p->direction);
  for (int k = 0; k < group->count; k++) {
    int slot = group->at[k], unknown = p->unknown_of[slot];
    const qd_ints *roots = &p->sparsity.roots[slot];
    p->direction[slot] = 0;
    for (int i = 0; i < roots->count && unknown >= 0; i++)
      if (p->equation_of[roots->at[i]] >= 0)
        qd_sparse_matrix_put(jacobian, p->equation_of[roots->at[i]], unknown, p->f.values[roots->at[i]]);
  }
}

// The equations of limits are not in the graph, so their pattern is not known.
static void differentiate_with_limits(qd_balance_problem *p, int unknown, qd_sparse_matrix *jacobian) {
  qd_function_partial(&p->f, p->unknowns.at[unknown]);
  qd_differentiate_limits(p, p->unknowns.at[unknown]);
  for (int i = 0; i < p->equations.count; i++)
    qd_sparse_matrix_put(jacobian, i, unknown, p->f.values[p->equations.at[i]]);
}

static void evaluate(void *context, const double *x, double *values, double *sizes,
                     qd_sparse_matrix *jacobian) {
  qd_balance_problem *p = context;
  const qd_study *s = p->study;
  const qd_ints *equations = &p->equations;
  p->effort += (p->unknowns.count + 4) * (p->cost + equations->count * p->unknowns.count);
  place(p, x);
  qd_function_evaluate(&p->f, p->op->point);
  if (p->has_limits) qd_evaluate_limits(p, p->op);
  double work = p->within_limits ? s->energy + qd_greatest_work(s, p->op) : 0;
  for (int i = 0; i < equations->count; i++) {
    values[i] = p->f.values[equations->at[i]];
    sizes[i] = p->f.sizes[equations->at[i]];
    int row = equations->at[i] - s->first.overload; // a limit must weigh the same whether it is passed or not
    if (row >= 0 && row < s->n_rows) sizes[i] = qd_limit_weight * work / s->travel[row];
  }
  // Where the position is not unknown, its rounding must not weigh as if it were a force.
  for (int j = 0; j < s->n && p->position_is_fixed; j++)
    sizes[j] += qd_fixed_position_share * s->energy / s->scale[qd_slot(s, QD_COORD, j)];
  for (int k = 0; k < p->unknowns.count && p->has_limits; k++) differentiate_with_limits(p, k, jacobian);
  for (int k = 0; k < p->sparsity.groups.count && !p->has_limits; k++)
    differentiate_group(p, &p->sparsity.groups.at[k], jacobian);
  if (p->anchor && !p->position_is_fixed) add_regularization(p, x, values, sizes, jacobian);
}

static void add_equation(qd_balance_problem *p, int root) {
  p->equation_of[root] = p->equations.count;
  p->equations.at[p->equations.count++] = root;
}

static void add_row_equations(qd_balance_problem *p, int row, bool forces_only) {
  const qd_study *s = p->study;
  qd_row_state state = p->op->rows[row];
  if (state == QD_ROW_SLIDING) add_equation(p, s->first.sliding + row);
  if (p->within_limits && state == QD_ROW_HELD) add_equation(p, s->first.overload + row);
  if (forces_only || state == QD_ROW_IDLE || state == QD_ROW_SLIDING) return;
  if (p->keeps_velocities && state == QD_ROW_HELD) add_equation(p, s->first.extra + row);
  if (p->aim == QD_AIM_MOMENT) return;
  if (s->has_position[row]) add_equation(p, s->first.position + row);
  if (p->pinned && state == QD_ROW_HELD) add_equation(p, p->first_pin + row);
  if (p->keeps_rate[row]) add_equation(p, s->first.rate + row);
}

// Equation k belongs to unknown k for the coordinates and the states.
static void list_equations(qd_balance_problem *p, bool forces_only) {
  const qd_study *s = p->study;
  p->equations.count = 0;
  memset(p->equation_of, -1, (size_t)p->f.count * sizeof *p->equation_of);
  for (int j = 0; j < s->n; j++) add_equation(p, j);
  for (int k = 0; k < s->n_states; k++)
    if (p->balanced[k]) add_equation(p, s->first.state + k);
  for (int i = 0; i < s->n_rows; i++) add_row_equations(p, i, forces_only);
  for (int k = 0; k < s->model->frictions.count; k++)
    if (p->op->rows[s->model->frictions.at[k].first_row] == QD_ROW_AT_LIMIT)
      add_equation(p, s->first.excess + k);
  for (int i = p->first_condition; i < p->first_pin && !forces_only; i++) add_equation(p, i);
}

static void add_unknown(qd_balance_problem *p, int slot) {
  const qd_study *s = p->study;
  int k = p->unknowns.count++, coordinate = slot - qd_slot(s, QD_COORD, 0);
  p->unknowns.at[k] = slot;
  p->unknown_of[slot] = k;
  p->x[k] = p->op->point[slot];
  p->scale[k] = s->scale[slot];
  p->angle[k] = coordinate >= 0 && coordinate < s->n && s->angle[coordinate];
}

static void write_flags(const qd_study *s, qd_operating_point *op) {
  for (int k = 0; k < s->model->frictions.count; k++) {
    qd_row_state state = op->rows[s->model->frictions.at[k].first_row];
    op->point[qd_slot(s, QD_STUCK, k)] = state == QD_ROW_HELD || state == QD_ROW_AT_LIMIT;
  }
  for (int k = 0; k < s->model->contacts.count; k++)
    op->point[qd_slot(s, QD_CLOSED, k)] = op->rows[s->model->contacts.at[k].row] == QD_ROW_HELD;
}

void qd_write_system(qd_balance_problem *p, qd_operating_point *op, bool forces_only) {
  const qd_study *s = p->study;
  p->op = op;
  p->position_is_fixed = forces_only || p->aim == QD_AIM_HOLD;
  p->has_limits = p->within_limits || memchr(op->rows, QD_ROW_AT_LIMIT, (size_t)s->n_rows);
  write_flags(s, op);
  list_equations(p, forces_only);
  p->unknowns.count = 0;
  memset(p->unknown_of, -1, (size_t)s->slots.size * sizeof *p->unknown_of);
  for (int k = 0; k < p->free.count && !forces_only; k++) add_unknown(p, p->free.at[k]);
  if (p->off_jump && !forces_only) add_unknown(p, qd_slot(s, QD_MODE, 0));
  for (int i = 0; i < s->n_rows; i++) {
    if (op->rows[i] == QD_ROW_IDLE)
      op->point[qd_slot(s, QD_FORCE, i)] = 0;
    else
      add_unknown(p, qd_slot(s, QD_FORCE, i));
  }
  p->system = (qd_nonlinear_system){.rows = p->equations.count,
                                    .columns = p->unknowns.count,
                                    .evaluate = evaluate,
                                    .context = p,
                                    .scale = p->scale,
                                    .angle = p->angle,
                                    .measured = forces_only ? p->unknowns.count : p->free.count,
                                    .tolerance = qd_balanced_error,
                                    .is_linear = forces_only && !p->has_limits &&
                                                 !memchr(op->rows, QD_ROW_SLIDING, (size_t)s->n_rows)};
}
