// The order is that of multiple minimum degree (Liu 1985), with the graph held as sets of bits.
#include "core/linalg/block_lu.h"

#include <limits.h>
#include <string.h>

enum { QD_MOST_PAIRS = 1 << 19, QD_ELIMINATED = INT_MAX };

#define QD_EACH_MEMBER(u, set, words)               \
  for (int word = 0, u = 0; word < (words); word++) \
    for (uint64_t bits = (set)[word]; bits && (u = 64 * word + __builtin_ctzll(bits), true); bits &= bits - 1)

qd_block_lu qd_block_lu_create(qd_arena *arena, int max_order) {
  int64_t n = max_order, words = (n + 63) / 64, pairs = n * n / 16 + 16 * n;
  if (pairs > n * n / 2) pairs = n * n / 2;
  if (pairs > QD_MOST_PAIRS) pairs = QD_MOST_PAIRS;
  return (qd_block_lu){.slot = QD_NEW(arena, int, n),
                       .start = QD_NEW(arena, int, n + 1),
                       .later = QD_NEW(arena, int, pairs),
                       .pairs = QD_NEW(arena, qd_tile_pair, pairs),
                       .capacity = (int)pairs,
                       .diagonal = QD_NEW(arena, qd_tile, n),
                       .inverse = QD_NEW(arena, qd_pack, n),
                       .neighbours = QD_NEW(arena, uint64_t, n * words),
                       .scratch = QD_NEW(arena, uint64_t, words),
                       .members = QD_NEW(arena, uint64_t, words),
                       .weight = QD_NEW(arena, int, n),
                       .first_slot = QD_NEW(arena, int, n),
                       .listed_words = QD_NEW(arena, int, words),
                       .degree = QD_NEW(arena, int, n),
                       .leader = QD_NEW(arena, int, n),
                       .size = QD_NEW(arena, int, n)};
}

// ---- The order ----

void qd_block_lu_begin(qd_block_lu *lu, int n) {
  lu->n = n;
  lu->words = (n + 63) / 64;
  memset(lu->neighbours, 0, (size_t)n * (size_t)lu->words * sizeof(uint64_t));
  for (int i = 0; i < n; i++) lu->neighbours[i * lu->words + i / 64] = (uint64_t)1 << i % 64;
}

QD_INLINE uint64_t *neighbours_of(const qd_block_lu *lu, int u) { return lu->neighbours + u * lu->words; }

// Neighbours in a list mostly share a word.
QD_INLINE void add_neighbours(qd_block_lu *lu, const int *position, qd_sparse rows, qd_sparse columns) {
  for (int j = 0; j < columns.count;) {
    int word = position[columns.index[j]] / 64;
    uint64_t bits = 0;
    for (; j < columns.count && position[columns.index[j]] / 64 == word; j++)
      bits |= (uint64_t)1 << position[columns.index[j]] % 64;
    for (int i = 0; i < rows.count; i++) neighbours_of(lu, position[rows.index[i]])[word] |= bits;
  }
}

void qd_block_lu_couple(qd_block_lu *lu, const int *position, qd_sparse a, qd_sparse b) {
  add_neighbours(lu, position, a, b);
  if (a.index != b.index) add_neighbours(lu, position, b, a);
}

// Unknowns that follow one another and have the same neighbours, as a body's do, become one node of the
// graph. Leaves each unknown's node and its place in it in `slot`, and returns the number of nodes.
QD_INLINE int merge_twins(qd_block_lu *lu) {
  int count = 0, old_words = lu->words;
  for (int u = 0; u < lu->n; u++) {
    uint64_t differences = u == 0 || lu->weight[count - 1] == QD_WIDTH;
    for (int w = 0; w < old_words && u > 0; w++)
      differences |= neighbours_of(lu, u)[w] ^ neighbours_of(lu, u - 1)[w];
    if (differences) lu->weight[count++] = 0;
    lu->slot[u] = QD_WIDTH * (count - 1) + lu->weight[count - 1]++;
  }
  uint64_t *firsts = lu->members, *set = lu->scratch;
  memset(firsts, 0, (size_t)old_words * sizeof *firsts);
  for (int v = 0, u = 0; v < count; u += lu->weight[v++]) firsts[u / 64] |= (uint64_t)1 << u % 64;
  lu->words = (count + 63) / 64;
  for (int v = 0, u = 0; v < count; u += lu->weight[v++]) {
    const uint64_t *old = lu->neighbours + u * old_words;
    lu->degree[v] = 0;
    for (int w = 0; w < old_words; w++) set[w] = old[w] & firsts[w];
    memset(neighbours_of(lu, v), 0, (size_t)lu->words * sizeof *set);
    QD_EACH_MEMBER(other, set, old_words) {
      int node = lu->slot[other] / QD_WIDTH;
      neighbours_of(lu, v)[node / 64] |= (uint64_t)1 << node % 64;
      lu->degree[v]++;
    }
  }
  return count;
}

