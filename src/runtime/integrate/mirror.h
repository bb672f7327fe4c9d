// Collocation's integrals for WebAssembly, whose vectors hold two doubles and have no fused multiply-add.
#pragma once

#include "runtime/integrate/method.h"

// Integrates the rates `k` over a step of h to those stages that the rates depend on.
void qd_integrate_mirrored(const qd_stepper *stepper, double h);
// The same to the last stage of each part alone, for a fifth of the work. moved[part] is the furthest that
// this moves a variable there, times its weight.
void qd_integrate_last_stages(const qd_stepper *stepper, double h, double moved[2]);
