// The forces that the model's parts apply to each body.
#include "output/report/scene/diagrams.h"

// Forces between two bodies name the other.
static void add_load(qd_diagrams *d, int part, qd_cause cause, const qd_load *load) {
  qd_scene *s = d->s;
  const qd_part *source = &s->r->model->parts.at[part];
  qd_influences influences = qd_influences_of(s, load);
  for (int i = 0; i < influences.count; i++) {
    const qd_influence *on = &influences.at[i];
    bool is_pair = influences.count == 2 && on->has_force && influences.at[!i].has_force;
    cause.from = is_pair ? qd_body_label(s, influences.at[!i].body) : NULL;
    cause.doubt = NULL;
    if (on->is_guess && source->kind != QD_PART_TORQUE)
      d->of[on->body].doubt = cause.doubt = qd_format(
          s->r->arena, "`%s` is written with coordinates, which give its work but not its line of action",
          source->label);
    if (!on->has_force || source->kind == QD_PART_ENERGY) qd_add_couple(d, on->body, cause, on->moment);
    if (!on->has_force) continue;
    qd_arrow *arrow = qd_add_arrow(d, on->body, cause, on->force, qd_point_of_action(s, part, on));
    if (arrow) arrow->unnamed = qd_plus(s->g, arrow->unnamed, on->unnamed);
  }
}

static bool is_body(const qd_part *part) {
  return part->kind == QD_PART_PARTICLE || part->kind == QD_PART_BODY;
}

static qd_cause cause_of(const qd_part *part) {
  if (part->kind == QD_PART_ENERGY) return (qd_cause){.kind = "energy", .name = part->label};
  return (qd_cause){.kind = part->word, .name = part->name};
}

// Dry friction that was written as a force or a dissipation has moved to rows, so what was written no longer
// tells what is left of that part.
static const qd_model *source_of(const qd_scene *s, int part) {
  const qd_model *model = s->r->model;
  for (int f = s->r->written->frictions.count; f < model->frictions.count; f++)
    if (model->frictions.at[f].part == part) return model;
  return s->r->written;
}

static void add_terms(qd_diagrams *d, const qd_model *source) {
  qd_scene *s = d->s;
  for (int i = 0; i < source->terms.count; i++) {
    const qd_term *term = &source->terms.at[i];
    const qd_part *part = &source->parts.at[term->part];
    if (is_body(part) || part->kind == QD_PART_GRAVITY || source_of(s, term->part) != source) continue;
    qd_load load = {.friction = -1};
    qd_expr minus_one = qd_int(s->g, -1);
    if (term->kind == QD_TERM_DISSIPATION)
      qd_load_by_rate(s, &load, minus_one, term->value);
    else if (part->kind == QD_PART_SPRING)
      qd_load_by_rate(s, &load, qd_neg(s->g, part->force.at[0]), qd_time_derivative(s->g, part->stretch));
    else
      qd_load_by_energy(s, &load, term->kind == QD_TERM_POTENTIAL ? minus_one : QD_ONE, term->value);
    bool is_added_mass = part->kind == QD_PART_BUOYANCY && term->kind == QD_TERM_KINETIC;
    add_load(d, term->part, is_added_mass ? (qd_cause){.kind = "added mass"} : cause_of(part), &load);
  }
}

static void add_forces(qd_diagrams *d, const qd_model *source) {
  for (int i = 0; i < source->forces.count; i++) {
    const qd_force *force = &source->forces.at[i];
    const qd_part *part = &source->parts.at[force->part];
    if (is_body(part) || source_of(d->s, force->part) != source) continue; // a thrust comes with the inertia
    if (part->kind == QD_PART_TORQUE && part->body >= 0) {
      if (part->body < d->s->n_detailed && force->value.size == 1)
        qd_add_couple(d, part->body, cause_of(part), force->value.at[0]);
      continue;
    }
    qd_load load = {.friction = -1};
    for (int k = 0; k < force->value.size; k++)
      qd_load_by_rate(d->s, &load, force->value.at[k], force->rate.at[k]);
    add_load(d, force->part, cause_of(part), &load);
  }
}

static int friction_at(const qd_model *model, int row) {
  for (int f = 0; f < model->frictions.count; f++)
    if (model->frictions.at[f].first_row == row) return f;
  return -1;
}

