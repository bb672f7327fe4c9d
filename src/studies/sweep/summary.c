// The mean, spread and quantiles of each column, as the rows go by.
#include "core/base/json.h"
#include "core/base/message.h"
#include "studies/sweep/quantiles.h"
#include "studies/sweep/sweep.h"

#include <math.h>

static const double levels[QDOT_N_QUANTILES] = {0.05, 0.25, 0.5, 0.75, 0.95};

// Welford's update, in long double so that no square overflows.
typedef struct {
  long double mean, squares;
  double min, max;
  qd_quantiles *quantiles;
} tally;

struct qdot_summary {
  qd_arena *arena;
  const qdot_sweep_info *sweep;
  tally *tallies;
  qdot_statistics *statistics;
  qdot_summary_info info;
};

typedef struct {
  qd_arena *arena;
  const qdot_sweep_info *sweep;
  qdot_summary *summary;
} summary_job;

static qdot_status make_summary(void *context) {
  summary_job *job = context;
  int n = job->sweep->n_columns;
  qdot_summary *summary = job->summary = QD_NEW(job->arena, qdot_summary, 1);
  *summary = (qdot_summary){job->arena,
                            job->sweep,
                            QD_NEW(job->arena, tally, n),
                            QD_NEW(job->arena, qdot_statistics, n),
                            {.levels = levels}};
  summary->info.columns = summary->statistics;
  for (int i = 0; i < n; i++)
    summary->tallies[i] =
        (tally){.min = NAN, .max = NAN, .quantiles = qd_quantiles_create(job->arena, job->sweep->n_runs)};
  return QDOT_OK;
}

qdot_status qdot_summary_create(const qdot_sweep *sweep, qdot_summary **summary, qdot_messages *messages) {
  if (sweep->by_marks) {
    *summary = NULL;
    qd_error(messages, QD_NOWHERE, "a summary takes one row a run, so it does not go with --rows-at");
    return QDOT_BAD_ARGUMENT;
  }
  summary_job job = {.sweep = &sweep->info};
  qdot_status status = qd_arena_construct(&job.arena, messages, make_summary, &job);
  *summary = status == QDOT_OK ? job.summary : NULL;
  return status;
}

void qdot_summary_free(qdot_summary *summary) {
  if (summary) qd_arena_free(summary->arena);
}

void qdot_summary_add(qdot_summary *summary, const qdot_sweep_row *row) {
  qdot_summary_info *info = &summary->info;
  if (info->n_runs == summary->sweep->n_runs) return;
  info->n_runs++;
  info->n_failed += row->failed;
  for (int i = 0; !row->failed && i < summary->sweep->n_columns; i++) {
    tally *t = &summary->tallies[i];
    double value = row->values[i];
    long double deviation = value - t->mean;
    t->mean += deviation / (long double)(info->n_runs - info->n_failed);
    t->squares += deviation * (value - t->mean);
    t->min = fmin(t->min, value);
    t->max = fmax(t->max, value);
    qd_quantiles_add(t->quantiles, value);
  }
}

const qdot_summary_info *qdot_summary_describe(qdot_summary *summary) {
  int64_t count = summary->info.n_runs - summary->info.n_failed;
  for (int i = 0; i < summary->sweep->n_columns; i++) {
    const tally *t = &summary->tallies[i];
    qdot_statistics *s = &summary->statistics[i];
    s->mean = count > 0 ? (double)t->mean : NAN;
    s->sd = count > 1 ? (double)sqrtl(t->squares / (long double)(count - 1)) : NAN;
    s->min = t->min;
    s->max = t->max;
    for (int k = 0; k < QDOT_N_QUANTILES; k++)
      s->quantiles[k] = count > 0 ? qd_quantiles_at(t->quantiles, levels[k]) : NAN;
    summary->info.rank_error = qd_quantiles_error(t->quantiles);
  }
  return &summary->info;
}

static json_t *numbers(const double values[QDOT_N_QUANTILES]) {
  json_t *array = json_array();
  for (int i = 0; i < QDOT_N_QUANTILES; i++) array = qd_json_append(array, qd_json_number(values[i]));
  return array;
}

static json_t *column_json(const qdot_column *column, const qdot_statistics *s) {
  return json_pack("{ss ss so so so so so}", "name", column->name, "unit", column->unit, "mean",
                   qd_json_number(s->mean), "sd", qd_json_number(s->sd), "min", qd_json_number(s->min), "max",
                   qd_json_number(s->max), "quantiles", numbers(s->quantiles));
}

char *qdot_summary_json(qdot_summary *summary) {
  const qdot_summary_info *info = qdot_summary_describe(summary);
  json_t *columns = json_array();
  for (int i = 0; i < summary->sweep->n_columns; i++)
    columns = qd_json_append(columns, column_json(&summary->sweep->columns[i], &info->columns[i]));
  return qd_json_text(json_pack("{sI sI so sf so}", "runs", (json_int_t)info->n_runs, "failed",
                                (json_int_t)info->n_failed, "levels", numbers(levels), "rank_error",
                                info->rank_error, "columns", columns));
}
