#include "core/linalg/skyline.h"

#include "core/linalg/pack.h"

#include <math.h>
#include <string.h>

enum { MOST_ROOM = 1 << 24 };

QD_INLINE int pack_start(int j) { return j & -QD_WIDTH; }
QD_INLINE int pack_end(int end) { return pack_start(end + QD_WIDTH - 1); }
QD_INLINE qd_pack *pack_at(double *x, int j) { return (qd_pack *)(x + j); }

size_t qd_skyline_room(int n) { return (size_t)n * (size_t)(n + 4 * QD_WIDTH); }

double *qd_skyline_vector(qd_arena *arena, int max_order) {
  return (double *)QD_NEW(arena, qd_pack, qd_packs_for(max_order) + 1);
}

qd_skyline qd_skyline_create(qd_arena *arena, int max_order, size_t room) {
  qd_skyline s = {.rows = QD_NEW(arena, qd_skyline_row, max_order),
                  .diagonal = QD_NEW(arena, double, max_order),
                  .inverse = QD_NEW(arena, double, max_order),
                  .work = qd_skyline_vector(arena, max_order),
                  .capacity = room < MOST_ROOM ? room : MOST_ROOM};
  s.at = qd_skyline_vector(arena, (int)s.capacity);
  return s;
}

bool qd_skyline_shape(qd_skyline *s, int n, const int *first, int origin) {
  s->n = n;
  for (int i = 0; i < n; i++) s->rows[i] = (qd_skyline_row){.first = first[i] - origin, .end = i + 1};
  for (int i = 0; i < n; i++) s->rows[s->rows[i].first].end = i + 1;
  s->size = 0;
  for (int i = 0; i < n && s->size <= s->capacity; i++) {
    qd_skyline_row *row = &s->rows[i];
    if (i > 0 && row[-1].end > row->end) row->end = row[-1].end;
    row->lower = (int)s->size - pack_start(row->first);
    s->size += (size_t)(pack_end(i) - pack_start(row->first));
    row->upper = (int)s->size - pack_start(i + 1);
    s->size += (size_t)(pack_end(row->end) - pack_start(i + 1));
  }
  if (s->size > s->capacity) return false;
  qd_skyline_clear(s);
  return true;
}

void qd_skyline_clear(qd_skyline *s) {
  memset(s->at, 0, s->size * sizeof(double));
  memset(s->diagonal, 0, (size_t)s->n * sizeof(double));
}

// The row is spread out in `work`, and the rows above are taken from it one by one.
QD_VECTORIZED double qd_skyline_eliminate(qd_skyline *s, int i) {
  const qd_skyline_row row = s->rows[i];
  if (row.first == i) return s->diagonal[i];
  double *work = s->work, *at = s->at;
  for (int j = pack_start(row.first); j < pack_end(row.end); j += QD_WIDTH) {
    qd_pack entries = {0};
    if (j < pack_end(i)) entries += *pack_at(at, row.lower + j);
    if (j >= pack_start(i + 1)) entries += *pack_at(at, row.upper + j);
    *pack_at(work, j) = entries;
  }
  work[i] = s->diagonal[i];
  for (int k = row.first; k < i; k++) {
    double multiplier = at[row.lower + k] = work[k] * s->inverse[k];
    if (multiplier == 0) continue;
    for (int j = pack_start(k + 1), end = s->rows[k].end, upper = s->rows[k].upper; j < end; j += QD_WIDTH)
      *pack_at(work, j) -= multiplier * *pack_at(at, upper + j);
  }
  for (int j = pack_start(i + 1); j < row.end; j += QD_WIDTH)
    *pack_at(at, row.upper + j) = (qd_pack)((qd_mask)*pack_at(work, j) & ((qd_mask){0, 1, 2, 3} > i - j));
  return work[i];
}

// The product of a stored part of a row with x, over whole packs.
QD_INLINE double product(double *at, int offset, double *x, int from, int to) {
  qd_pack sum = {0};
  for (int j = from; j < to; j += QD_WIDTH) sum += *pack_at(at, offset + j) * *pack_at(x, j);
  return qd_pack_sum(sum);
}

// The pack of x that is being written is read number by number, since a wide load would wait for the stores.
QD_VECTORIZED void qd_skyline_solve(const qd_skyline *s, int begin, int end, double *x) {
  double *at = s->at;
  for (int i = begin + 1; i < end; i++) {
    const qd_skyline_row row = s->rows[i];
    int first = row.first > begin ? row.first : begin, own = pack_start(i);
    if (first == i) continue;
    double rest = x[i] - product(at, row.lower, x, pack_start(first), own);
    for (int j = own; j < i; j++) rest -= at[row.lower + j] * x[j];
    x[i] = rest;
  }
  for (int i = end - 1; i >= begin; i--) {
    const qd_skyline_row row = s->rows[i];
    int own = pack_end(i + 1) < row.end ? pack_end(i + 1) : row.end;
    double rest = x[i] - product(at, row.upper, x, pack_end(i + 1), row.end);
    for (int j = own - 1; j > i; j--) rest -= at[row.upper + j] * x[j];
    x[i] = rest * s->inverse[i];
  }
}

// Back substitution with the transpose of L, by columns, as far up as any weight reaches.
int qd_skyline_combination(const qd_skyline *s, int i, double negligible, double *x) {
  int reach = s->rows[i].first, first = i;
  for (int j = reach; j < i; j++) x[j] = s->at[s->rows[i].lower + j];
  for (int k = i - 1; k >= reach; k--) {
    if (fabs(x[k]) <= negligible) x[k] = 0;
    if (x[k] == 0) continue;
    const qd_skyline_row row = s->rows[first = k];
    for (int j = row.first; j < k; j++) x[j] -= s->at[row.lower + j] * x[k];
    if (row.first < reach) reach = row.first;
  }
  return first;
}
