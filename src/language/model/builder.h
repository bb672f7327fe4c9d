// Building a model from its tree.
//
// Loops are expanded into items, one for each statement. An item is then defined in up to three stages, each
// of which evaluates some of its keys and hands them to the rules of its kind. A stage runs when something
// first needs it, so the order of statements does not matter, and a part may use its own earlier stages: a
// friction's `mu` may depend on its `.slip`.
#pragma once

#include "core/base/text.h"
#include "core/expr/derivative.h"
#include "language/model/loaded.h"
#include "language/model/value.h"

// ---- The rules of a kind of statement ----

enum { QD_N_STAGES = 3, QD_MAX_KEYS = 16 };

typedef struct {
  const char *name; // NULL if a model cannot write it
  const char *noun;
  unsigned types; // 0 for a word, which is not evaluated
  qd_uses uses;
  const qd_measure *measure; // NULL if it follows from other keys
  int stage;
  bool required, repeats;
} qd_key;

// A result, such as `.force`.
typedef struct {
  const char *name;
  int stages; // that it needs
  qd_value (*get)(qd_builder *b, qd_item *item, qd_span span);
} qd_member;

typedef struct {
  const qd_key *keys;
  int n_keys;
  const qd_member *members; // up to one without a name
  int name_stages;          // that its name needs
  bool keeps_fields;        // since they are read after its last stage
  bool is_part;
  qd_part_kind part_kind;
  void (*number)(qd_builder *b, qd_item *item); // gives it its `index`, in the order of the text
  void (*bind)(qd_builder *b, qd_item *item);   // adds fields that are not written as keys
  void (*wait)(qd_builder *b,
               qd_item *item); // before a stage ends: for items that no key names; see qd_waits_for
  bool (*stages[QD_N_STAGES])(qd_builder *b, qd_item *item); // false after an error
} qd_rules;

#define QD_KEYS(list) .keys = (list), .n_keys = QD_COUNT(list)
#define QD_IS_PART(kind) .is_part = true, .part_kind = (kind)

extern const qd_rules qd_param_rules, qd_coord_rules, qd_state_rules, qd_let_rules, qd_function_rules,
    qd_table_rules, qd_output_rules, qd_simulate_rules, qd_kinetic_rules, qd_potential_rules,
    qd_lagrangian_rules, qd_dissipation_rules, qd_gravity_rules, qd_particle_rules, qd_body_rules,
    qd_force_rules, qd_torque_rules, qd_spring_rules, qd_damper_rules, qd_drag_rules, qd_buoyancy_rules,
    qd_friction_rules, qd_constraint_rules, qd_contact_rules, qd_event_rules, qd_surface_rules,
    qd_shape_contact_rules, qd_cord_rules, qd_instance_rules, qd_argument_rules;

// ---- Items ----

// The local names, innermost first. Within a component, the last is its instance.
typedef struct qd_scope {
  const char *name;
  const struct qd_scope *outer;
  enum { QD_COUNTER, QD_ARGUMENT, QD_UNKNOWN, QD_INSTANCE } kind;
  int value;      // a counter's value, an argument's place among the operands, or an instance's depth
  qd_expr number; // a counter's value as a node
  const qd_item *instance;
} qd_scope;

typedef struct {
  const qd_key *key;
  const qd_pair *pair;   // NULL if it is left out
  const qd_syntax *node; // what to evaluate, or NULL
  qd_value *value;
} qd_field;

struct qd_item {
  const qd_statement *statement;
  const qd_rules *rules; // NULL for a loop
  const qd_scope *scope;
  qd_item *next;
  const char *name; // with its indices; "" if it has none, and NULL until it is declared
  int part, index;  // among the model's parts, and among its own kind

  QD_LIST(qd_field) fields; // its keys first, in the rules' order
  int stages_done, stages_sound;
  bool busy;
  const qd_item *caller; // of a function: the definition that it is being expanded for
  bool called;
  bool is_zero; // an argument that is a bare 0

  qd_value value;           // of its name
  qd_measure motion, force; // of what a part acts through, and of its force
  qd_vector tangent;        // of a friction's guide
  qd_expr energy;           // that a part holds
  void *own;                // what else its kind keeps
};

// All that a name can stand for, whatever its indices.
typedef struct {
  const qd_statement *statement; // the first that declares it
  const qd_item *example;
  bool broken; // an error has kept some of it from being declared
} qd_family;

typedef struct {
  double value;
  qd_expr node;
  bool known;
  bool settled; // all of its parameters are structural
} qd_fact;

