// WebAssembly's binary format, as far as kernels use it (WebAssembly Core Specification 2.0, chapter 5).
#pragma once

#include "core/base/text.h"
#include "core/platform/library.h"

enum { QD_I32 = 0x7f, QD_F64 = 0x7c, QD_V128 = 0x7b };

// The signatures of functions.
typedef enum {
  QD_TYPE_KERNEL, // (routine, in, out)
  QD_TYPE_UNARY,  // (x) -> y
  QD_TYPE_BINARY, // (x, y) -> z
  QD_TYPE_PIECE,  // (table, x) -> piece
  QD_TYPE_TABLE,  // (table, order, x, piece) -> y
  QD_TYPE_ANGLES, // (angles, cosines, count)
  QD_N_TYPES
} qd_wasm_type;

typedef struct {
  qd_any_function function;
  qd_wasm_type type;
} qd_wasm_import;

// Functions are numbered from the imports on. All that a module defines are of QD_TYPE_KERNEL.
typedef struct {
  const qd_wasm_import *imports;
  int n_imports, n_functions;
  qd_text bodies;
} qd_wasm_module;

void qd_wasm_byte(qd_text *code, int byte);
void qd_wasm_unsigned(qd_text *code, size_t value); // LEB128
void qd_wasm_signed(qd_text *code, int64_t value);

// Adds a function with this many locals after its arguments: first the integers, then the values. Returns its
// number.
int qd_wasm_define(qd_wasm_module *module, int n_integers, int n_values, int value_type, const qd_text *code);
// The whole module, which exports these functions under their numbers.
qd_text qd_wasm_finish(const qd_wasm_module *module, const size_t *exports, int n_exports);