// A block's members and all their neighbours. Few of its words are not zero, so those are listed.
typedef struct {
  uint64_t *set;
  int size, n_words, *words;
} clique;

#define QD_EACH_IN_CLIQUE(u, c)                       \
  for (int nth = 0, u = 0; nth < (c)->n_words; nth++) \
    for (uint64_t bits = (c)->set[(c)->words[nth]];   \
         bits && (u = 64 * (c)->words[nth] + __builtin_ctzll(bits), true); bits &= bits - 1)

QD_INLINE void join_clique(const qd_block_lu *lu, clique *c, const uint64_t *own) {
  c->size = c->n_words = 0;
  for (int w = 0; w < lu->words; w++) {
    uint64_t word = c->set[w] |= own[w];
    c->size += __builtin_popcountll(word);
    c->words[c->n_words] = w;
    c->n_words += word != 0;
  }
}

QD_INLINE int count_shared(const clique *c, const uint64_t *own) {
  int count = 0;
  for (const int *w = c->words; w < c->words + c->n_words; w++)
    count += __builtin_popcountll(c->set[*w] & own[*w]);
  return count;
}

// The neighbour that fits the room and adds least to the clique, if it adds no more than itself would, as
// along a chain; or -1.
QD_INLINE int find_companion(const qd_block_lu *lu, const clique *c, int room) {
  int found = -1;
  QD_EACH_IN_CLIQUE(v, c) {
    if (lu->weight[v] > room || lu->degree[v] > c->size + 1) continue;
    int added = lu->degree[v] - count_shared(c, neighbours_of(lu, v));
    if (added == 0) return v;
    if (added == 1 && found < 0) found = v;
  }
  return found;
}

// Makes a block of a node and its companions, and returns how many they are. Their other neighbours become a
// clique, which is left as the leader's set.
QD_INLINE int eliminate_block(qd_block_lu *lu, int leader) {
  int block = lu->n_blocks++, size = 0, count = 0;
  clique c = {neighbours_of(lu, leader), .words = lu->listed_words};
  uint64_t *members = lu->members;
  memset(members, 0, (size_t)lu->words * sizeof *members);
  for (int v = leader; v >= 0; v = size < QD_WIDTH ? find_companion(lu, &c, QD_WIDTH - size) : -1, count++) {
    lu->first_slot[v] = QD_WIDTH * block + size;
    size += lu->weight[v];
    lu->degree[v] = QD_ELIMINATED;
    members[v / 64] |= (uint64_t)1 << v % 64;
    join_clique(lu, &c, neighbours_of(lu, v));
  }
  QD_EACH_IN_CLIQUE(v, &c) {
    uint64_t *own = neighbours_of(lu, v);
    if (lu->degree[v] == QD_ELIMINATED) continue;
    lu->degree[v] += c.size - count - count_shared(&c, own);
    for (const int *w = c.words; w < c.words + c.n_words; w++) own[*w] = (own[*w] | c.set[*w]) & ~members[*w];
  }
  for (int w = 0; w < lu->words; w++) c.set[w] &= ~members[w];
  lu->leader[block] = leader;
  lu->size[block] = size;
  return count;
}

QD_INLINE bool list_pairs(qd_block_lu *lu) {
  int count = 0;
  lu->cost = 0;
  for (int k = 0; k < lu->n_blocks; k++) {
    memset(lu->scratch, 0, (size_t)lu->words * sizeof(uint64_t));
    QD_EACH_MEMBER(v, neighbours_of(lu, lu->leader[k]), lu->words) {
      int block = lu->first_slot[v] / QD_WIDTH;
      lu->scratch[block / 64] |= (uint64_t)1 << block % 64;
    }
    QD_EACH_MEMBER(block, lu->scratch, lu->words) {
      if (count == lu->capacity) return false;
      lu->later[count++] = block;
    }
    lu->start[k + 1] = count;
    lu->cost += (int64_t)(count - lu->start[k] + 1) * (count - lu->start[k] + 1);
  }
  return true;
}

