// The laws of a time step, on the rates u at its end. A contact whose gap is g at the middle of the step
// keeps u >= -g / h, so that it lands exactly (Stewart and Trinkle 1996). One that rebounds keeps Newton's
// law.
#include "runtime/simulate/stepping/moreau.h"

// A rate counts as an impact's if the smooth forces would need more than so many steps to give it.
enum { STEPS_OF_PULL = 2, WEDGED_SHARE = 10 };

// The rate that the step starts with: projection may have turned the velocities ahead.
static double start_rate(qdot_sim *sim, int i, const qd_row_values *values, int r) {
  const qd_moreau *m = sim->moreau;
  if (!m->projects) return values->rate[r];
  return qd_sparse_dot(qd_jacobian_row(sim->program, i, values, r), m->base + sim->program->n) +
         values->drift[r];
}

static double end_rate(qdot_sim *sim, int i, const qd_row_values *values, int r) {
  const qd_midpoint *rule = &sim->moreau->rule;
  return start_rate(sim, i, values, r) +
         rule->h * qd_sparse_dot(qd_jacobian_row(sim->program, i, values, r), rule->z);
}

// A step may be cut short of that, to end on a tick.
static double usual_step(const qdot_sim *sim) { return qd_max(sim->moreau->rule.h, sim->run->method.step); }

// The part of a row's bias that takes its rate away. What was held has only the last step's error for a rate
// at the start. A short step takes away its share of that, for all of it would take forces far from the true
// ones.
static double stopping(qdot_sim *sim, int i, const qd_row_values *values, int r) {
  double h = sim->moreau->rule.h, rate = start_rate(sim, i, values, r);
  bool has_error_only = sim->moreau->laws[i].was_held && !sim->solver->modes[i].is_pending;
  if (!has_error_only || h == usual_step(sim)) return rate / h;
  return (rate - h / 2 * values->bias[r]) / usual_step(sim) + values->bias[r] / 2;
}

static double slow_rate(qdot_sim *sim, int i, const qd_row_values *values) {
  double pull = qd_sparse_dot_size(qd_jacobian_row(sim->program, i, values, 0), sim->moreau->pull);
  return STEPS_OF_PULL * usual_step(sim) * (pull + fabs(values->bias[0]));
}

// What a step is to close. A contact that stays closed makes up for what its curvature gains in this step. It
// keeps what the curvature makes of the longest step, for a shorter one could close that only by a wrong
// force; and what rounding leaves, for no motion of a pile can close all such gaps together.
static double gap_of(qdot_sim *sim, int i, const qd_row_values *values) {
  double size = qd_gap_size(sim, i), gap = values->position, h = sim->moreau->rule.h;
  if (gap <= qd_law_slack * size) return 0;
  if (!sim->moreau->laws[i].was_held || sim->solver->modes[i].is_pending) return gap;
  const qd_method_state *method = &sim->run->method;
  double longest = qd_max(usual_step(sim), method->takeovers[method->n_takeovers - 1].step),
         curvature = qd_max(values->bias[0], 0);
  double excess = qd_max(gap - fabs(values->bias[0]) * longest * longest - qd_redundant_slack * size, 0);
  return qd_min(gap, h * h * (curvature / 2 + excess / (longest * longest)));
}

double qd_step_next_gap(qdot_sim *sim, int i) {
  const qd_row_values *values = qd_solver_rows(sim->solver, i);
  double h = sim->moreau->rule.h;
  return gap_of(sim, i, values) + h * (end_rate(sim, i, values, 0) + h / 2 * qd_min(values->bias[0], 0));
}

void qd_step_laws_begin(qdot_sim *sim) {
  QD_EACH(i, sim->solver->awake) {
    qd_mode *mode = &sim->solver->modes[*i];
    const qd_interaction *own = qd_interaction_of(sim, *i);
    bool takes_part = own->kind != QD_ROW_CONTACT || mode->state == QD_HELD;
    if (!takes_part) {
      const qd_row_values *values = qd_solver_rows(sim->solver, *i);
      takes_part =
          values->position + sim->moreau->rule.h * (values->rate[0] - slow_rate(sim, *i, values)) <= 0;
    }
    mode->is_static = mode->acts && mode->state == QD_HELD;
    qd_step_law *law = &sim->moreau->laws[*i];
    *law = (qd_step_law){.takes_part = takes_part,
                         .was_held = mode->is_static,
                         .is_landing = law->is_landing && mode->is_pending,
                         .has_passed = law->passes};
  }
}

