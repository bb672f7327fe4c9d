// Random rigs of shapes, cords and rotations, and the same written by hand with gaps and energies.
#pragma once

#include "invariance/mechanism.h"

// The param `side`, 1 or -1, mirrors the rig, and `weight` multiplies gravity.
model_text write_rig(qd_arena *arena, uint64_t seed, bool by_hand);
