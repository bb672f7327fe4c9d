// The WebAssembly back end. A value is a double, or a vector of two that holds half of the lanes, which then
// take two rounds. The host's compiler allocates the registers.
//
// Hosts limit the size of a function and are slow to optimize a long one, so a long tier is several
// functions. A function is cut into stretches, between which one call works out all the angles that are
// waiting. A value is a local while its stretch keeps using it, and otherwise waits in the work array.
#include "compiler/kernel/steps.h"

#ifdef __wasm__

#include "compiler/kernel/wasm/angles.h"
#include "compiler/kernel/wasm/module.h"
#include "core/platform/code.h"

#include <math.h>

enum { MOST_STEPS = 2000 }; // of a function
enum { MOST_IDLE = 200 };   // steps, for a local; hosts spill fewer values than if every one is left to them
enum { WORK = QD_OUT + 1, ROUND = 2 * sizeof(double) };

// The locals of a function. The first three are its arguments.
enum { ROUTINE, IN_BASE, OUT_BASE, FRAME_BASE, WORK_BASE, ROUNDS_DONE, FIRST_VALUE };
static const int bases[] = {
    [QD_FRAME] = FRAME_BASE, [QD_IN] = IN_BASE, [QD_OUT] = OUT_BASE, [WORK] = WORK_BASE};

// clang-format off
enum {
  LOOP = 0x03, END = 0x0b, BRANCH_IF = 0x0d, CALL = 0x10, LOCAL_GET = 0x20, LOCAL_SET = 0x21, LOCAL_TEE = 0x22,
  I32_LOAD = 0x28, F64_LOAD = 0x2b, F64_STORE = 0x39, NO_RESULT = 0x40, I32_CONST = 0x41, F64_CONST = 0x44,
  I32_ADD = 0x6a, I32_XOR = 0x73, F64_NEGATE = 0x9a, F64_FLOOR = 0x9c, F64_SQRT = 0x9f, F64_ADD = 0xa0,
  F64_SUB = 0xa1, F64_MUL = 0xa2, F64_DIV = 0xa3, VECTOR_PREFIX = 0xfd,
};
enum { // after the prefix
  V_LOAD = 0x00, V_STORE = 0x0b, V_SPLAT = 0x14, V_EXTRACT = 0x21, V_REPLACE = 0x22, V_EQUAL = 0x47,
  V_UNEQUAL = 0x48, V_LESS = 0x49, V_AT_MOST = 0x4b, V_AND = 0x4e, V_AND_NOT = 0x4f, V_OR = 0x50, V_XOR = 0x51,
  V_SELECT = 0x52, V_FLOOR = 0x75, V_NEGATE = 0xed, V_SQRT = 0xef, V_ADD = 0xf0, V_SUB = 0xf1, V_MUL = 0xf2,
  V_DIV = 0xf3, V_PMIN = 0xf6, V_PMAX = 0xf7,
};
// clang-format on

// The steps that are one instruction, and the order in which it takes their arguments. Where there is none
// for a double, that is made a vector first.
static const struct {
  uint8_t vector, scalar, order[3];
} forms[QD_N_STEP_OPS] = {
    [QD_STEP_ADD] = {V_ADD, F64_ADD, {0, 1}},   [QD_STEP_SUB] = {V_SUB, F64_SUB, {0, 1}},
    [QD_STEP_MUL] = {V_MUL, F64_MUL, {0, 1}},   [QD_STEP_DIV] = {V_DIV, F64_DIV, {0, 1}},
    [QD_STEP_SQRT] = {V_SQRT, F64_SQRT, {0}},   [QD_STEP_FLOOR] = {V_FLOOR, F64_FLOOR, {0}},
    [QD_STEP_MIN] = {V_PMIN, 0, {1, 0}},        [QD_STEP_MAX] = {V_PMAX, 0, {1, 0}},
    [QD_STEP_LESS] = {V_LESS, 0, {0, 1}},       [QD_STEP_AT_MOST] = {V_AT_MOST, 0, {0, 1}},
    [QD_STEP_EQUAL] = {V_EQUAL, 0, {0, 1}},     [QD_STEP_UNEQUAL] = {V_UNEQUAL, 0, {0, 1}},
    [QD_STEP_AND] = {V_AND, 0, {0, 1}},         [QD_STEP_AND_NOT] = {V_AND_NOT, 0, {1, 0}},
    [QD_STEP_OR] = {V_OR, 0, {0, 1}},           [QD_STEP_XOR] = {V_XOR, 0, {0, 1}},
    [QD_STEP_BLEND] = {V_SELECT, 0, {1, 0, 2}},
};

