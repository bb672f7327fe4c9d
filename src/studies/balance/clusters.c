#include "studies/balance/clusters.h"

enum { RECENT = 48, EARLIEST = 16, MAX_DEPTH = 3 };

static const double MOST_EFFORT = 5e9; // operations: a few seconds

typedef struct {
  qd_balance_problem *problem;
  const qd_study *study;
  const bool *periodic;
  qd_operating_point middles[MAX_DEPTH];
  qd_clusters clusters;
} clustering;

static double apart(const clustering *c, const double *a, const double *b) {
  return qd_scaled_distance(c->problem, c->periodic, a, b);
}

// The whole turns that bring coordinate j of a point next to another.
static double turns_toward(const clustering *c, int j, const double *point, const double *other) {
  int slot = qd_slot(c->study, QD_COORD, j);
  return c->periodic[j] ? 2 * M_PI * round((other[slot] - point[slot]) / (2 * M_PI)) : 0;
}

// Whether balanced operating points lead from one point to another: the one by their midpoint must be nearer
// to both than they are to each other, and so on down.
static bool connected(clustering *c, const double *a, const double *b,
                      int depth) { // NOLINT(misc-no-recursion)
  const qd_study *s = c->study;
  double length = apart(c, a, b);
  if (depth == MAX_DEPTH || length < qd_same_flat_root) return true;
  qd_operating_point *middle = &c->middles[depth];
  for (int slot = 0; slot < s->slots.size; slot++) middle->point[slot] = (a[slot] + b[slot]) / 2;
  for (int j = 0; j < s->n; j++) middle->point[qd_slot(s, QD_COORD, j)] += turns_toward(c, j, b, a) / 2;
  qd_guess_active_set(c->problem, middle, NULL);
  if (!qd_equilibrate(c->problem, middle, NULL)) return false;
  if (fmax(apart(c, a, middle->point), apart(c, b, middle->point)) > qd_between * length) return false;
  return connected(c, a, middle->point, depth + 1) && connected(c, middle->point, b, depth + 1);
}

// The earliest members count too, since they meet the last ones after a turn. NULL if there are none.
static const double *nearest_member(const clustering *c, const qd_cluster *cluster, const double *point) {
  const double *nearest = NULL;
  double least = INFINITY;
  for (int k = 0; k < cluster->members.count; k++) {
    if (k == EARLIEST && k < cluster->members.count - RECENT) k = cluster->members.count - RECENT;
    double distance = apart(c, cluster->members.at[k].point, point);
    if (distance < least) nearest = cluster->members.at[k].point;
    least = fmin(least, distance);
  }
  return nearest;
}

// Whether a point lies in the box that two others span.
static bool lies_between(const clustering *c, const double *point, const double *a, const double *b) {
  const qd_study *s = c->study;
  for (int j = 0; j < s->n; j++) {
    int slot = qd_slot(s, QD_COORD, j);
    double own = point[slot] + turns_toward(c, j, point, a), end = b[slot] + turns_toward(c, j, b, a);
    double slack = qd_same_flat_root * s->scale[slot] + (1 - qd_between) * fabs(end - a[slot]);
    if (own < fmin(a[slot], end) - slack || own > fmax(a[slot], end) + slack) return false;
  }
  return fmax(apart(c, point, a), apart(c, point, b)) < apart(c, a, b);
}

// A long way is not tried where another cluster lies between, since it could step over the gaps.
static bool links(clustering *c, int index, const double *point) {
  const qd_cluster *cluster = &c->clusters.at[index];
  const double *member = cluster->nearest;
  if (!member) return false;
  double length = apart(c, member, point);
  if (!cluster->spreads) return length < (cluster->verdict.degenerate ? qd_same_flat_root : qd_same_root);
  for (int k = 0; k < c->clusters.count && length > qd_same_flat_root; k++) {
    const double *other = c->clusters.at[k].nearest;
    if (k != index && other && c->clusters.at[k].spreads && lies_between(c, other, member, point))
      return false;
  }
  return connected(c, member, point, 0);
}

// Moves operating points into a cluster, turned as it takes to bring `from` next to `to`.
static void join(clustering *c, qd_cluster *cluster, const qd_operating_points *ops, const double *from,
                 const double *to) {
  for (int j = 0; j < c->study->n; j++) {
    double turns = turns_toward(c, j, from, to);
    for (int k = 0; k < ops->count; k++) ops->at[k].point[qd_slot(c->study, QD_COORD, j)] += turns;
  }
  for (int k = 0; k < ops->count; k++) QD_PUSH(c->study->work, cluster->members, ops->at[k]);
}

static void place(clustering *c, qd_operating_point op) {
  qd_cluster *home = NULL;
  for (int k = 0; k < c->clusters.count; k++)
    c->clusters.at[k].nearest = nearest_member(c, &c->clusters.at[k], op.point);
  for (int k = 0; k < c->clusters.count; k++) {
    qd_cluster *cluster = &c->clusters.at[k];
    const double *link = cluster->nearest;
    if ((home && !cluster->spreads) || !links(c, k, op.point)) continue;
    if (!cluster->spreads) return;
    if (home) {
      join(c, home, &cluster->members, link, op.point);
      cluster->members.count = 0;
    } else {
      home = cluster;
      join(c, home, &(qd_operating_points){&op, 1, 1}, op.point, link);
    }
  }
  if (home) return;
  qd_cluster cluster = {.verdict = qd_assess_stability(c->problem, &op)};
  cluster.spreads = cluster.verdict.neutral || qd_has_stuck_friction(c->study, &op);
  QD_PUSH(c->study->work, cluster.members, op);
  QD_PUSH(c->study->work, c->clusters, cluster);
}

qd_clusters qd_find_clusters(qd_balance_problem *p, const bool *periodic, const qd_operating_points *ops) {
  clustering c = {.problem = p, .study = p->study, .periodic = periodic};
  for (int depth = 0; depth < MAX_DEPTH; depth++) c.middles[depth] = qd_operating_point_create(p->study);
  double effort_before = p->effort;
  for (int k = 0; k < ops->count; k++) {
    if (p->effort - effort_before > MOST_EFFORT) {
      qd_warning(p->study->messages, QD_NOWHERE,
                 "the list is cut short: there are too many bands and continua to trace");
      qd_hint(p->study->messages, "narrow the range with --in");
      break;
    }
    if (k == 0 || apart(&c, ops->at[k - 1].point, ops->at[k].point) > qd_same_root) place(&c, ops->at[k]);
  }
  qd_clusters found = {0};
  for (int k = 0; k < c.clusters.count; k++)
    if (c.clusters.at[k].members.count) QD_PUSH(p->study->work, found, c.clusters.at[k]);
  return found;
}
