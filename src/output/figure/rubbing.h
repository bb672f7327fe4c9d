// Dry friction as a reader knows it. The points at which two shapes can touch make one entry.
#pragma once

#include "language/model/model.h"

typedef struct {
  const char *label;
  const qd_part *part;
  const qd_friction *first; // of those that it stands for
  bool is_pair;             // of shapes
  bool is_signed;           // or else `force` is a size
  qd_expr force, static_limit, kinetic_limit, stuck;
} qd_rubbing;

typedef QD_LIST(qd_rubbing) qd_rubbings;

// The first `most`. A contact for all pairs is left out if it has more pairs than that.
qd_rubbings qd_list_rubbings(qd_model *model, int most);