#define IMPORT(name, type) \
  { (qd_any_function)(name), QD_TYPE_##type }
enum { ANGLES_IMPORT, PIECE_IMPORT, TABLE_IMPORT, FIRST_LIBRARY_IMPORT };
static const qd_wasm_import imports[] = {
    IMPORT(qd_sincos_in_place, ANGLES),
    IMPORT(qd_table_piece, PIECE),
    IMPORT(qd_table_value, TABLE),
    IMPORT(asin, UNARY),
    IMPORT(acos, UNARY),
    IMPORT(atan, UNARY),
    IMPORT(atan2, BINARY),
    IMPORT(sinh, UNARY),
    IMPORT(cosh, UNARY),
    IMPORT(tanh, UNARY),
    IMPORT(exp, UNARY),
    IMPORT(log, UNARY),
    IMPORT(pow, BINARY),
};
static const uint8_t library_ops[] = {QD_OP_ASIN, QD_OP_ACOS, QD_OP_ATAN, QD_OP_ATAN2, QD_OP_SINH,
                                      QD_OP_COSH, QD_OP_TANH, QD_OP_EXP,  QD_OP_LOG,   QD_OP_POW};

enum { RESULT = 3 }; // after the arguments

typedef struct {
  bool begins_stretch;
  bool stays[RESULT + 1]; // each of the step's values, in its local until its next use
  bool is_kept;           // in memory too
  int local;              // 0 if it is only in memory
  int bank, at;           // in doubles
} location;

// The work array begins with the angles, which become their sines, and then their cosines.
typedef struct {
  qd_wasm_module module;
  qd_text code; // of the function in hand
  const qd_step *steps;
  int width, work_size;
  location *of;
  qd_ints free_locals;
  int n_locals;
  int angles_done, angles_end, cosines; // places in the work array
} emitter;

// ---- Instructions ----

static void put(emitter *e, int opcode, int operand) {
  qd_wasm_byte(&e->code, opcode);
  qd_wasm_unsigned(&e->code, (size_t)operand);
}

static void vector(emitter *e, int opcode) { put(e, VECTOR_PREFIX, opcode); }

static void on_half(emitter *e, int opcode, int half) {
  vector(e, opcode);
  qd_wasm_byte(&e->code, half);
}

static void push_integer(emitter *e, intptr_t value) {
  qd_wasm_byte(&e->code, I32_CONST);
  qd_wasm_signed(&e->code, value);
}

static void push_sum(emitter *e, int local, int addend) {
  put(e, LOCAL_GET, local);
  push_integer(e, addend);
  qd_wasm_byte(&e->code, I32_ADD);
}

// What follows a load or a store of doubles: their alignment and their offset.
static void put_offset(emitter *e, int at) { put(e, 3, at * (int)sizeof(double)); }

// The instruction for this kernel's kind of value.
static void either(emitter *e, int for_vectors, int for_doubles) {
  if (e->width > 1)
    vector(e, for_vectors);
  else
    qd_wasm_byte(&e->code, for_doubles);
}

static int take_local(emitter *e) {
  return e->free_locals.count ? e->free_locals.at[--e->free_locals.count] : FIRST_VALUE + e->n_locals++;
}

static void push_value(emitter *e, int value) {
  location *l = &e->of[value];
  put(e, LOCAL_GET, l->local ? l->local : bases[l->bank]);
  if (l->local) return;
  either(e, V_LOAD, F64_LOAD);
  put_offset(e, l->at);
  l->local = take_local(e);
  put(e, LOCAL_TEE, l->local);
}

static void push_half(emitter *e, int value, int half) {
  push_value(e, value);
  if (e->width > 1) on_half(e, V_EXTRACT, half);
}

static void store(emitter *e, int value, int bank, int at) {
  put(e, LOCAL_GET, bases[bank]);
  push_value(e, value);
  either(e, V_STORE, F64_STORE);
  put_offset(e, at);
}

// ---- Steps ----

static void push_multiply_add(emitter *e, const qd_step *step) {
  bool from_addend = step->detail == QD_NEGATE_PRODUCT;
  if (from_addend) push_value(e, step->arg[2]);
  push_value(e, step->arg[0]);
  push_value(e, step->arg[1]);
  either(e, V_MUL, F64_MUL);
  if (!from_addend && step->detail & QD_NEGATE_PRODUCT) either(e, V_NEGATE, F64_NEGATE);
  if (!from_addend) push_value(e, step->arg[2]);
  either(e, step->detail ? V_SUB : V_ADD, step->detail ? F64_SUB : F64_ADD);
}

static int import_of(const qd_step *step) {
  if (step->op != QD_STEP_CALL) return step->op == QD_STEP_PIECE ? PIECE_IMPORT : TABLE_IMPORT;
  int i = 0;
  while (library_ops[i] != step->detail) i++;
  return FIRST_LIBRARY_IMPORT + i;
}

static void push_call(emitter *e, const qd_step *step) {
  for (int half = 0; half < (e->width > 1 ? 2 : 1); half++) {
    if (step->op != QD_STEP_CALL) push_integer(e, (intptr_t)step->table);
    if (step->op == QD_STEP_TABLE) push_integer(e, step->detail);
    for (int k = 0; k < qd_step_arity(step); k++) push_half(e, step->arg[k], half);
    put(e, CALL, import_of(step));
    if (half > 0)
      on_half(e, V_REPLACE, half);
    else if (e->width > 1)
      vector(e, V_SPLAT);
  }
}

static void push_instruction(emitter *e, const qd_step *step) {
  bool widens = e->width == 1 && !forms[step->op].scalar;
  for (int k = 0; k < qd_step_arity(step); k++) {
    push_value(e, step->arg[forms[step->op].order[k]]);
    if (widens) vector(e, V_SPLAT);
  }
  if (widens) {
    vector(e, forms[step->op].vector);
    on_half(e, V_EXTRACT, 0);
  } else {
    either(e, forms[step->op].vector, forms[step->op].scalar);
  }
}

static void push_result(emitter *e, const qd_step *step) {
  if (forms[step->op].vector) {
    push_instruction(e, step);
  } else if (step->op == QD_STEP_FMA) {
    push_multiply_add(e, step);
  } else if (step->op == QD_STEP_CONSTANT) {
    qd_wasm_byte(&e->code, F64_CONST);
    qd_text_append(&e->code, (const char *)&step->bits, sizeof step->bits);
    if (e->width > 1) vector(e, V_SPLAT);
  } else {
    push_call(e, step);
  }
}

static void release_local(emitter *e, int value) {
  if (e->of[value].local) QD_PUSH(e->code.arena, e->free_locals, e->of[value].local);
  e->of[value].local = 0;
}

static void place_in_memory(emitter *e, int value, int bank, int at) {
  e->of[value].bank = bank;
  e->of[value].at = at;
}

static void emit_operation(emitter *e, int value) {
  location *l = &e->of[value];
  push_result(e, &e->steps[value]);
  l->local = take_local(e);
  put(e, LOCAL_SET, l->local);
  if (l->is_kept) {
    place_in_memory(e, value, WORK, e->work_size);
    store(e, value, WORK, l->at);
    e->work_size += e->width;
  }
  if (!l->stays[RESULT]) release_local(e, value);
}

static void emit_step(emitter *e, int value) {
  const qd_step *step = &e->steps[value];
  switch (step->op) {
  case QD_STEP_ANGLE:
    place_in_memory(e, value, WORK, e->angles_end);
    store(e, step->arg[0], WORK, e->angles_end);
    e->angles_end += e->width;
    break;
  case QD_STEP_LOAD: place_in_memory(e, value, (int)step->place.bank, e->width * step->place.offset); break;
  case QD_STEP_SIN: place_in_memory(e, value, WORK, e->of[step->arg[0]].at); break;
  case QD_STEP_COS: place_in_memory(e, value, WORK, e->of[step->arg[0]].at + e->cosines); break;
  case QD_STEP_STORE: store(e, step->arg[0], (int)step->place.bank, e->width * step->place.offset); break;
  default: emit_operation(e, value);
  }
  for (int k = 0; k < qd_step_arity(step); k++)
    if (!e->of[value].stays[k]) release_local(e, step->arg[k]);
}

// ---- Functions ----

static void point_at(emitter *e, int base, int field) {
  put(e, LOCAL_GET, ROUTINE);
  put(e, I32_LOAD, 2);
  qd_wasm_unsigned(&e->code, (size_t)field);
  put(e, LOCAL_SET, base);
}

static void move_bases(emitter *e, int bytes) {
  for (int bank = 0; bank < QD_COUNT(bases); bank++) {
    push_sum(e, bases[bank], bytes);
    put(e, LOCAL_SET, bases[bank]);
  }
}

// Moves every bank on to the other half of the lanes, goes round once more, and moves them back.
static void end_round(emitter *e) {
  move_bases(e, ROUND);
  put(e, LOCAL_GET, ROUNDS_DONE);
  push_integer(e, 1);
  qd_wasm_byte(&e->code, I32_XOR);
  put(e, LOCAL_TEE, ROUNDS_DONE);
  put(e, BRANCH_IF, 0);
  qd_wasm_byte(&e->code, END);
  move_bases(e, -2 * ROUND);
}

static void emit_angles(emitter *e) {
  while (e->angles_end % QD_ANGLES_AT_ONCE != 0) e->angles_end++;
  push_sum(e, WORK_BASE, e->angles_done * (int)sizeof(double));
  push_sum(e, WORK_BASE, (e->cosines + e->angles_done) * (int)sizeof(double));
  push_integer(e, e->angles_end - e->angles_done);
  put(e, CALL, ANGLES_IMPORT);
  e->angles_done = e->angles_end;
}

static int emit_function(emitter *e, const int *order, int count) {
  e->code.length = 0;
  e->n_locals = e->free_locals.count = 0;
  point_at(e, FRAME_BASE, offsetof(qd_routine, frame));
  point_at(e, WORK_BASE, offsetof(qd_routine, work));
  for (int i = 0; i < count;) {
    if (e->width > 1) put(e, LOOP, NO_RESULT);
    do emit_step(e, order[i++]);
    while (i < count && !e->of[order[i]].begins_stretch);
    if (e->width > 1) end_round(e);
    if (e->angles_end > e->angles_done) emit_angles(e);
  }
  return qd_wasm_define(&e->module, FIRST_VALUE - FRAME_BASE, e->n_locals, e->width > 1 ? QD_V128 : QD_F64,
                        &e->code);
}

static int emit_tier(emitter *e, qd_ints order) {
  if (order.count <= MOST_STEPS) return emit_function(e, order.at, order.count);
  int first = e->module.n_imports + e->module.n_functions, last = first;
  for (int i = 0; i < order.count; i += MOST_STEPS)
    last = emit_function(e, order.at + i, order.count - i < MOST_STEPS ? order.count - i : MOST_STEPS);
  e->code.length = 0;
  for (int function = first; function <= last; function++) {
    for (int argument = ROUTINE; argument <= OUT_BASE; argument++) put(e, LOCAL_GET, argument);
    put(e, CALL, function);
  }
  return qd_wasm_define(&e->module, 0, 0, QD_F64, &e->code);
}

// Where a value was last made or used.
typedef struct {
  int position;
  bool *stays;
} touch;

static void find_uses(emitter *e, const qd_plan *plan) {
  touch *latest = QD_NEW(e->code.arena, touch, plan->steps.count);
  int now = 0, begun = 0;
  for (int tier = 0; tier < QD_N_TIERS; tier++)
    for (int i = 0; i < plan->order[tier].count; i++, now++) {
      int user = plan->order[tier].at[i];
      const qd_step *step = &e->steps[user];
      location *l = &e->of[user];
      bool reads_angle = step->op == QD_STEP_SIN || step->op == QD_STEP_COS;
      l->begins_stretch = i % MOST_STEPS == 0 || (reads_angle && latest[step->arg[0]].position >= begun);
      if (l->begins_stretch) begun = now;
      if (step->op == QD_STEP_ANGLE) e->cosines += QD_ANGLES_AT_ONCE;
      for (int k = 0; k < qd_step_arity(step) && !reads_angle; k++) {
        touch *before = &latest[step->arg[k]];
        *before->stays = before->position >= begun && now - before->position <= MOST_IDLE;
        e->of[step->arg[k]].is_kept |= !*before->stays;
        *before = (touch){now, &l->stays[k]};
      }
      latest[user] = (touch){now, &l->stays[RESULT]};
    }
  e->work_size = 2 * e->cosines;
}

bool qd_emit(qd_arena *arena, qd_arena *scratch, const qd_plan *plan, qd_kernel *kernel) {
  _Static_assert(QD_LANES == 4 && QD_ANGLES_AT_ONCE == 4, "a stretch takes two rounds");
  emitter e = {.module = {imports, QD_COUNT(imports), .bodies.arena = scratch},
               .code.arena = scratch,
               .steps = plan->steps.at,
               .width = plan->width,
               .of = QD_NEW(scratch, location, plan->steps.count)};
  find_uses(&e, plan);
  size_t starts[QD_N_TIERS];
  for (int tier = 0; tier < QD_N_TIERS; tier++) starts[tier] = (size_t)emit_tier(&e, plan->order[tier]);
  qd_text file = qd_wasm_finish(&e.module, starts, QD_N_TIERS);

  qd_any_function functions[QD_N_TIERS];
  if (!qd_code_install(arena, (const uint8_t *)file.bytes, file.length, starts, QD_N_TIERS, functions))
    return false;
  for (int tier = 0; tier < QD_N_TIERS; tier++) kernel->run[tier] = (qd_entry_point)functions[tier];
  kernel->work_size = e.work_size;
  return true;
}

#endif
