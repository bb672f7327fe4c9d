#include "compiler/kernel/wasm/module.h"

#include <string.h>

enum { TYPES = 1, IMPORTS = 2, FUNCTIONS = 3, EXPORTS = 7, CODE = 10 };
enum { KIND_FUNCTION = 0, KIND_MEMORY = 2, END = 0x0b, FUNCTION_TYPE = 0x60 };

// The arguments and the results, each a string of value types.
static const char signatures[QD_N_TYPES][2][5] = {
    [QD_TYPE_KERNEL] = {{QD_I32, QD_I32, QD_I32}, {0}},
    [QD_TYPE_UNARY] = {{QD_F64}, {QD_F64}},
    [QD_TYPE_BINARY] = {{QD_F64, QD_F64}, {QD_F64}},
    [QD_TYPE_PIECE] = {{QD_I32, QD_F64}, {QD_F64}},
    [QD_TYPE_TABLE] = {{QD_I32, QD_I32, QD_F64, QD_F64}, {QD_F64}},
    [QD_TYPE_ANGLES] = {{QD_I32, QD_I32, QD_I32}, {0}},
};

void qd_wasm_byte(qd_text *code, int byte) { qd_text_append(code, &(char){(char)byte}, 1); }

void qd_wasm_unsigned(qd_text *code, size_t value) {
  for (; value >= 0x80; value >>= 7) qd_wasm_byte(code, (int)(value & 0x7f) | 0x80);
  qd_wasm_byte(code, (int)value);
}

void qd_wasm_signed(qd_text *code, int64_t value) {
  for (; value < -0x40 || value >= 0x40; value >>= 7) qd_wasm_byte(code, (int)(value & 0x7f) | 0x80);
  qd_wasm_byte(code, (int)(value & 0x7f));
}

static void put_sized(qd_text *code, const char *bytes, size_t length) {
  qd_wasm_unsigned(code, length);
  qd_text_append(code, bytes, length);
}

static void put_name(qd_text *code, const char *name) { put_sized(code, name, strlen(name)); }

static void put_decimal_name(qd_text *code, size_t number) {
  char name[QDOT_NUMBER_SIZE];
  qd_print_into(name, sizeof name, "%zu", number);
  put_name(code, name);
}

int qd_wasm_define(qd_wasm_module *module, int n_integers, int n_values, int value_type,
                   const qd_text *code) {
  qd_text body = {.arena = code->arena};
  qd_wasm_byte(&body, 2);
  qd_wasm_unsigned(&body, (size_t)n_integers);
  qd_wasm_byte(&body, QD_I32);
  qd_wasm_unsigned(&body, (size_t)n_values);
  qd_wasm_byte(&body, value_type);
  qd_text_append(&body, qd_text_string(code), code->length);
  qd_wasm_byte(&body, END);
  put_sized(&module->bodies, body.bytes, body.length);
  return module->n_imports + module->n_functions++;
}

// Writes the section's `count` entries, and empties them for the next.
static void put_section(qd_text *file, int id, int count, qd_text *entries) {
  qd_text head = {.arena = file->arena};
  qd_wasm_unsigned(&head, (size_t)count);
  qd_wasm_byte(file, id);
  qd_wasm_unsigned(file, head.length + entries->length);
  qd_text_append(file, head.bytes, head.length);
  qd_text_append(file, entries->bytes, entries->length);
  entries->length = 0;
}

qd_text qd_wasm_finish(const qd_wasm_module *module, const size_t *exports, int n_exports) {
  qd_text bodies = module->bodies, file = {.arena = bodies.arena}, entries = {.arena = bodies.arena};
  qd_text_append(&file, "\0asm\1\0\0\0", 8);

  for (int type = 0; type < QD_N_TYPES; type++) {
    qd_wasm_byte(&entries, FUNCTION_TYPE);
    put_name(&entries, signatures[type][0]);
    put_name(&entries, signatures[type][1]);
  }
  put_section(&file, TYPES, QD_N_TYPES, &entries);

  qd_text_append(&entries, (const char[]){1, 'm', 1, 'm', KIND_MEMORY, 0, 0}, 7); // of any size
  for (int i = 0; i < module->n_imports; i++) {
    put_name(&entries, "f");
    put_decimal_name(&entries, (uintptr_t)module->imports[i].function);
    qd_wasm_byte(&entries, KIND_FUNCTION);
    qd_wasm_byte(&entries, (int)module->imports[i].type);
  }
  put_section(&file, IMPORTS, 1 + module->n_imports, &entries);

  for (int i = 0; i < module->n_functions; i++) qd_wasm_byte(&entries, QD_TYPE_KERNEL);
  put_section(&file, FUNCTIONS, module->n_functions, &entries);

  for (int i = 0; i < n_exports; i++) {
    put_decimal_name(&entries, exports[i]);
    qd_wasm_byte(&entries, KIND_FUNCTION);
    qd_wasm_unsigned(&entries, exports[i]);
  }
  put_section(&file, EXPORTS, n_exports, &entries);
  put_section(&file, CODE, module->n_functions, &bodies);
  return file;
}