// Whether the contact's normal impulse changes its slip, as at a corner and not on a disc.
static bool is_eccentric(qdot_sim *sim, int i) {
  qd_solver *solver = sim->solver;
  if (i + 1 == sim->program->interactions.count || !qd_interaction_of(sim, i + 1)->is_of_contact ||
      solver->modes[i + 1].is_smooth)
    return false;
  qd_sparse normal = qd_jacobian_row(sim->program, i, qd_solver_rows(solver, i), 0);
  double coupling = 0;
  for (int r = 0; r < qd_interaction_of(sim, i + 1)->size; r++) {
    qd_sparse slip = qd_jacobian_row(sim->program, i + 1, qd_solver_rows(solver, i + 1), r);
    double sum = 0;
    for (int a = 0; a < normal.count; a++)
      for (int b = 0; b < slip.count; b++)
        if (normal.index[a] == slip.index[b])
          sum += normal.value[a] * slip.value[b] / solver->weight[slip.index[b]];
    coupling += fabs(sum);
  }
  return coupling > qd_noticeable * sqrt(solver->sizes[i].mobility * solver->sizes[i + 1].mobility);
}

// Without projection, what a convex gap gains by its curvature is left for the next step to close, so that no
// change of the velocities can make bodies overlap.
static double pose_contact(qdot_sim *sim, int i, const qd_row_values *values, bool may_rebound) {
  qd_step_law *law = &sim->moreau->laws[i];
  double h = sim->moreau->rule.h, rate = start_rate(sim, i, values, 0), gap = gap_of(sim, i, values);
  double slow = slow_rate(sim, i, values), rebound = -values->restitution * rate;
  law->is_struck = law->is_knocked || (-rate > slow && gap + h * rate < 0);
  law->rebounds =
      may_rebound && law->is_struck && (rebound > slow || law->is_knocked) && !qd_lacks_inertia(sim, i);
  law->leeway = law->rebounds ? -rebound : gap / h;
  // A landing parts the impulse over two steps, and where the slip turns round in them Coulomb's law on the
  // parts is not that on the whole. So this one passes, to be parted and to take all of it in the next step.
  law->passes = law->is_struck && !law->rebounds && !law->was_held && !law->has_passed && gap > 0 &&
                is_eccentric(sim, i);
  if (law->passes) law->leeway = slow - 2 * rate;
  law->is_wedged |= !may_rebound;
  double curvature = sim->moreau->projects ? values->bias[0] : qd_min(values->bias[0], 0);
  return stopping(sim, i, values, 0) + law->leeway / h +
         (law->is_wedged ? qd_max(curvature, 0) : curvature) / 2;
}

void qd_step_laws_pose(qdot_sim *sim, bool may_rebound) {
  qd_moreau *m = sim->moreau;
  m->taking_part.count = 0;
  QD_EACH(i, sim->solver->awake) {
    const qd_interaction *own = qd_interaction_of(sim, *i);
    qd_mode *mode = &sim->solver->modes[*i];
    mode->is_free =
        own->is_of_contact ? m->laws[*i - 1].takes_part && !mode->is_smooth : m->laws[*i].takes_part;
    if (!mode->is_free) continue;
    m->taking_part.at[m->taking_part.count++] = *i;
    const qd_row_values *values = qd_solver_rows(sim->solver, *i);
    for (int r = 0; r < own->size; r++)
      m->bias[own->row[r]] = own->kind == QD_ROW_CONTACT ? pose_contact(sim, *i, values, may_rebound)
                                                         : stopping(sim, *i, values, r) + values->bias[r] / 2;
  }
}

// What was stuck, or would turn back within the step, has come to rest: it goes on only past its static
// limit.
static bool revise_friction(qdot_sim *sim, int i) {
  const qd_interaction *own = qd_interaction_of(sim, i);
  const qd_row_values *values = qd_solver_rows(sim->solver, i);
  qd_mode *mode = &sim->solver->modes[i];
  qd_step_law *law = &sim->moreau->laws[i];
  bool has_one_limit = values->mu[QD_FORWARDS] == values->mu_s[QD_FORWARDS] &&
                       values->mu[QD_BACKWARDS] == values->mu_s[QD_BACKWARDS];
  if (has_one_limit || mode->state == QD_HELD || law->has_given_way ||
      (own->is_of_contact && mode[-1].state != QD_HELD))
    return false;
  double onward = 0;
  for (int r = 0; r < own->size; r++) onward -= values->rate[r] * sim->solver->force[own->row[r]];
  if (!mode->is_static && onward > 0) return false;
  law->has_given_way = mode->is_static;
  mode->is_static = !mode->is_static;
  return true;
}

// An elastic contact that another's impulse closes within the step must not take that as a landing.
static bool revise_contact(qdot_sim *sim, int i) {
  const qd_row_values *values = qd_solver_rows(sim->solver, i);
  qd_step_law *law = &sim->moreau->laws[i];
  if (law->was_held || law->rebounds || law->is_knocked || law->leeway == 0) return false;
  law->is_knocked = sim->solver->modes[i].state == QD_HELD &&
                    values->restitution * sim->moreau->rule.h *
                            sim->solver->force[qd_interaction_of(sim, i)->row[0]] *
                            sim->solver->sizes[i].mobility >
                        STEPS_OF_PULL * slow_rate(sim, i, values);
  return law->is_knocked;
}

