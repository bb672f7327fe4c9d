// The length of a time step that was not given: a share of the time scale of the motion, rounded to 1, 2
// or 5.
#include "runtime/forces/numerical.h"
#include "runtime/simulate/stepping/moreau.h"

static const double fading = 0.999;     // of the largest acceleration and jerk, in a step
static const double least_change = 2.5; // a step stays until one that differs by this factor is wanted

enum { STEPS_A_CHANGE = 4, STEPS_A_PEAK = 32, TENTH = 10 };

static double round_down(double x) {
  double unit = pow(10, floor(log10(x))), digit = x / unit;
  return unit * (digit >= 5 ? 5 : digit >= 2 ? 2 : 1);
}

// The smooth force that was last worked out, over the root of its inertia.
static double scaled_force(const qd_solver *solver, int j) {
  double root = sqrt(solver->weight[j]);
  return solver->program->kernels[QD_K_TERMS] ? solver->outputs[QD_K_TERMS][j] / root
                                              : solver->outputs[QD_K_RATE][solver->program->n + j] * root;
}

static double pull_of(const qdot_sim *sim) {
  double pull = 0;
  for (int j = 0; j < sim->program->n; j++) pull = qd_max(fabs(scaled_force(sim->solver, j)), pull);
  return isfinite(pull) ? pull : 0;
}

// The largest coordinate or velocity so far, in the metric of the inertia.
static double largest(const qdot_sim *sim, int first) {
  double most = 0;
  for (int j = 0; j < sim->program->n; j++)
    most = qd_max(sqrt(sim->solver->weight[j]) *
                      qd_max(sim->stepper->scale[first + j], fabs(sim->state.y[first + j])),
                  most);
  return most;
}

// The time in which an acceleration gives the largest speed so far. At the start that is none, and the time
// of a fall through the model's size stands in.
static double time_scale(const qdot_sim *sim, double accel) {
  double length = largest(sim, 0), longest = qd_max(sim->program->duration, qd_now(sim)) / TENTH;
  if (accel == 0) return longest;
  double fall = length > 0 ? qd_min(sqrt(length / accel), longest) : longest;
  return qd_min(qd_max(largest(sim, sim->program->n) / accel, fall / TENTH), longest);
}

double qd_step_length_first(qdot_sim *sim) {
  if (sim->model->solver.step > 0) return sim->step_share * sim->model->solver.step;
  qd_solver_move(sim->solver, qd_now(sim), sim->state.y);
  qd_inertia_terms(sim->solver);
  return round_down(sim->step_share * qd_step_share * time_scale(sim, pull_of(sim)));
}

// Whether a switch of the time alone has left its piece by then.
static bool has_switched_by(qdot_sim *sim, double t) {
  qd_solver_move(sim->solver, t, sim->state.y);
  const double *arguments = qd_solver_run(sim->solver, QD_K_GUARDS);
  QD_EACH(i, sim->program->lasting_switches) {
    const qd_switch *own = &sim->program->switches.at[*i];
    double low = 0, high = 0, piece = sim->solver->pieces[2 * *i];
    qd_piece_bounds(own, piece, &low, &high);
    if (own->variable < 0 && sim->program->guard_moves[*i] && !own->needs_forces && low < high &&
        (arguments[*i] < low || arguments[*i] > high))
      return true;
  }
  return false;
}

double qd_step_length_limit(qdot_sim *sim, double h) {
  double t = qd_now(sim), least = qd_noticeable * h;
  while (sim->model->solver.step == 0 && h > least && qd_may_miss_force_ahead(sim, STEPS_A_PEAK * h))
    sim->run->method.step = h /= 2;
  if (sim->program->lasting_switches.count == 0 || !has_switched_by(sim, t + h - least)) return h;
  double before = 0;
  while (h - before > qd_time_resolution(t + h))
    *(has_switched_by(sim, t + (before + h) / 2) ? &h : &before) = (before + h) / 2;
  return qd_max(h, least);
}

// Contacts make the accelerations flicker, so the jerk is that of the smooth forces, unless rows drive the
// motion.
static void measure_motion(qdot_sim *sim, bool is_smooth) {
  qd_method_state *method = &sim->run->method;
  qd_moreau *m = sim->moreau;
  method->top_accel *= fading;
  method->top_jerk *= fading;
  for (int j = 0; j < m->rule.n; j++) {
    double accel = m->rule.z[j] * sqrt(sim->solver->weight[j]),
           force = m->projects ? accel : scaled_force(sim->solver, j);
    if (is_smooth) method->top_accel = qd_max(fabs(accel), method->top_accel);
    if (is_smooth && m->rule.theta[j] < 1)
      method->top_jerk = qd_max(fabs(force - m->last_force[j]) / m->rule.h, method->top_jerk);
    m->last_force[j] = force;
  }
}

void qd_step_length_adapt(qdot_sim *sim) {
  qd_method_state *method = &sim->run->method;
  const qd_moreau *m = sim->moreau;
  if (sim->model->solver.step > 0) return;
  method->n_alike = m->rule.h == method->step ? method->n_alike + 1 : 0;
  measure_motion(sim, method->n_smooth > 1 && method->n_alike > 2 && !m->has_switched && !m->has_impact);
  if (method->n_alike < STEPS_A_CHANGE) return;
  double pull = pull_of(sim), accel = method->top_accel > qd_good_enough * pull ? method->top_accel : 0;
  double scale = time_scale(sim, method->n_smooth > 1 ? accel : qd_max(accel, pull));
  double speed = qd_max(largest(sim, m->rule.n), qd_max(accel, pull) * scale / TENTH);
  if (method->top_jerk > 0) scale = qd_min(sqrt(speed / method->top_jerk), scale);
  double wanted = sim->step_share * qd_step_share * scale;
  if (wanted >= method->step / least_change && wanted <= least_change * method->step) return;
  method->step =
      round_down(method->step * (wanted > method->step ? least_change : 0.5) * (1 + qd_noticeable));
  method->n_alike = 0;
}