QD_VECTORIZED bool qd_block_lu_order(qd_block_lu *lu) {
  int n_nodes = merge_twins(lu);
  lu->n_blocks = 0;
  for (int left = n_nodes; left > 0;) {
    int least = QD_ELIMINATED;
    for (int v = 0; v < n_nodes; v++) least = lu->degree[v] < least ? lu->degree[v] : least;
    for (int v = 0; v < n_nodes; v++)
      if (lu->degree[v] <= least) left -= eliminate_block(lu, v);
  }
  for (int u = 0; u < lu->n; u++)
    lu->slot[u] = lu->first_slot[lu->slot[u] / QD_WIDTH] + lu->slot[u] % QD_WIDTH;
  return list_pairs(lu);
}

// ---- The entries ----

void qd_block_lu_clear(qd_block_lu *lu) {
  memset(lu->pairs, 0, (size_t)lu->start[lu->n_blocks] * sizeof *lu->pairs);
  memset(lu->diagonal, 0, (size_t)lu->n_blocks * sizeof *lu->diagonal);
  for (int k = 0; k < lu->n_blocks; k++)
    for (int lane = lu->size[k]; lane < QD_WIDTH; lane++) lu->diagonal[k].line[lane][lane] = 1;
}

QD_INLINE qd_tile_pair *pair_of(const qd_block_lu *lu, int earlier, int later) {
  int at = lu->start[earlier];
  while (lu->later[at] != later) at++;
  return &lu->pairs[at];
}

QD_INLINE void add_outer(qd_tile *tile, const qd_pack *weights, const qd_pack *line) {
  qd_pack w = *weights, x = *line;
#pragma GCC unroll 4
  for (int r = 0; r < QD_WIDTH; r++) tile->line[r] += w[r] * x;
}

QD_INLINE void add_to_tile(qd_block_lu *lu, int i, const qd_pack *column, int j, const qd_pack *row) {
  if (i > j)
    add_outer(&pair_of(lu, j, i)->lower, row, column);
  else
    add_outer(i == j ? &lu->diagonal[i] : &pair_of(lu, i, j)->upper, column, row);
}

QD_VECTORIZED void qd_block_lu_add_row(qd_block_lu *lu, int slot, qd_block_vector row) {
  static const qd_pack units[] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
  for (int b = 0; b < row.count; b++)
    add_to_tile(lu, slot / QD_WIDTH, &units[slot % QD_WIDTH], row.block[b], &row.value[b]);
}

QD_VECTORIZED void qd_block_lu_add_product(qd_block_lu *lu, double factor, qd_block_vector column,
                                           qd_block_vector row) {
  for (int a = 0; a < column.count; a++) {
    qd_pack scaled = factor * column.value[a];
    for (int b = 0; b < row.count; b++)
      add_to_tile(lu, column.block[a], &scaled, row.block[b], &row.value[b]);
  }
}

// ---- The factors ----

// The multipliers take the place of the entries left of the diagonal.
QD_INLINE bool factor_diagonal(qd_pack *d, qd_pack *inverse) {
  double a[QD_WIDTH][QD_WIDTH], pivots[QD_WIDTH];
  memcpy(a, d, sizeof a);
  bool is_regular = true;
#pragma GCC unroll 4
  for (int c = 0; c < QD_WIDTH; c++) {
    pivots[c] = 1 / a[c][c];
    is_regular &= isfinite(pivots[c]) != 0;
#pragma GCC unroll 4
    for (int r = c + 1; r < QD_WIDTH; r++) {
      a[r][c] *= pivots[c];
      for (int j = c + 1; j < QD_WIDTH; j++) a[r][j] -= a[r][c] * a[c][j];
    }
  }
  memcpy(d, a, sizeof a);
  memcpy(inverse, pivots, sizeof pivots);
  return is_regular;
}

QD_INLINE void divide_pair(const qd_pack *d, const qd_pack *inverse, qd_tile_pair *pair) {
  qd_pack *u = pair->upper.line, *l = pair->lower.line;
  u[1] -= d[1][0] * u[0];
  u[2] = u[2] - d[2][0] * u[0] - d[2][1] * u[1];
  u[3] = u[3] - d[3][0] * u[0] - d[3][1] * u[1] - d[3][2] * u[2];
  l[0] *= (*inverse)[0];
  l[1] = (l[1] - d[0][1] * l[0]) * (*inverse)[1];
  l[2] = (l[2] - d[0][2] * l[0] - d[1][2] * l[1]) * (*inverse)[2];
  l[3] = (l[3] - d[0][3] * l[0] - d[1][3] * l[1] - d[2][3] * l[2]) * (*inverse)[3];
}