struct qd_builder {
  qd_arena *arena; // scratch
  qd_problems *problems;
  const qdot_model *loaded;
  qdot_model *loading; // the same in the first build, else NULL
  qd_model *model;
  qd_graph *graph;

  qd_item *items;
  qd_map names;    // "q[2]" -> qd_item
  qd_map families; // "q" -> qd_family
  qd_strings family_names;
  qd_text spelling;                  // of the name or label at hand
  QD_LIST(qd_item *) states, tables; // by index
  qd_item *gravity, *simulate;
  bool has_gravity; // even if its statement is broken
  int n_coords, n_unnamed;
  bool *settings_used;

  bool expanding;      // not all names are declared yet
  bool tentative;      // an unknown name postpones the evaluation, and is no error
  bool wants_constant; // so does a name that is none
  bool has_all_params;
  bool postponed;
  qd_expr skip;   // of the timing, once the parts are defined; else QD_NONE
  bool malformed; // an expression of the request cannot be read
  int64_t expansion, effort;

  QD_LIST(struct qd_task) tasks;
  QD_LIST(qd_value) operands;
  QD_LIST(qd_value *) spare_values;    // left by items that are defined
  qd_field *spare_fields[QD_MAX_KEYS]; // by their number
  const qd_item *declaring;
  const qd_item *defining;               // outside any definition, an item that stands for none
  const qd_written_unit *ambiguous_unit; // the latest product of units that are all names of the model too

  bool reads_modes;     // in the request of a study of balance
  bool reads_lyapunov;  // in the request of a run
  bool reads_harmonics; // in that of a periodic motion
  bool keeps_units;     // see qd_model_build_with_units
  qd_expr *shaken;      // what each param stands for, if one is shaken
  qd_exprs disturbance; // the params that shake it

  qd_map entries;         // of the model's lists that hold each entry once
  QD_LIST(qd_fact) facts; // of the nodes that do not vary, up to `next_fact`
  qd_expr next_fact;
  qd_exprs pending;
  struct qd_sampler *sampler;
  qd_changes sampled_with; // in place of the written values
  qd_exprs sampled;        // in the first build
  qd_item *all_pairs;      // the contact between all other pairs
  qd_map tables_read;      // so that the copies of a statement read their file once
  qd_exprs table_users;    // the expressions in use, if there are tables
};

// ---- expand.c ----

void qd_expand(qd_builder *b);
// Inserts an item for each sound statement at `link`, and returns the link after them.
qd_item **qd_instantiate(qd_builder *b, const qd_statement *statements, const qd_scope *scope,
                         qd_item **link);
void qd_count_expansion(qd_builder *b, int64_t count, qd_span span);
void qd_count_effort(qd_builder *b, int64_t count, qd_span span);
void qd_count_walk(qd_builder *b, qd_expr e, qd_span span); // the effort of visiting all of an expression

// ---- foresight.c ----

// Refuses a sum at once if the sums within it are bound to pass the limit of the expansion.
void qd_foresee_sums(qd_builder *b, const qd_syntax *sum, const qd_scope *scope, int first, int last);

// ---- instances.c ----

void qd_open_instance(qd_builder *b, qd_item *instance);                              // once it is declared
const qd_item *qd_instance_of(const qd_builder *b, const qd_scope *scope);            // or NULL
const char *qd_name_within(qd_builder *b, const qd_item *instance, const char *name); // "front.z"
void qd_trace_instances(const void *builder, qd_text *text);
bool qd_define_param(qd_builder *b, qd_item *item);
bool qd_define_let(qd_builder *b, qd_item *item);

// ---- names.c ----

void qd_collect_families(qd_builder *b, const qd_item *instance, const qd_statement *statements, bool broken);
bool qd_is_family(const qd_builder *b, const char *name);
void qd_mark_broken(qd_builder *b, const char *family);
// Much quicker than printf, which would be most of the cost of a look-up.
void qd_put_integer(qd_text *text, char before, int number);
// "q[2]", until the next call. NULL if an index is wrong.
const char *qd_spell(qd_builder *b, const qd_syntax *name, const qd_value *indices, int count);
void qd_declare(qd_builder *b, qd_item *item, const char *family, const char *name);
qd_item *qd_find_item(const qd_builder *b, const char *name);
// A name that is not local. Like all that may need a stage, it may wait; see qd_waits_for.
qd_value qd_name_value(qd_builder *b, const qd_syntax *name, const qd_value *indices, int count);

// ---- evaluate.c ----

