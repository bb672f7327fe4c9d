#include "output/figure/rubbing.h"

#include "core/base/text.h"
#include "language/model/vector.h"

static int pair_of(const qd_model *model, int friction) {
  return model->rows.at[model->frictions.at[friction].first_row].pair;
}

static int count_pairs(const qd_model *model, int part) {
  int count = 0;
  for (int f = 0; f < model->frictions.count; f++)
    count += model->frictions.at[f].part == part && model->frictions.at[f].contact + 1 == pair_of(model, f);
  return count;
}

static void add_limits(qd_graph *g, qd_rubbing *rubbing, const qd_friction *friction) {
  qd_expr load = qd_abs(g, friction->load);
  rubbing->static_limit = qd_add(g, rubbing->static_limit, qd_mul(g, friction->mu_s, load));
  rubbing->kinetic_limit = qd_add(g, rubbing->kinetic_limit, qd_mul(g, friction->mu, load));
}

static void describe_single(qd_model *model, qd_rubbing *rubbing) {
  qd_graph *g = model->graph;
  const qd_friction *friction = rubbing->first;
  qd_expr forces[3];
  for (int k = 0; k < friction->n_rows; k++) forces[k] = qd_var(g, QD_FORCE, friction->first_row + k);
  rubbing->is_signed = friction->n_rows == 1;
  rubbing->force = rubbing->is_signed ? forces[0] : qd_norm(g, friction->n_rows, forces, QD_ONE);
  rubbing->stuck = qd_var(g, QD_STUCK, (int)(friction - model->frictions.at));
  add_limits(g, rubbing, friction);
}

// It is stuck while some point is closed, and no closed point slips.
static void describe_pair(qd_model *model, qd_rubbing *rubbing) {
  qd_graph *g = model->graph;
  int first = rubbing->first->contact;
  const qd_contact *points = model->contacts.at;
  qd_vector sum = qd_zero_vector(points[first].normal.size);
  qd_expr touches = QD_ZERO, slips = QD_ZERO;
  for (int c = first; c < model->contacts.count && model->rows.at[points[c].row].pair == first + 1; c++) {
    bool is_same_way = points[c].sides[0] == points[first].sides[0];
    sum = (is_same_way ? qd_resultant : qd_difference)(g, sum, qd_contact_force(model, &points[c], false));
    add_limits(g, rubbing, &model->frictions.at[points[c].friction]);
    qd_expr closed = qd_var(g, QD_CLOSED, c);
    touches = qd_add(g, touches, closed);
    slips = qd_add(g, slips, qd_mul(g, closed, qd_sub(g, QD_ONE, qd_var(g, QD_STUCK, points[c].friction))));
  }
  rubbing->force = qd_norm(g, sum.size, sum.at, QD_ONE);
  rubbing->stuck = qd_select(g, qd_binary(g, QD_OP_LESS, QD_ZERO, slips), QD_ZERO,
                             qd_binary(g, QD_OP_LESS, QD_ZERO, touches));
  if (*rubbing->part->name && count_pairs(model, rubbing->first->part) == 1) return;
  rubbing->label = qd_format(model->arena, "%s on %s", model->parts.at[points[first].sides[0]].label,
                             model->parts.at[points[first].sides[1]].label);
}

qd_rubbings qd_list_rubbings(qd_model *model, int most) {
  qd_rubbings list = {0};
  for (int f = 0, crowded = -1; f < model->frictions.count && list.count < most; f++) {
    const qd_friction *friction = &model->frictions.at[f];
    int pair = pair_of(model, f);
    if (friction->part == crowded || (pair > 0 && pair != friction->contact + 1)) continue;
    if (pair > 0 && count_pairs(model, friction->part) > most) {
      crowded = friction->part;
      continue;
    }
    const qd_part *part = &model->parts.at[friction->part];
    qd_rubbing rubbing = {
        part->label, part, friction, pair > 0, .static_limit = QD_ZERO, .kinetic_limit = QD_ZERO};
    (pair > 0 ? describe_pair : describe_single)(model, &rubbing);
    QD_PUSH(model->arena, list, rubbing);
  }
  return list;
}
