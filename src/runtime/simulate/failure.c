// Saying why a run cannot go on, or should not be trusted, in the model's own terms.
#include "runtime/simulate/sim.h"

#include "core/base/text.h"
#include "runtime/forces/numerical.h"

#include <stdio.h>

enum { NAMES_SHOWN = 4 };

qd_time_text qd_when(const qdot_sim *sim) {
  qd_time_text when;
  qd_print_into(when.text, sizeof when.text, "t = %.9g%s", qd_now(sim), sim->model->has_units ? " s" : "");
  return when;
}

// The variable of y, or NULL for an integral.
static const qd_input *variable_of(const qdot_sim *sim, int index) {
  bool is_input = index >= 0 && index < sim->program->first_integral;
  return is_input ? qd_model_input(sim->model, sim->model->params.count + index) : NULL;
}

qdot_status qd_fail_undetermined(qdot_sim *sim, int coordinate) {
  const qd_input *input = &sim->model->coords.at[coordinate].position;
  bool is_start = qd_now(sim) == 0;
  qd_error(sim->messages, input->span,
           "%s has no inertia at %s, and no constraint, damping or stiffness determines it", input->name,
           is_start ? "the start" : qd_when(sim).text);
  qd_hint(sim->messages, is_start
                             ? "give it a mass or a kinetic energy, or tie it to the others with a constraint"
                             : "these coordinates are singular here; others may describe the motion");
  return QDOT_NO_SOLUTION;
}

static const qd_part *part_of(const qdot_sim *sim, int interaction) {
  return &sim->model->parts.at[qd_interaction_of(sim, interaction)->part];
}

qdot_status qd_fail_energy_jump(qdot_sim *sim, int index) {
  const qd_switch *own = &sim->program->switches.at[index];
  qd_error(sim->messages, own->span, "the energy jumps where %s switches, at %s", own->label,
           qd_when(sim).text);
  qd_hint(sim->messages,
          "a step in an energy is an infinite force: make it continuous, or use a contact for a wall");
  return QDOT_NO_SOLUTION;
}

qdot_status qd_fail_jam(qdot_sim *sim, int interaction) {
  const qd_part *part = part_of(sim, interaction);
  qd_error(sim->messages, part->span,
           "%s cannot hold together with the other constraints at %s: the mechanism is jammed", part->label,
           qd_when(sim).text);
  qd_hint(sim->messages, "a driven link may have reached the end of its travel");
  return QDOT_NO_SOLUTION;
}

static qdot_status fail_singular(qdot_sim *sim, qd_span span) {
  qd_error(
      sim->messages, span,
      "the coordinates come too near a singular position at %s, where a combination of them has no inertia",
      qd_when(sim).text);
  qd_hint(sim->messages, "others may describe the motion; in place of a body's angles, try coord R = rotx(10 "
                         "deg), with orientation = R");
  return QDOT_NO_SOLUTION;
}

// A projection is just as large after a step that ends or begins where the coordinates are singular.
qdot_status qd_fail_discontinuous(qdot_sim *sim, int interaction) {
  if (qd_blame_singular_angles(sim)) return QDOT_NO_SOLUTION;
  const qd_part *part = part_of(sim, interaction);
  qd_stepper_interpolate(sim->stepper, sim->stepper->t_before, sim->scratch);
  if (qd_rank_loses_inertia(sim, sim->stepper->y) || qd_rank_loses_inertia(sim, sim->scratch))
    return fail_singular(sim, part->span);
  qd_error(sim->messages, part->span,
           "%s cannot be followed from t = %.9g to %s: as it is written, it jumps, has a corner or is "
           "infinite in between",
           part->label, sim->stepper->t_before, qd_when(sim).text);
  qd_hint(sim->messages, "round off a corner, and do without tan, atan2 or a division: sin(a)*cos(b) = "
                         "k*cos(a)*sin(b) for tan(a) = k*tan(b)");
  return QDOT_NO_SOLUTION;
}