qd_value qd_evaluate_syntax(qd_builder *b, const qd_syntax *node, const qd_scope *scope);
void qd_define(qd_builder *b, qd_item *item); // all of its stages
void qd_define_stages(qd_builder *b, qd_item *item, int stages);
void qd_define_if_constant(qd_builder *b, qd_item *item);
// True if the first `stages` of an item are not there to be used. Then either they are faulty, or they have
// been scheduled, and the present step will be taken again after them; in both cases return QD_FAULT.
bool qd_waits_for(qd_builder *b, qd_item *item, int stages, qd_span use);

// ---- fields.c ----

void qd_bind_fields(qd_builder *b, qd_item *item);
void qd_fill_field(qd_builder *b, qd_field *field, const qd_value *value);
// Checks the values of the next stage, and hands them to the rules.
void qd_complete_stage(qd_builder *b, qd_item *item);

static inline bool qd_is_defined(const qd_item *item) {
  return item->stages_done == QD_N_STAGES || !item->rules->stages[item->stages_done];
}
static inline qd_value *qd_get(const qd_item *item, int key) { return item->fields.at[key].value; }
static inline bool qd_given(const qd_item *item, int key) { return item->fields.at[key].pair; }
qd_expr qd_scalar_or(const qd_item *item, int key, qd_expr fallback);
bool qd_key_measures(qd_builder *b, const qd_item *item, int key, qd_measure wanted); // true if left out
// `reason` completes "this spring needs `k` ...", and "`k` has no meaning ...".
bool qd_needs(qd_builder *b, const qd_item *item, int key, const char *reason);
bool qd_excludes(qd_builder *b, const qd_item *item, int key, const char *reason);
// The position of a word among the choices: `fallback` if it is left out, and -1 after an error.
int qd_key_choice(qd_builder *b, const qd_item *item, int key, const char *const *choices, int count,
                  int fallback);

// ---- operators.c, functions.c, rotations.c ----

qd_value qd_literal_value(qd_builder *b, const qd_syntax *node);
// A tuple, a prime or an operator, on sound operands.
qd_value qd_operate(qd_builder *b, const qd_syntax *node, qd_value *operands, int count);
qd_value qd_sum_of(qd_builder *b, qd_value *left, qd_value *right);
qd_value qd_power_of(qd_builder *b, const qd_value *base, const qd_value *exponent);
qd_value qd_choose(qd_builder *b, qd_expr condition, qd_value *yes, qd_value *no);
// The time derivative, which is thereby in use.
qd_vector qd_rate_of(qd_builder *b, qd_vector v, qd_span span);
qd_value qd_rate_value(qd_builder *b, const qd_value *value);
void qd_require_smooth(qd_builder *b, const qd_expr *values, int count, qd_span span);

typedef struct {
  const qd_syntax *node;
  qd_item *owner; // of a table, or of a body's function
  qd_value *arguments;
  int count;
  int variant;
} qd_call;

typedef struct qd_builtin {
  const char *name;
  qd_value (*apply)(qd_builder *b, const qd_call *call);
  int fewest, most; // arguments
  unsigned types;   // of each of them
  int variant;
} qd_builtin;

extern const qd_builtin qd_builtins[]; // up to one without a name
const qd_builtin *qd_find_builtin(const char *name);
qd_value qd_function_value(const qd_builtin *builtin, qd_item *owner);
// Checks the function among a call's operands, and the number of its arguments.
bool qd_check_call(qd_builder *b, const qd_syntax *node, const qd_value *operands, int count);
qd_value qd_call_builtin(qd_builder *b, const qd_syntax *node, qd_value *operands, int count);

qd_value qd_turn_about_axis(qd_builder *b, const qd_call *call);
qd_value qd_turn_about_vector(qd_builder *b, const qd_call *call);
qd_value qd_inverse_rotation(qd_builder *b, const qd_call *call);
qd_value qd_turn(qd_builder *b, const qd_value *rotation, qd_value *operand);
qd_value qd_choose_rotation(qd_builder *b, qd_expr condition, const qd_rotation *yes, const qd_rotation *no);
qd_vector qd_rotate(qd_graph *g, const qd_expr matrix[9], const qd_expr v[3]);

// ---- inputs.c, settings.c, attitudes.c ----

enum { QD_MAX_COORDS = 5000 };
extern const char qd_too_many_coords[];

const qd_literal *qd_plain_literal(const qd_syntax *node); // that a value is, but for its sign; or NULL
void qd_bind_settings(qd_builder *b, qd_item *item);
// The setting of a name, which is thereby in use; or NULL.
const qd_field *qd_setting_of(qd_builder *b, const qd_item *item, const char *name);
// Replaces an input, which is component `axis` of `whole`, by the latest setting of either.
bool qd_apply_settings(qd_builder *b, const qd_item *item, const char *whole, int axis, int size,
                       qd_measure measure, qd_input *input);