// The rows of one constraint or one friction make one arrow.
static void add_rows(qd_diagrams *d) {
  static const char *const kinds[] = {
      [QD_ROW_CONSTRAINT] = "constraint", [QD_ROW_CONTACT] = "normal", [QD_ROW_FRICTION] = "friction"};
  const qd_model *model = d->s->r->model;
  for (int row = 0; row < model->rows.count;) {
    if (qd_is_outlined(model, row)) {
      row++;
      continue;
    }
    qd_row first = model->rows.at[row];
    qd_load load = {.friction = friction_at(model, row)};
    do {
      qd_load_by_rate(d->s, &load, qd_var(d->s->g, QD_FORCE, row), qd_written_row(d->s, row)->rate);
      row++;
    } while (row < model->rows.count && model->rows.at[row].part == first.part &&
             model->rows.at[row].kind == first.kind && friction_at(model, row) < 0);
    const qd_part *part = &model->parts.at[first.part];
    qd_cause cause = {kinds[first.kind], part->name,
                      .stuck = load.friction < 0 ? QD_NONE : qd_var(d->s->g, QD_STUCK, load.friction)};
    add_load(d, first.part, part->kind == QD_PART_DRAG ? cause_of(part) : cause, &load);
  }
}

// On one of two parts, if that is a body; it comes from the other. Either may be -1.
static void add_between(qd_diagrams *d, const int parts[2], int side, qd_cause cause, qd_vector force,
                        qd_vector at) {
  const qd_part *all = d->s->r->model->parts.at;
  int body = parts[side] < 0 ? -1 : all[parts[side]].body;
  cause.from = parts[!side] < 0 ? NULL : all[parts[!side]].label;
  if (body >= 0 && body < d->s->n_detailed) qd_add_arrow(d, body, cause, force, at);
}

// The points of a pair of shapes make one normal force and one friction, at their centre of pressure. Returns
// the contact after them.
static int add_pair(qd_diagrams *d, int first) {
  const qd_model *model = d->s->r->model;
  qd_graph *g = d->s->g;
  const qd_contact *contacts = model->contacts.at;
  qd_vector forces[2] = {QD_ORIGIN, QD_ORIGIN}, moment = QD_ORIGIN;
  qd_expr load = QD_ZERO;
  int end = first;
  for (; end < model->contacts.count && model->rows.at[contacts[end].row].pair == first + 1; end++) {
    qd_expr normal = qd_var(g, QD_FORCE, contacts[end].row),
            sign = qd_int(g, contacts[end].sides[0] == contacts[first].sides[0] ? 1 : -1);
    forces[0] = qd_plus_times(g, forces[0], qd_mul(g, sign, normal), qd_resolved(d->s, contacts[end].normal));
    forces[1] =
        qd_plus_times(g, forces[1], sign, qd_resolved(d->s, qd_contact_force(model, &contacts[end], false)));
    moment = qd_plus_times(g, moment, normal, qd_resolved(d->s, contacts[end].point));
    load = qd_add(g, load, normal);
  }
  qd_vector at = qd_resolved(d->s, contacts[first].point);
  for (int k = 0; k < 3; k++)
    at.at[k] = qd_select(g, qd_binary(g, QD_OP_LESS, QD_ZERO, load), qd_div(g, moment.at[k], load), at.at[k]);
  for (int i = 0; i < 4; i++) {
    qd_cause cause = {.kind = i % 2 ? "friction" : "normal",
                      .name = model->parts.at[contacts[first].part].name};
    add_between(d, contacts[first].sides, i / 2, cause,
                i < 2 ? forces[i] : qd_minus(g, QD_ORIGIN, forces[i % 2]), at);
  }
  return end;
}

static void add_shapes_and_cords(qd_diagrams *d) {
  const qd_model *model = d->s->r->model;
  for (int c = 0; c < model->contacts.count;)
    c = model->contacts.at[c].normal.size > 0 ? add_pair(d, c) : c + 1;
  for (int i = 0; i < model->strands.count; i++) {
    const qd_strand *strand = &model->strands.at[i];
    qd_vector ends[2] = {qd_resolved(d->s, strand->from), qd_resolved(d->s, strand->to)};
    for (int end = 0; end < 2; end++) {
      qd_vector along = qd_minus(d->s->g, ends[!end], ends[end]);
      qd_expr pull = qd_mul(d->s->g, strand->tension, qd_norm(d->s->g, 3, along.at, qd_int(d->s->g, -1)));
      add_between(d, strand->parts, end,
                  (qd_cause){.kind = "cord", .name = model->parts.at[strand->part].name},
                  qd_times(d->s->g, pull, along), ends[end]);
    }
  }
}

void qd_add_loads(qd_diagrams *d) {
  const qd_model *model = d->s->r->model;
  for (int b = 0; b < d->s->n_detailed; b++) {
    qd_vector weight = qd_times(d->s->g, model->bodies.at[b].mass, qd_in_space(model->gravity));
    qd_add_arrow(d, b, (qd_cause){.kind = "weight"}, weight, d->s->actors[b].position);
  }
  const qd_model *sources[] = {d->s->r->written, model};
  for (int i = 0; i < QD_COUNT(sources); i++) {
    add_terms(d, sources[i]);
    add_forces(d, sources[i]);
  }
  add_rows(d);
  add_shapes_and_cords(d);
}