static qdot_status fail_undefined(qdot_sim *sim, int index) {
  const qd_input *input = variable_of(sim, index);
  qd_error(sim->messages, input ? input->span : QD_NOWHERE, "the rate of %s is undefined or infinite at %s",
           input ? input->name : "an integral", qd_when(sim).text);
  qd_hint(
      sim->messages,
      "look for a division by zero, the root or logarithm of a negative number, or an inertia that vanishes");
  return QDOT_NO_SOLUTION;
}

static int first_undefined(const qdot_sim *sim) {
  const qdot_program *program = sim->program;
  const qd_solver *solver = sim->solver;
  const double *rate = solver->was_numerical && program->kernels[QD_K_TERMS] ? solver->outputs[QD_K_TERMS]
                                                                             : solver->rate + program->n;
  for (int j = 0; j < program->n; j++)
    if (!isfinite(rate[j])) return program->n + j;
  return program->n;
}

// The guard of a sliding friction whose load depends on its own force, or else of a surface; or -1.
static int coupled_guard(const qdot_sim *sim) {
  QD_EACH(i, sim->solver->active)
  if (sim->solver->modes[*i].state != QD_HELD && qd_is_coupled(sim->solver, *i))
    return qd_guard_of(sim->program, *i, 0);
  return sim->run->n_surfaces > 0 ? sim->solver->surfaces[0].index : -1;
}

qdot_status qd_fail_to_solve(qdot_sim *sim) {
  const qd_solver *solver = sim->solver;
  switch (solver->result) {
  case QD_UNBALANCED: return qd_fail_undetermined(sim, solver->culprit);
  case QD_NO_LOAD:
    return qd_reach_impasse(sim, QD_GAVE_UP,
                            solver->culprit >= 0 ? qd_guard_of(sim->program, solver->culprit, 0)
                                                 : coupled_guard(sim));
  case QD_TOO_LARGE: return qd_reach_impasse(sim, QD_TOO_MANY, -1);
  default: return fail_undefined(sim, first_undefined(sim));
  }
}

qdot_status qd_fail_to_step(qdot_sim *sim, qd_step_result result) {
  if (result == QD_STEP_NO_MEMORY) {
    qd_error(sim->messages, QD_NOWHERE, "out of memory");
    return QDOT_NO_MEMORY;
  }
  if (qd_blame_singular_angles(sim)) return QDOT_NO_SOLUTION;
  if (result == QD_STEP_UNDEFINED && sim->solver->result != QD_SOLVED) return qd_fail_to_solve(sim);
  int guard = coupled_guard(sim);
  if (guard >= sim->program->guards.interactions && sim->solver->load_pivot < qd_near_paradox)
    return qd_reach_impasse(sim, QD_PARADOX, guard);
  int slip = sim->program->has_plane_slips
                 ? qd_planes_stiffest(sim, qd_same_instant * qd_now(sim) / sim->options.tolerance)
                 : -1;
  if (slip >= 0 && result == QD_STEP_VANISHED)
    return qd_reach_impasse(sim, QD_STIFF_SLIP, qd_guard_of(sim->program, slip, 0));
  if (result == QD_STEP_UNDEFINED) return fail_undefined(sim, sim->stepper->culprit);
  const qd_input *input = variable_of(sim, sim->stepper->culprit);
  if (qd_rank_loses_inertia(sim, sim->stepper->y))
    return fail_singular(sim, input ? input->span : QD_NOWHERE);
  qd_error(sim->messages, input ? input->span : QD_NOWHERE,
           "the motion blows up at %s: %s changes without bound", qd_when(sim).text,
           input ? input->name : "an integral");
  qd_hint(sim->messages, "a force may be infinite there, or the inertia may vanish");
  return QDOT_NO_SOLUTION;
}

// ---- Impasses ----

qdot_status qd_reach_impasse(qdot_sim *sim, qd_impasse_kind kind, int guard) {
  sim->impasse = (qd_impasse){kind, guard};
  return QDOT_NO_SOLUTION;
}

typedef struct {
  const char *label;
  qd_span span;
} place;