void qd_check_settings(qd_builder *b);
int qd_add_coord(qd_builder *b, const qd_item *item, const char *position, const char *velocity);
// A state that stays constant between events.
qd_expr qd_add_hidden_state(qd_builder *b, const qd_item *item, const char *name, qd_expr start,
                            qd_measure measure);
bool qd_define_attitude(qd_builder *b, qd_item *item, const qd_rotation *start, bool guess);
bool qd_start_attitude(qd_builder *b, const qd_item *item); // once its angular velocity is read
const qd_attitude *qd_attitude_named(const qd_builder *b, const qd_value *value); // or NULL
// Adds the assignments that set a rotation coordinate anew. A `rotation` of NULL keeps the present one.
void qd_reset_attitude(qd_builder *b, const qd_attitude *attitude, const qd_rotation *rotation,
                       qd_vector omega, qd_event *event);
// `part` is "w", "x", "y", "z" or "omega"; anything else is faulty, without an error.
qd_value qd_attitude_member(const qd_builder *b, const qd_item *item, const char *part);
// An expression with the start values in place of the coordinates and states, at t = 0.
qd_expr qd_at_start(qd_builder *b, qd_expr e);

// ---- samples.c ----

// Values at the start as it is written (draw 0), or with the coordinates and the time (1, 2), or the params
// too (3), a little off. Draws 1 and 2 lie on opposite sides. Params without a value get a small one.
void qd_sample(qd_builder *b, const qd_expr *roots, int count, int draw, double *values);
double qd_start_value(qd_builder *b, qd_expr e);
void qd_sample_cases(qd_builder *b); // once all is defined
// For each input, whether a sample has depended on it.
bool *qd_sampled_inputs(qd_builder *b, qd_arena *arena);

// ---- shapes.c ----

// `key` is a body's `shape`, whose arguments become further fields.
void qd_bind_shape(qd_builder *b, qd_item *item, int key);
bool qd_read_shape(qd_builder *b, const qd_item *item, int key, int dimensions, qd_outline *shape);
// Of a uniform body of unit mass, as in qd_body.
void qd_shape_inertia(qd_builder *b, const qd_item *item, const qd_outline *shape, int dimensions,
                      qd_expr inertia[6]);

// ---- constants.c ----

// False if the expression varies, or needs a parameter that has no value.
bool qd_known_value(qd_builder *b, qd_expr e, double *value);
// The same for a value that shapes the model; its parameters become structural.
bool qd_structural_value(qd_builder *b, qd_expr e, double *value);
// The same only if all of its parameters are structural already.
bool qd_settled_value(qd_builder *b, qd_expr e, double *value);
bool qd_whole_number(qd_builder *b, const qd_value *value, const char *what, int *number);
// Has runs watch a limit. An error that the parameters' values already make is reported now.
void qd_watch(qd_builder *b, qd_limit limit, const char *format, ...) QD_PRINTF(3);
void qd_forbid_negative(qd_builder *b, const qd_item *item, int key); // unless it is left out
void qd_require_positive(qd_builder *b, const qd_value *value, const char *text);

// ---- results.c ----

qd_value qd_member_value(qd_builder *b, const qd_syntax *node, const qd_value *operand);
void qd_suggest_members(qd_builder *b, const qd_value *value, const char *written);
enum {
  QD_ENTRY_RESULT,
  QD_ENTRY_INTEGRAL,
  QD_ENTRY_EXTREME,
  QD_ENTRY_MODAL,
  QD_ENTRY_SMOOTH,
  QD_ENTRY_POINT,
  QD_ENTRY_PAIR,
  QD_ENTRY_BALL,
  QD_ENTRY_GUIDED,
  QD_ENTRY_ASSIGNMENT
}; // a key starts with one
// Whether a key is new to the model's lists; `*index` is its place, which is `count` if so.
bool qd_is_new_entry(qd_builder *b, const uint32_t key[4], int count, int *index);
qd_expr qd_result_var(qd_builder *b, qd_result_kind kind, int index, qd_span span);
qd_expr qd_partial_of_result(qd_builder *b, qd_expr of, qd_expr by, qd_span span);
qd_vector qd_result_vector(qd_builder *b, qd_result_kind kind, int index, int size, qd_span span);
qd_value qd_lacks(qd_builder *b, const qd_item *item, qd_span span, const char *reason); // "`rod` has no ..."
qd_value qd_force_result(qd_builder *b, qd_item *item, qd_span span);
qd_value qd_energy_result(qd_builder *b, qd_item *item, qd_span span);
qd_value qd_work_result(qd_builder *b, qd_item *item, qd_span span);
qd_value qd_power_result(qd_builder *b, qd_item *item, qd_span span);
qd_value qd_extreme_of(qd_builder *b, const qd_call *call);
qd_value qd_growth_of(qd_builder *b, const qd_call *call);
qd_value qd_lyapunov_of(qd_builder *b, const qd_call *call);
qd_value qd_harmonic_of(qd_builder *b, const qd_call *call);
qd_value qd_mode_of(qd_builder *b, const qd_call *call);
qd_value qd_mode_member(qd_builder *b, const qd_syntax *node, const qd_value *mode);
qd_value qd_integral_of(qd_builder *b, const qd_call *call);
qd_value qd_mean_of(qd_builder *b, const qd_call *call); // or the root of the mean square

