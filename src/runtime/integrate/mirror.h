// Collocation's integrals for WebAssembly, whose vectors hold two doubles and have no fused multiply-add.
#pragma once

#include "runtime/integrate/method.h"

// Integrates the rates `k` over a step of h to the stages. moved[part] is the furthest that this moves one of
// the part's stages, times its variable's weight.
void qd_integrate_mirrored(const qd_stepper *stepper, double h, double moved[2]);
