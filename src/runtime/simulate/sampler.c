#include "runtime/simulate/sampler.h"

#include <stddef.h>

qd_sampler qd_sampler_create(qd_arena *arena, const qdot_program *program) {
  qd_sampler sampler = {.n_guards = program->guards.end,
                        .samples = QD_NEW(arena, qd_pack, QD_TIME_PACKS * program->guards.end),
                        .y = QD_NEW(arena, double, program->n_y),
                        .guards = QD_NEW(arena, double, program->guards.end)};
  if (!program->guard_lanes) return sampler;
  sampler.frame = QD_NEW(arena, qd_pack, program->frame_size);
  sampler.states = QD_NEW(arena, qd_pack, QD_TIME_PACKS * program->n_y);
  sampler.routine = qd_routine_create(arena, program->guard_lanes, (double *)sampler.frame);
  qd_routine_prepare(&sampler.routine);
  return sampler;
}

bool qd_sampler_take_one(qd_sampler *sampler, qdot_sim *sim, double t) {
  qd_stepper_interpolate(sim->stepper, t, sampler->y);
  return qd_solver_guards(sim->solver, t, sampler->y, sampler->guards);
}

// Gives every lane the run's parameters and mode.
QD_INLINE void copy_frame(qd_sampler *sampler, const qd_solver *solver) {
  const qdot_program *program = solver->program;
  bool has_new_parameters = false;
  for (int i = program->layout.of[QD_PARAM].offset, end = i + program->model->params.count; i < end; i++)
    has_new_parameters |= ((qd_mask)sampler->frame[i])[0] != ((qd_mask)qd_splat(solver->frame[i]))[0];
  qd_pack_spread(program->frame_size, solver->frame, sampler->frame);
  (has_new_parameters ? qd_routine_prepare : qd_routine_refresh)(&sampler->routine);
  sampler->mode_count = solver->mode_count;
}

QD_INLINE bool take_in_lanes(qd_sampler *sampler, qdot_sim *sim, const qd_pack times[QD_TIME_PACKS]) {
  const qdot_program *program = sim->program;
  if (!program->guard_lanes || !sim->solver->is_direct || sim->solver->nudged.count > 0 ||
      !qd_stepper_interpolate_packs(sim->stepper, times, sampler->states))
    return false;
  if (sampler->mode_count != sim->solver->mode_count || program->extremes.count > 0)
    copy_frame(sampler, sim->solver);
  qd_mask untrusted = {0};
  for (ptrdiff_t i = 0; i < QD_TIME_PACKS; i++) {
    sampler->frame[0] = times[i]; // QD_TIME comes first
    qd_routine_run(&sampler->routine, (double *)(sampler->states + i * program->n_y),
                   (double *)(sampler->samples + i * sampler->n_guards));
    untrusted |= sampler->frame[program->trusted] == 0;
  }
  return !program->guards_need_forces || !qd_mask_bits(untrusted);
}

QD_VECTORIZED bool qd_sampler_take(qd_sampler *sampler, qdot_sim *sim, double from, double to) {
  qd_pack times[QD_TIME_PACKS];
#pragma GCC unroll 2
  for (int i = 0; i < QD_TIME_PACKS; i++) {
    qd_pack nodes = qd_pack_load(qd_nodes + 1 + i * QD_WIDTH);
    times[i] = qd_pack_select(nodes < 1, from + nodes * (to - from), qd_splat(to));
  }
  if (take_in_lanes(sampler, sim, times)) return true;
  for (int i = 0; i < QD_DEGREE; i++) {
    if (!qd_sampler_take_one(sampler, sim, times[i / QD_WIDTH][i % QD_WIDTH])) return false;
    qd_pack *samples = sampler->samples + i / QD_WIDTH * sampler->n_guards;
    QD_EACH(guard, sim->stretch.watched) samples[*guard][i % QD_WIDTH] = sampler->guards[*guard];
  }
  return true;
}