#define QD_WORK_MEMBERS \
  {"work", 0, qd_work_result}, { "power", 0, qd_power_result }

// ---- parts.c: the primitives that parts are lowered to ----

static inline qd_part *qd_part_of(const qd_builder *b, const qd_item *item) {
  return &b->model->parts.at[item->part];
}
void qd_add_part(qd_builder *b, qd_item *item);
const char *qd_label_of(const qd_builder *b, const qd_item *item); // its name, or "cord (line 7)"
const char *qd_mention(qd_builder *b, const qd_item *item);        // "`rod`", or "the body on line 7"
int qd_body_named(const qd_value *value);                          // -1 if the value is not a body's name
// Records what a part acts `on`, and the measures that follow from it.
void qd_act_on(qd_builder *b, qd_item *item, const qd_value *on);
void qd_add_term(qd_builder *b, const qd_item *item, qd_term_kind kind, qd_expr value);
#define QD_SUPPLIES ((qd_vector){0}) // as `relative`, for a force that makes no heat
void qd_add_force(qd_builder *b, const qd_item *item, qd_vector value, qd_vector rate, qd_vector relative);
// Returns the row's force.
qd_expr qd_add_row(qd_builder *b, const qd_item *item, qd_row_kind kind, qd_expr position,
                   const qd_value *rate);
// Adds a friction with its rows, and returns its index. The caller fills in `mu`, `mu_s` and `load`.
int qd_add_friction(qd_builder *b, const qd_item *item, const qd_value *slip);
qd_vector qd_friction_force(qd_builder *b, int friction);

// ---- The rest, each in the file of its kind of statement ----

void qd_check_changing_masses(qd_builder *b);
void qd_check_surfaces(qd_builder *b);
void qd_shake(qd_builder *b, const int *params, int n_params); // once the params are defined
void qd_hold_still(qd_builder *b, qd_value *value);            // undoes that, where a constant is needed
void qd_keep_units(qd_builder *b);                             // once the params are defined
void qd_check_unused_function(qd_builder *b, qd_item *item);
void qd_claim_only(qd_builder *b, qd_item **only, qd_item *item); // for a statement that may stand once
void qd_add_weights(qd_builder *b);
bool qd_check_under_gravity(qd_builder *b, const qd_value *position);
qd_expr qd_read_restitution(qd_builder *b, const qd_item *item, int key);
qd_vector qd_to_fixed_axes(qd_graph *g, const qd_body *body, qd_vector v);
qd_vector qd_to_body_axes(qd_graph *g, const qd_body *body, qd_vector v);
bool qd_check_slip(qd_builder *b, const qd_value *slip);
// Takes a friction's coefficients from two keys of a part, the kinetic one first.
bool qd_set_coefficients(qd_builder *b, const qd_item *item, int friction, int key, qd_measure wanted);
bool qd_check_conversion(qd_builder *b, const qd_value *value, const qd_written_unit *unit);
const qd_pair *qd_parse_request(qd_builder *b, const char *origin, const char *text, bool with_unit);
void qd_add_timing(qd_builder *b, bool runs);
void qd_add_period(qd_builder *b, const char *period, const char *section);
qd_expr qd_once_skipped(qd_builder *b, qd_expr after, qd_expr before);
void qd_add_request(qd_builder *b, const qdot_request *request);
void qd_note_table_user(qd_builder *b, const qd_value *value);
void qd_watch_tables(qd_builder *b);
void qd_check_steps_under_dampers(qd_builder *b);
