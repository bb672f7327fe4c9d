// What the report plots: coordinates, outputs, the energy ledger, friction and drag, and the run's events.
#include <string.h>

#include "output/figure/rubbing.h"
#include "output/report/reporter.h"

// More frictions, drags or sources of heat than this would make the page too long.
enum { MOST_PARTS = 6, MOST_WITH_PEAKS = 48 };

const char *const qd_energies[QD_N_ENERGIES] = {"energy.kinetic",    "energy.potential", "energy.total",
                                                "energy.dissipated", "energy.supplied",  "energy.error"};

static json_t *quantity(qd_reporter *r, int column) {
  int series = qd_series_of_column(r, column, column <= MOST_WITH_PEAKS || column >= r->subject.n_trajectory);
  const qd_column *c = &r->model->columns.at[column];
  return json_pack("{sssssi}", "name", c->name, "unit", c->unit, "series", series);
}

static void describe_columns(qd_reporter *r) {
  int n_moving = qd_trajectory_column(r->model, QD_STATE, 0) - 1;
  json_t *coordinates = qd_put(r, r->root, "coordinates", json_array());
  json_t *velocities = qd_put(r, r->root, "velocities", json_array());
  json_t *outputs = qd_put(r, r->root, "outputs", json_array());
  json_t *unknowns = qd_put(r, r->root, "unknowns", json_array());
  for (int j = 0, c = 1; j < r->model->coords.count; j++) {
    const qd_input *position = &r->model->coords.at[j].position;
    const qd_attitude *attitude = qd_attitude_of(r->model, j);
    if (attitude && attitude->coord == j) c++; // of a quaternion, x, y and z are shown, each with its omega
    json_t *coordinate = qd_append(r, coordinates, quantity(r, c));
    if (attitude) qd_put(r, coordinate, "ofQuaternion", json_true());
    qd_append(r, velocities, quantity(r, c + (attitude ? 3 : 1)));
    qd_append(r, unknowns, json_pack("{ssss}", "name", position->name, "unit", position->unit));
    c += !attitude ? 2 : j == attitude->coord + 2 ? 4 : 1;
  }
  for (int c = n_moving + 1; c < r->subject.n_trajectory; c++) qd_append(r, outputs, quantity(r, c));

  json_t *plots = qd_put(r, r->root, "plots", json_array());
  for (int p = 0; p < r->subject.options.n_plots; p++) {
    const qd_plot_pair *pair = &r->subject.pairs[p];
    json_t *plot = qd_append(r, plots, json_pack("{sss[]}", "name", pair->y_name, "y"));
    qd_put(r, plot, "x", quantity(r, pair->x));
    for (int k = 0; k < pair->n_y; k++)
      qd_append(r, json_object_get(plot, "y"), quantity(r, pair->first_y + k));
  }
}

static void describe_energy(qd_reporter *r) {
  qd_model *model = r->model;
  json_t *energy = qd_put(r, r->root, "energy", json_object());
  for (int i = 0; i < QD_N_ENERGIES; i++)
    qd_put(r, energy, strchr(qd_energies[i], '.') + 1,
           json_integer(qd_series_of_column(r, r->subject.first_extra + i, false)));

  json_t *heats = qd_put(r, energy, "heats", json_array());
  for (int p = 0; p < model->parts.count && json_array_size(heats) < MOST_PARTS; p++) {
    qd_expr rate = r->equations->heat[p];
    if (rate == QD_NONE || rate == QD_ZERO) continue;
    QD_PUSH(r->arena, model->integrals, (qd_integral){QD_INTEGRAL_PLAIN, -1, rate});
    json_t *heat = qd_append(r, heats, json_pack("{ss}", "name", model->parts.at[p].label));
    qd_put_series(r, heat, "series", qd_var(r->g, QD_INTEGRAL, model->integrals.count - 1));
  }
}

