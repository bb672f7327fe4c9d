// Writing a model statement by statement. Link i has the centre `b[i]` and the tip `p[i]`.
#pragma once

#include "invariance/mechanism.h"

typedef struct {
  qd_arena *arena;
  const mechanism *m;
  wording how;
  QD_LIST(const char *) statements;
  int n_quantities;
} writer;

// Powers of length, mass and time.
typedef struct {
  int of[3];
} powers;

#define POWERS(...) ((powers){{__VA_ARGS__}})
#define LENGTH POWERS(1, 0, 0)
#define MASS POWERS(0, 1, 0)
#define RATE POWERS(0, 0, -1)
#define SPEED POWERS(1, 0, -1)
#define FORCE POWERS(1, 1, -2)
#define STIFFNESS POWERS(0, 1, -2)

void say(writer *w, const char *format, ...) QD_PRINTF(2);
// An SI value as a factor of an expression, in the wording's units and scale.
const char *quantity(writer *w, double value, powers dimension);
const char *vector(writer *w, const double value[3], powers dimension);

void write_link(writer *w, int i);
void write_load(writer *w, int i);
void write_spring(writer *w, const char *from, const char *to, double length, double k, double k3);