static place place_of(const qdot_sim *sim, int guard) {
  const qdot_program *program = sim->program;
  const qd_part *part = NULL;
  if (guard >= 0 && guard < program->guards.limits)
    return (place){program->switches.at[guard].label, program->switches.at[guard].span};
  if (guard >= program->guards.interactions)
    part = part_of(sim, (guard - program->guards.interactions) / QD_GUARDS_EACH);
  for (int i = 0; i < sim->model->events.count && !part; i++)
    if (sim->transition.is_due[i]) part = &sim->model->parts.at[sim->model->events.at[i].part];
  return part ? (place){part->label, part->span} : (place){"the model", QD_NOWHERE};
}

typedef struct {
  char text[400];
} cause_text;

static cause_text cause_of(const qdot_sim *sim, qd_impasse impasse) {
  static const char *const words[][2] = {
      [QD_PARADOX] = {"no finite force at ", " obeys the laws of rigid friction (Painlevé's paradox)"},
      [QD_GAVE_UP] = {"the search for forces that obey the laws of contact and friction gave up at ", ""},
      [QD_ENDLESS] = {"", " chatters: it switches back and forth without end"},
      [QD_TOO_DENSE] = {"", " and what it acts with switch too often for each switch to be located"},
      [QD_STIFF_SLIP] = {"the slow slip of ", " turns too fast to be followed"},
      [QD_TOO_MANY] = {"more coordinates, contacts, frictions and constraints of ",
                       " act together than there is room for"},
  };
  cause_text cause;
  (void)qd_print_into(cause.text, sizeof cause.text, "%s%.200s%s", words[impasse.kind][0],
                      place_of(sim, impasse.guard).label, words[impasse.kind][1]);
  return cause;
}

void qd_report_impasse(qdot_sim *sim) {
  qd_impasse impasse = sim->impasse;
  sim->impasse.kind = QD_NO_IMPASSE;
  if (impasse.kind == QD_JAMMED) {
    qd_fail_jam(sim, (impasse.guard - sim->program->guards.interactions) / QD_GUARDS_EACH);
    return;
  }
  qd_error(sim->messages, place_of(sim, impasse.guard).span, "at %s, %s", qd_when(sim).text,
           cause_of(sim, impasse).text);
  if (sim->model->solver.method == QDOT_METHOD_EVENTS)
    qd_hint(sim->messages, "time steps can get through this: leave --method out");
  else if (impasse.kind == QD_ENDLESS)
    qd_hint(sim->messages,
            "each side of the switch drives the motion to the other; give it a dead band or a delay");
  else if (sim->run->method.is_stepping)
    qd_hint(sim->messages,
            "this was in a time step of %g; try a shorter --step, or let the supports yield through springs",
            sim->run->method.step);
}

void qd_warn_of_steps(qdot_sim *sim, const qd_takeover *takeover) {
  const char *unit = sim->model->has_units ? " s" : "";
  bool is_over = !isnan(takeover->to);
  char count[48] = "", end[48] = " on";
  if (takeover->count > 1) (void)qd_print_into(count, sizeof count, " in %d stretches", takeover->count);
  if (is_over) (void)qd_print_into(end, sizeof end, " to %.6g%s", takeover->to, unit);
  if (takeover->cause.kind == QD_NO_IMPASSE)
    qd_warning(sim->messages, QD_NOWHERE, "no step was given, so the time steps %s %g%s",
               is_over ? "were up to" : "are about", takeover->step, unit);
  else
    qd_warning(sim->messages, place_of(sim, takeover->cause.guard).span,
               "time steps of %s%g%s took over%s from t = %.6g%s%s, because %s", is_over ? "up to " : "",
               takeover->step, unit, count, takeover->from, is_over ? "" : unit, end,
               cause_of(sim, takeover->cause).text);
  qd_hint(sim->messages,
          "each switch then has an error in proportion to the step; a shorter --step shows how large");
}

// ---- Warnings ----