static const char *friction_unit(const qd_reporter *r, const qd_friction *friction) {
  qd_dim motion = r->model->rows.at[friction->first_row].dim;
  if (!r->model->has_units) return "";
  return qd_dim_is_none(motion) ? "N*m" : qd_dim_unit(r->arena, qd_dim_div(qd_dim_of(2, 1, -2), motion));
}

static void describe_friction(qd_reporter *r, const qd_rubbing *rubbing, json_t *list) {
  int force = qd_plotted(r, rubbing->force), stuck = qd_plotted(r, rubbing->stuck);
  int static_limit = qd_plotted(r, rubbing->static_limit);
  int kinetic_limit = qd_plotted(r, rubbing->kinetic_limit);
  qd_append(r, list,
            json_pack("{sssssbsbsisisisi}", "name", rubbing->label, "unit", friction_unit(r, rubbing->first),
                      "signed", rubbing->is_signed, "isPair", rubbing->is_pair, "force", force, "staticLimit",
                      static_limit, "kineticLimit", kinetic_limit, "stuck", stuck));
}

// A law's range is that of the limits which the run watches.
static void describe_drag(qd_reporter *r, const qd_part *part, json_t *list) {
  int series = qd_plotted(r, part->reynolds);
  json_t *drag = qd_append(r, list, json_pack("{sssi}", "name", part->label, "reynolds", series));
  for (int i = 0; i < r->model->limits.count; i++) {
    const qd_limit *limit = &r->model->limits.at[i];
    if (limit->value == part->reynolds)
      qd_put_series(r, drag, limit->kind == QD_LIMIT_REACH ? "lowest" : "highest", limit->bound);
  }
}

void qd_describe_quantities(qd_reporter *r) {
  describe_columns(r);
  describe_energy(r);
  json_t *frictions = qd_put(r, r->root, "frictions", json_array());
  qd_rubbings rubbings = qd_list_rubbings(r->model, MOST_PARTS);
  for (int i = 0; i < rubbings.count; i++) describe_friction(r, &rubbings.at[i], frictions);
  json_t *drags = qd_put(r, r->root, "drags", json_array());
  for (int p = 0; p < r->model->parts.count && json_array_size(drags) < MOST_PARTS; p++) {
    const qd_part *part = &r->model->parts.at[p];
    if (part->kind == QD_PART_DRAG && part->reynolds != QD_NONE) describe_drag(r, part, drags);
  }
}

// One list of times for each part and kind.
typedef struct {
  qdot_event like;
  int64_t count;
  qd_doubles times;
} event_list;

void qd_describe_events(qd_reporter *r) {
  QD_LIST(event_list) lists = {0};
  for (int e = 0; e < r->recording.events.count; e++) {
    const qd_events_seen *seen = &r->recording.events.at[e];
    int i = 0;
    while (i < lists.count && (lists.at[i].like.kind != seen->first.kind ||
                               strcmp(lists.at[i].like.part, seen->first.part) != 0))
      i++;
    if (i == lists.count) QD_PUSH(r->arena, lists, (event_list){.like = seen->first});
    lists.at[i].count += seen->count;
    QD_PUSH(r->arena, lists.at[i].times, seen->first.t);
  }
  qd_put(r, r->root, "framesAtEvents", json_boolean(r->recording.has_all_switches));
  qd_put(r, r->root, "eventsGrouped", qd_json_number(r->recording.grouped_from));
  json_t *events = qd_put(r, r->root, "events", json_array());
  for (int i = 0; i < lists.count; i++) {
    const event_list *list = &lists.at[i];
    json_t *json =
        qd_append(r, events,
                  json_pack("{sssssI}", "part", list->like.part, "kind",
                            qdot_event_kind_name(list->like.kind), "count", (json_int_t)list->count));
    qd_put(r, json, "times", qd_json_bytes(r, list->times.at, (size_t)list->times.count * sizeof(double)));
  }
}
