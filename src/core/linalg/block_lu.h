// LU factorization, without pivoting, of a sparse matrix whose pattern is symmetric and changes often, as
// that of a pile of bodies does. The unknowns are ordered by minimum degree, and gathered in blocks that fill
// one pack each. Vectors are indexed by slots, and are zero in the slots that no unknown takes. Nothing
// allocates but qd_block_lu_create.
#pragma once

#include "core/base/arena.h"
#include "core/linalg/pack.h"
#include "core/linalg/sparse.h"

// The blocks of a vector that are not zero.
typedef struct {
  int count;
  int *block;
  qd_pack *value;
} qd_block_vector;

typedef struct {
  qd_pack line[QD_WIDTH];
} qd_tile;

// What couples a block to a later one: the tile right of the diagonal by rows, and that below it by columns.
typedef struct {
  qd_tile upper, lower;
} qd_tile_pair;

typedef struct {
  int n, n_blocks;
  int *slot;    // [n] QD_WIDTH * block + lane
  int64_t cost; // of a factorization, in products of tiles

  int *start, *later; // the later blocks that each is coupled to, in rising order
  qd_tile_pair *pairs;
  int capacity;
  qd_tile *diagonal; // by rows
  qd_pack *inverse;  // of the pivots

  // The graph. Its nodes are the unknowns at first, and then runs of those that have the same neighbours.
  int words;                   // in a set of nodes
  uint64_t *neighbours;        // [nodes] sets, of which each holds its own node too
  uint64_t *members, *scratch; // sets
  int *listed_words;           // [words]
  int *degree, *weight;        // [nodes] its neighbours, and its unknowns
  int *first_slot;             // [nodes]
  int *leader, *size;          // [blocks] the node in its first lane, and how many unknowns it has
} qd_block_lu;

// There is room for a full matrix of this order, but not beyond 128 MB.
qd_block_lu qd_block_lu_create(qd_arena *arena, int max_order);

// The pattern is given between these two. The second fails if there is no room for the factors.
void qd_block_lu_begin(qd_block_lu *lu, int n);
bool qd_block_lu_order(qd_block_lu *lu);
// Couples each unknown position[i], for the indices i of one vector, with each of the other's.
void qd_block_lu_couple(qd_block_lu *lu, const int *position, qd_sparse a, qd_sparse b);

void qd_block_lu_clear(qd_block_lu *lu);
// Adds a row of the matrix, for the unknown in that slot.
void qd_block_lu_add_row(qd_block_lu *lu, int slot, qd_block_vector row);
// Adds factor * column * row.
void qd_block_lu_add_product(qd_block_lu *lu, double factor, qd_block_vector column, qd_block_vector row);
// False if a pivot is zero or undefined.
bool qd_block_lu_factor(qd_block_lu *lu);
// In place.
void qd_block_lu_solve(const qd_block_lu *lu, qd_pack *x);

// A pack whose sum is the inner product. Most rows join two bodies.
QD_INLINE void qd_block_terms(qd_block_vector a, const qd_pack *x, qd_pack *terms) {
  qd_pack sum = {0};
  if (a.count == 2)
    sum = a.value[0] * x[a.block[0]] + a.value[1] * x[a.block[1]];
  else
    for (int i = 0; i < a.count; i++) sum += a.value[i] * x[a.block[i]];
  *terms = sum;
}

QD_INLINE double qd_block_dot(qd_block_vector a, const qd_pack *x) {
  qd_pack terms;
  qd_block_terms(a, x, &terms);
  return qd_pack_sum(terms);
}

// y += factor * a
QD_INLINE void qd_block_add(double factor, qd_block_vector a, qd_pack *y) {
  for (int i = 0; i < a.count; i++) y[a.block[i]] += factor * a.value[i];
}
