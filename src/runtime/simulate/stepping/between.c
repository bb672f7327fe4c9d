// Between two time steps: switches take their pieces, limits are checked, and events fire.
#include "runtime/simulate/stepping/moreau.h"

qdot_status qd_step_cross_switches(qdot_sim *sim, bool *any) {
  const qd_moreau *m = sim->moreau;
  if (sim->program->switches.count == 0) return QDOT_OK;
  qd_pieces_take_back(sim);
  qd_solver_mode_changed(sim->solver);
  qd_solver_move(sim->solver, qd_now(sim), sim->state.y);
  *any = qd_pieces_follow(sim, true);
  qd_pieces_revise(sim, true);
  QD_EACH(i, sim->solver->switches)
  if (sim->program->may_jump && sim->transition.has_crossed[*i])
    QD_TRY(qd_pieces_check_passage(sim, *i, sim->state.switches[*i].kept_piece, m->rule.t, m->y_before));
  sim->transition.has_jumped = false;
  return QDOT_OK;
}

// The next step's impulses mend the velocities.
static qdot_status mend_jump(qdot_sim *sim) {
  qd_modes_remember(sim);
  qd_restore_constraints(sim);
  qd_solver_move(sim->solver, qd_now(sim), sim->state.y);
  qd_solver_measure_terms(sim->solver);
  QD_EACH(i, sim->solver->active)
  if (qd_interaction_of(sim, *i)->kind == QD_ROW_CONTACT) sim->solver->modes[*i].is_pending = true;
  return qd_check_gaps(sim);
}

qdot_status qd_step_fire_events(qdot_sim *sim, bool *any) {
  enum { MOST_ROUNDS = 1000 };
  bool has_fired = true;
  for (int round = 0; has_fired; round++) {
    if (round == MOST_ROUNDS) return qd_reach_impasse(sim, QD_ENDLESS, -1);
    if (sim->transition.has_jumped) QD_TRY(mend_jump(sim));
    qd_solver_move(sim->solver, qd_now(sim), sim->state.y);
    if (round > 0 || sim->transition.has_jumped) qd_pieces_follow(sim, true);
    sim->transition.has_jumped = false;
    if (sim->moreau->watches_guards) {
      qd_solver_run(sim->solver, QD_K_OTHER_SIZES);
      QD_TRY(qd_guards_review(sim));
    }
    QD_TRY(qd_events_fire(sim, &has_fired));
    *any |= has_fired;
  }
  sim->stretch.next_clock = qd_events_next_clock(sim);
  return QDOT_OK;
}
