#include "runtime/contact/island.h"

#include "core/linalg/vector.h"

double qd_island_load(const qd_island *is, const qd_law *law) {
  return law->load < 0 ? 1 : qd_max(is->solution->force[is->problem->laws[law->load].row], 0);
}

double qd_island_rate(const qd_island *is, int row) {
  const qd_contact_row *r = &is->problem->rows[row];
  return qd_sparse_dot(r->g, is->solution->x) + r->bias + r->compliance * is->solution->force[row];
}

// The rate of a row. It adds the sizes of that rate's terms to `size`, and the row's force to the balance.
QD_INLINE double take_row(const qd_island *is, int row, double *size) {
  const qd_contact_row *r = &is->problem->rows[row];
  const double *x = is->solution->x, force = is->solution->force[row];
  double rate = 0, terms = 0, *residual = is->solver->residual, *residual_size = is->solver->residual_size;
  for (int i = 0; i < r->g.count; i++) {
    double term = r->g.value[i] * x[r->g.index[i]];
    rate += term;
    terms += fabs(term);
  }
  for (int i = 0, count = force != 0 ? r->h.count : 0; i < count; i++) {
    double term = r->h.value[i] * force;
    residual[r->h.index[i]] += term;
    residual_size[r->h.index[i]] += fabs(term);
  }
  *size += terms;
  return rate + r->bias + r->compliance * force;
}

// The natural residual: a law holds where force - rate / mobility projects back onto the force.
QD_INLINE double law_error(const qd_island *is, int k, int n_rows) {
  const qd_law *law = &is->problem->laws[k];
  const double *force = is->solution->force + law->row;
  double mobility = is->solver->mobility[k], size = is->scale * is->solver->root_mobility[k], trial[3],
         allowed[3];
  double moved = 0, missed = 0, length = 0, load = qd_island_load(is, law);
  for (int r = 0; r < n_rows; r++) {
    double rate = take_row(is, law->row + r, &size);
    allowed[r] = trial[r] = force[r] - rate / mobility;
    moved += fabs(rate);
    length += fabs(force[r]);
  }
  if (law->kind == QD_LAW_UNILATERAL) allowed[0] = qd_max(allowed[0], 0);
  if (law->kind == QD_LAW_FRICTION)
    qd_friction_project(n_rows, allowed, law->forward * load, law->backward * load);
  bool is_inside = true;
  for (int r = 0; r < n_rows; r++) {
    is_inside &= allowed[r] == trial[r];
    missed += fabs(force[r] - allowed[r]);
  }
  // Inside its limits the residual is the rate itself, which a large force must not round away.
  double breach = is_inside ? moved : mobility * (missed - qd_contact_converged * length);
  return breach <= 0 ? 0 : breach / size;
}

QD_VECTORIZED double qd_island_error(qd_island *is) {
  const qd_contact_problem *p = is->problem;
  double *residual = is->solver->residual, *size = is->solver->residual_size, worst = 0, balance = 0;
  for (const int *j = is->unknowns; j < is->unknowns + is->n; j++) {
    residual[*j] = p->f[*j] - qd_sparse_dot(p->mass[*j], is->solution->x);
    size[*j] = is->scale * sqrt(p->inertia[*j]) + qd_sparse_dot_size(p->mass[*j], is->solution->x);
  }
  QD_EACH_LAW(k, is) {
    double error = p->laws[k].size == 1 ? law_error(is, k, 1) : law_error(is, k, p->laws[k].size);
    if (error <= worst) continue;
    worst = error;
    is->culprit = k;
  }
  for (const int *j = is->unknowns; j < is->unknowns + is->n; j++)
    if (!(fabs(residual[*j]) <= balance * size[*j])) balance = fabs(residual[*j]) / size[*j];
  return isnan(worst + balance) ? INFINITY : qd_max(worst, balance);
}

void qd_island_correct_states(qd_island *is) {
  QD_EACH_LAW(k, is) {
    const qd_law *law = &is->problem->laws[k];
    qd_law_trial trial = {law->kind, law->size, .rate_error = is->scale * is->solver->root_mobility[k]};
    for (int r = 0; r < law->size; r++) {
      trial.rate[r] = qd_island_rate(is, law->row + r);
      trial.rate_error += qd_sparse_dot_size(is->problem->rows[law->row + r].g, is->solution->x);
    }
    trial.rate_error *= qd_contact_acceptable;
    const double *force = is->solution->force + law->row, load = qd_island_load(is, law);
    double margin = law->kind == QD_LAW_UNILATERAL
                        ? force[0]
                        : qd_friction_margin(law->size, force, law->forward * load, law->backward * load);
    if (margin > qd_contact_acceptable * qd_vec_norm(law->size, force)) is->solution->state[k] = QD_HELD;
    if (law->kind != QD_LAW_BILATERAL && qd_law_direction(&trial) != QD_HELD)
      is->solution->state[k] = qd_law_direction(&trial);
  }
}
