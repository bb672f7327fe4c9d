#pragma once

enum { QD_ANGLES_AT_ONCE = 4 };

// Replaces each angle by its sine, and writes its cosine. Neither depends on another angle. `count` is a
// multiple of QD_ANGLES_AT_ONCE.
void qd_sincos_in_place(double *angles, double *cosines, int count);