// The last line of both factors is zero unless their block is full.
QD_INLINE void subtract_product(qd_tile *restrict tile, const qd_tile *weights, const qd_tile *lines,
                                bool is_full) {
  const qd_pack *w = weights->line, *x = lines->line;
#pragma GCC unroll 4
  for (int r = 0; r < QD_WIDTH; r++) {
    qd_pack line = tile->line[r] - w[0][r] * x[0] - w[1][r] * x[1] - w[2][r] * x[2];
    if (is_full) line -= w[3][r] * x[3];
    tile->line[r] = line;
  }
}

QD_INLINE void update_later_blocks(qd_block_lu *lu, int k, bool is_full) {
  qd_tile_pair *pairs = lu->pairs;
  const int *later = lu->later;
  for (int a = lu->start[k], end = lu->start[k + 1]; a < end; a++) {
    subtract_product(&lu->diagonal[later[a]], &pairs[a].lower, &pairs[a].upper, is_full);
    for (int b = a + 1, at = lu->start[later[a]]; b < end; b++, at++) {
      while (later[at] != later[b]) at++;
      subtract_product(&pairs[at].upper, &pairs[a].lower, &pairs[b].upper, is_full);
      subtract_product(&pairs[at].lower, &pairs[a].upper, &pairs[b].lower, is_full);
    }
  }
}

QD_VECTORIZED bool qd_block_lu_factor(qd_block_lu *lu) {
  for (int k = 0; k < lu->n_blocks; k++) {
    if (!factor_diagonal(lu->diagonal[k].line, &lu->inverse[k])) return false;
    for (int a = lu->start[k]; a < lu->start[k + 1]; a++)
      divide_pair(lu->diagonal[k].line, &lu->inverse[k], &lu->pairs[a]);
    if (lu->size[k] == QD_WIDTH)
      update_later_blocks(lu, k, true);
    else
      update_later_blocks(lu, k, false);
  }
  return true;
}

QD_VECTORIZED void qd_block_lu_solve(const qd_block_lu *lu, qd_pack *x) {
  for (int k = 0; k < lu->n_blocks; k++) {
    const qd_pack *d = lu->diagonal[k].line;
    double y0 = x[k][0], y1 = x[k][1], y2 = x[k][2], y3 = x[k][3];
    if (fabs(y0) + fabs(y1) + fabs(y2) + fabs(y3) == 0) continue;
    y1 -= d[1][0] * y0;
    y2 = y2 - d[2][0] * y0 - d[2][1] * y1;
    y3 = y3 - d[3][0] * y0 - d[3][1] * y1 - d[3][2] * y2;
    x[k] = (qd_pack){y0, y1, y2, y3};
    for (int a = lu->start[k]; a < lu->start[k + 1]; a++) {
      const qd_pack *l = lu->pairs[a].lower.line;
      x[lu->later[a]] -= y0 * l[0] + y1 * l[1] + y2 * l[2] + y3 * l[3];
    }
  }
  for (int k = lu->n_blocks - 1; k >= 0; k--) {
    const qd_pack *d = lu->diagonal[k].line, *inverse = &lu->inverse[k];
    qd_pack s0 = {0}, s1 = {0}, s2 = {0}, s3 = {0};
    for (int a = lu->start[k + 1] - 1; a >= lu->start[k]; a--) {
      const qd_pack *u = lu->pairs[a].upper.line, known = x[lu->later[a]];
      s0 += u[0] * known;
      s1 += u[1] * known;
      s2 += u[2] * known;
      s3 += u[3] * known;
    }
    qd_pack left = x[k] - qd_pack_sums(s0, s1, s2, s3);
    double y3 = left[3] * (*inverse)[3];
    double y2 = (left[2] - d[2][3] * y3) * (*inverse)[2];
    double y1 = (left[1] - d[1][3] * y3 - d[1][2] * y2) * (*inverse)[1];
    double y0 = (left[0] - d[0][3] * y3 - d[0][2] * y2 - d[0][1] * y1) * (*inverse)[0];
    x[k] = (qd_pack){y0, y1, y2, y3};
  }
}
