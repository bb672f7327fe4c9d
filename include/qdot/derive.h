// Derivations: a model's equations, first integrals and results as formulas, with the steps that lead to
// them. Parameters stay symbols, and need no values.
#ifndef QDOT_DERIVE_H
#define QDOT_DERIVE_H

#include "qdot.h"

#ifdef __cplusplus
extern "C" {
#endif

// All zero asks for the equations of motion, the generalized forces and the first integrals.
typedef struct {
  const char *const *expressions; // results to give as formulas
  int n_expressions;
  const char *const *assumptions; // conditions such as "x' > 0", which resolve abs, sign and if
  int n_assumptions;
  bool steps;  // a worked solution
  bool solved; // the mass matrix and the accelerations too
} qdot_derive_options;

// One formula in each notation.
typedef struct {
  const char *model; // the model language
  const char *text;  // with Greek letters and dots
  const char *latex; // for math mode, with amsmath or KaTeX
  const char *sympy; // in the names that the SymPy script defines
} qdot_formula;

typedef struct {
  const char *name;
  qdot_formula formula;
} qdot_named_formula;

typedef struct {
  int count;
  const qdot_named_formula *at;
} qdot_formulas;

// A paragraph, or a displayed formula.
typedef struct {
  const char *text;  // plain text, which the reader must escape; a long formula has line breaks
  const char *latex; // NULL for a paragraph
} qdot_block;

typedef struct {
  const char *title;
  int n_blocks;
  const qdot_block *blocks;
} qdot_section;

// It owns all that it points to.
typedef struct {
  qdot_formulas equations;        // "LEFT = RIGHT" for each coordinate, with every friction part sliding
  qdot_formulas forces;           // the generalized force on each coordinate
  const char *const *force_units; // "" in a model without units
  qdot_formulas states;           // the rate of each
  qdot_formulas constraints;      // what each constraint holds at zero, and each contact's gap
  qdot_formulas frictions;        // NAME.slip, NAME.load, NAME.force while sliding, NAME.limit while stuck,
                                  // and NAME.holding, the force that keeps it stuck, where that is known
  qdot_formulas cyclic;           // the conserved momentum of each cyclic coordinate
  bool conserves_energy;
  qdot_formulas energy;      // "total", and whichever of "rate" and "jacobi" apply
  qdot_formulas mass;        // with `solved`: the mass matrix by rows, unless it is too large to read
  qdot_formulas solved;      // with `solved`: the accelerations and constraint forces that are readable
  qdot_formulas expressions; // one for each; a vector's is "(x, y)"
  qdot_formulas pieces;      // the names that a large model's formulas use, each after those in it

  // The same for people. With expressions and without steps, it shows only those.
  int n_sections;
  const qdot_section *sections;
} qdot_derivation;

QDOT_API qdot_status qdot_derive(const qdot_model *model, const qdot_derive_options *options,
                                 qdot_derivation **derivation, qdot_messages *messages);
QDOT_API void qdot_derivation_free(qdot_derivation *derivation);

typedef enum {
  QDOT_DERIVE_TEXT,
  QDOT_DERIVE_LATEX, // a whole document
  QDOT_DERIVE_MARKDOWN,
  QDOT_DERIVE_SYMPY, // a script; it defines dictionaries by name, such as `equations`, and prints when run
  QDOT_DERIVE_JSON,
} qdot_derive_format;

// Returns text to release with free(), or NULL when out of memory.
QDOT_API char *qdot_derivation_write(const qdot_derivation *derivation, qdot_derive_format format);

#ifdef __cplusplus
}
#endif

#endif