// A concave gap must open a little to stay closed. That takes a tiny share of its bodies' energy, unless they
// are wedged, and only a leap can open it. What it loses by its curvature is then left to be parted.
static bool revise_wedge(qdot_sim *sim, int i) {
  const qd_row_values *values = qd_solver_rows(sim->solver, i);
  const qd_midpoint *rule = &sim->moreau->rule;
  qd_step_law *law = &sim->moreau->laws[i];
  double work =
      -sim->solver->force[qd_interaction_of(sim, i)->row[0]] * values->bias[0] * rule->h * rule->h / 2;
  if (law->is_wedged || work <= 0 ||
      sim->program->templates.at[qd_interaction_of(sim, i)->template].is_driven)
    return false;
  qd_sparse row = qd_jacobian_row(sim->program, i, values, 0);
  double energy = 0;
  for (const int *j = row.index; j < row.index + row.count; j++)
    energy += sim->solver->weight[*j] * rule->y[rule->n + *j] * rule->y[rule->n + *j] / 2;
  return law->is_wedged = work > energy / WEDGED_SHARE;
}

bool qd_step_laws_revise(qdot_sim *sim) {
  qd_moreau *m = sim->moreau;
  bool has_changed = false;
  QD_EACH(i, sim->solver->awake) {
    qd_row_kind kind = qd_interaction_of(sim, *i)->kind;
    if (kind == QD_ROW_FRICTION && sim->solver->modes[*i].is_free) has_changed |= revise_friction(sim, *i);
    if (kind == QD_ROW_CONTACT && sim->solver->modes[*i].is_free)
      has_changed |= revise_contact(sim, *i) || revise_wedge(sim, *i);
    if (kind != QD_ROW_CONTACT || sim->solver->modes[*i].is_free) continue;
    double gap = qd_step_next_gap(sim, *i);
    m->laws[*i] = (qd_step_law){.takes_part = gap < 0, .has_passed = m->laws[*i].has_passed};
    has_changed |= gap < 0;
  }
  return has_changed;
}

// A landing takes two steps, and its impact is logged with the second.
static void end_contact(qdot_sim *sim, int i, const qd_row_values *values) {
  qd_mode *mode = &sim->solver->modes[i];
  qd_step_law *law = &sim->moreau->laws[i];
  bool is_held = mode->state == QD_HELD, was_pending = law->was_held && mode->is_pending;
  bool is_above = law->leeway > STEPS_OF_PULL * sim->moreau->rule.h * fabs(values->bias[0]);
  mode->is_pending = is_held && (law->rebounds || (is_above && (!law->was_held || was_pending)));
  sim->moreau->has_impact |= is_held && (law->is_struck || was_pending);
  bool is_new = is_held && law->is_struck && (!law->was_held || law->rebounds);
  law->has_impact = law->is_landing || (is_new && (law->rebounds || !mode->is_pending));
  law->is_landing = is_new && !law->has_impact;
}

void qd_step_laws_end(qdot_sim *sim, double *y) {
  qd_moreau *m = sim->moreau;
  qd_solver *solver = sim->solver;
  QD_EACH(i, m->taking_part) {
    const qd_interaction *own = qd_interaction_of(sim, *i);
    const qd_row_values *values = qd_solver_rows(solver, *i);
    if (own->kind == QD_ROW_CONTACT) end_contact(sim, *i, values);
    // A slip that turns back may be held for the one step in which it does.
    if (own->kind == QD_ROW_FRICTION)
      solver->modes[*i].is_pending = solver->modes[*i].state == QD_HELD && !m->laws[*i].was_held;
    double start[3], mean[3];
    for (int r = 0; r < own->size; r++) {
      start[r] = start_rate(sim, *i, values, r);
      mean[r] = (start[r] + end_rate(sim, *i, values, r)) / 2;
      solver->modes[*i].way[r] = -solver->force[own->row[r]];
    }
    if (sim->model->parts.at[own->part].kind != QD_PART_CONTACT) continue;
    qd_solver_book(solver, *i, start, values->drift, 1, m->rate_before);
    qd_solver_book(solver, *i, mean, values->drift, m->rule.h, y);
  }
}

void qd_step_laws_log_impacts(qdot_sim *sim) {
  int counted = -1;
  QD_EACH(i, sim->moreau->taking_part) {
    if (sim->moreau->laws[*i].has_impact) qd_count_impact(sim, *i, &counted);
  }
}