void qd_warn_of_redundancy(qdot_sim *sim) {
  const qd_model *model = sim->model;
  const qd_solver *solver = sim->solver;
  char names[256] = "";
  int first = -1, last = -1, count = 0;
  bool has_shapes = false, are_least = !sim->run->method.is_stepping;
  if (sim->run->warned_of_redundancy) return;
  QD_EACH(i, solver->active) {
    const qd_interaction *own = qd_interaction_of(sim, *i);
    bool is_indeterminate = false;
    for (int r = 0; r < own->size && solver->modes[*i].state == QD_HELD; r++)
      is_indeterminate |= solver->numerical->rank.is_unknown[own->row[r]];
    are_least &= qd_vec_largest(3, solver->modes[*i].reference) == 0;
    bool is_unread = model->rows.at[own->row[0]].pair > 0 && !*model->parts.at[own->part].name;
    if (!is_indeterminate || is_unread || own->part == last) continue;
    has_shapes |= model->rows.at[own->row[0]].pair > 0;
    size_t length = strlen(names);
    if (count <= NAMES_SHOWN)
      (void)qd_print_into(names + length, sizeof names - length, "%s%s", count ? ", " : "",
                          count < NAMES_SHOWN ? model->parts.at[own->part].label : "...");
    if (count++ == 0) first = own->part;
    last = own->part;
  }
  // The components of one slip may repeat each other; its force is then along it, and known.
  if (count == 0 || (count == 1 && !has_shapes && model->parts.at[first].kind != QD_PART_CONSTRAINT)) return;
  sim->run->warned_of_redundancy = true;
  qd_warning(sim->messages, model->parts.at[first].span,
             "statics cannot determine the forces of %s: they are redundant", names);
  qd_hint(sim->messages, "the motion is right; the forces given are %s",
          are_least ? "the set with the least sum of squares" : "one of the sets that obey the laws");
}

void qd_warn_of_heat(qdot_sim *sim) {
  const double *heat = sim->solver->outputs[QD_K_HEAT];
  int worst = 0;
  for (int i = 0; i < sim->program->heat_terms.count; i++)
    if (heat[i] < heat[worst]) worst = i;
  sim->run->warned_of_heat = true;
  qd_warning(sim->messages, sim->model->terms.at[sim->program->heat_terms.at[worst]].span,
             "this dissipation feeds energy in by %s", qd_when(sim).text);
  qd_hint(sim->messages, "to resist motion both ways, take the speed through abs(), as in c*abs(x')^3/3");
}

bool qd_hint_at_rest(const qdot_sim *sim, qdot_messages *messages) {
  const qdot_program *program = sim->program;
  if (program->uses_time || isfinite(sim->stretch.next_clock) || sim->run->method.is_stepping ||
      qd_vec_largest(program->first_integral, sim->stepper->rate) != 0)
    return false;
  const qd_part *holder = NULL;
  QD_EACH(i, sim->solver->active)
  if (qd_interaction_of(sim, *i)->kind == QD_ROW_FRICTION && sim->solver->modes[*i].state == QD_HELD)
    holder = part_of(sim, *i);
  if (holder)
    qd_hint(
        messages,
        "the model is at rest, because %s has stuck; a velocity that stops at 0 meets `<= 0`, but not `< 0`",
        holder->label);
  else
    qd_hint(messages, "the model is at rest, because its forces balance exactly; a small start velocity or "
                      "offset sets it off");
  return true;
}

void qd_warn_of_gain(qdot_sim *sim, int contact) {
  if (sim->run->warned_of_gain) return;
  sim->run->warned_of_gain = true;
  const qd_part *part = part_of(sim, contact);
  qd_warning(sim->messages, part->span, "the impact of %s at %s gains energy", part->label,
             qd_when(sim).text);
  qd_hint(sim->messages, "Newton's law of restitution can do so where friction or other contacts take part; "
                         "lower the restitution");
}

void qd_warn_of_no_rebound(qdot_sim *sim, int contact) {
  const qd_part *part = part_of(sim, contact);
  qd_warning(sim->messages, part->span,
             "%s is wedged and has no room to rebound, so its restitution counts as 0", part->label);
}
