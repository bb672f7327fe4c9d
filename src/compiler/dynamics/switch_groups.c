// Each corner of a shape has switches for the face of another that it is over, so a heap of boxes has far
// more switches than contacts that touch. Those that nothing but their contacts reads are taken out of the
// program's kernels, and get templates.
#include "compiler/dynamics/listing.h"
#include "core/expr/derivative.h"

static bool is_bounded_contact(const qd_interaction *own) {
  return own[own->is_of_contact ? -1 : 0].spheres[0] >= 0;
}

// The switch whose piece a QD_MODE variable is, or -1.
static int switch_of(const qdot_program *program, int mode) {
  int at = mode - program->modes.pieces;
  return at >= 0 && at < 2 * program->switches.count ? at / 2 : -1;
}

// Some switches, and all that their arguments hold.
typedef struct {
  const qd_system *s;
  qd_arena *scratch;
  bool *has;      // [switches]
  qd_exprs roots; // that are yet to be searched for more
} switch_set;

static switch_set empty_set(const qd_system *s, qd_arena *scratch) {
  return (switch_set){s, scratch, .has = QD_NEW(scratch, bool, s->program->switches.count)};
}

static void add_switch(switch_set *set, int index) {
  if (index < 0 || set->has[index]) return;
  set->has[index] = true;
  QD_PUSH(set->scratch, set->roots, set->s->program->switches.at[index].argument);
}

static void complete(switch_set *set) {
  while (set->roots.count > 0) {
    qd_exprs walk = qd_reach_from(set->s->g, set->roots.at, set->roots.count, QD_BIT(QD_MODE));
    set->roots.count = 0;
    for (int at = 0; at < walk.count; at++) {
      qd_node node = qd_node_of(set->s->g, walk.at[at]);
      if (node.op == QD_OP_VAR) add_switch(set, switch_of(set->s->program, (int)node.index));
    }
  }
}

// The switch behind an interaction's input, or -1.
static int switch_at(const qdot_program *program, const qd_interaction *own, int input) {
  return input < program->templates.at[own->template].n_from_state
             ? -1
             : switch_of(program, own->inputs[input] - program->layout.of[QD_MODE].offset);
}

// The switches that must be followed wherever the bodies are.
static const bool *find_lasting(const qd_system *s, qd_arena *scratch) {
  const qdot_program *program = s->program;
  switch_set of_contacts = empty_set(s, scratch), lasting = empty_set(s, scratch);
  for (const qd_interaction *own = program->interactions.at;
       own < program->interactions.at + program->interactions.count; own++)
    for (int input = 0; input < program->templates.at[own->template].n_inputs; input++)
      add_switch(is_bounded_contact(own) ? &of_contacts : &lasting, switch_at(program, own, input));
  complete(&of_contacts);

  const qd_uses by_place = QD_BIT(QD_COORD) | QD_BIT(QD_PARAM) | QD_BIT(QD_MODE);
  for (int i = 0; i < program->switches.count; i++)
    if (!of_contacts.has[i] || qd_has(s->g, program->switches.at[i].argument, QD_ANY_VAR & ~by_place))
      add_switch(&lasting, i);
  for (int i = 0; i < program->cornered.count; i++)
    if (program->cornered.at[i] < program->switches.count) add_switch(&lasting, program->cornered.at[i]);
  for (int i = 0; i < program->spikes.n_variables; i++)
    if (program->spikes.variables[i].kind == QD_MODE)
      add_switch(&lasting, switch_of(program, (int)program->spikes.variables[i].index));
  for (int id = 0; id < QD_N_KERNELS; id++)
    for (int i = 0; i < program->outputs[id].count; i++)
      QD_PUSH(scratch, lasting.roots, program->outputs[id].at[i].value);
  for (int i = program->guards.limits; i < program->guards.interactions; i++)
    QD_PUSH(scratch, lasting.roots, s->guards[i]);
  complete(&lasting);
  return lasting.has;
}

// ---- Templates ----

// A template's locals are the sizes of its accelerations, and then the direction of its slopes.
static void add_template(const qd_listing *l) {
  int n = l->sources[QD_COORD].count, count = l->roots.count;
  qd_layout layout = {0};
  layout.of[QD_COORD] = (qd_place){QD_IN, 0};
  layout.of[QD_VELOCITY] = (qd_place){QD_IN, n};
  layout.of[QD_ACCEL] = (qd_place){QD_IN, 2 * n};
  layout.of[QD_LOCAL] = (qd_place){QD_IN, 3 * n};
  layout.of[QD_PARAM] = (qd_place){QD_IN, 5 * n};
  layout.of[QD_MODE] = (qd_place){QD_IN, 5 * n + l->sources[QD_PARAM].count};
  qd_expr *arguments = qd_listing_rebuild(l), *sizes = QD_NEW(l->scratch, qd_expr, count),
          *slopes = QD_NEW(l->scratch, qd_expr, count);
  const qd_expr *locals = qd_system_variables(l->s, QD_LOCAL, 0, 2 * n);
  qd_term_size(l->g, arguments, count, sizes);
  qd_forward(l->g, arguments, count, qd_system_variables(l->s, QD_COORD, 0, n), locals + n, n, slopes);
  qd_exprs surfaces = qd_system_surface_values(l->s, l->scratch, arguments, count, locals, slopes);
  QD_PUSH(l->s->arena, l->s->program->switch_templates,
          (qd_switch_template){.n_inputs = layout.of[QD_MODE].offset + l->sources[QD_MODE].count,
                               .n_from_state = 2 * n,
                               .n_switches = count,
                               .arguments = qd_listing_compile(l, &layout, arguments, count),
                               .sizes = qd_listing_compile(l, &layout, sizes, count),
                               .surfaces = qd_listing_compile(l, &layout, surfaces.at, surfaces.count)});
}

static int *put_places(int *to, int offset, const qd_ints *sources) {
  for (int i = 0; i < sources->count; i++) *to++ = offset + sources->at[i];
  return to;
}

static void add_group(qd_listing *l, int contact, const qd_ints *switches) {
  qdot_program *program = l->s->program;
  int template = qd_listing_end(l, program->switch_templates.count);
  if (template == program->switch_templates.count) add_template(l);
  int *inputs = QD_NEW(l->s->arena, int, program->switch_templates.at[template].n_inputs + switches->count);
  const qd_place *of = program->layout.of;
  const int by_coordinate[] = {of[QD_COORD].offset, of[QD_VELOCITY].offset, of[QD_ACCEL].offset,
                               of[QD_LOCAL].offset + program->locals.accel_size,
                               of[QD_LOCAL].offset + program->locals.direction + 1};
  int *end = inputs;
  for (int i = 0; i < QD_COUNT(by_coordinate); i++)
    end = put_places(end, by_coordinate[i], &l->sources[QD_COORD]);
  end = put_places(end, of[QD_PARAM].offset, &l->sources[QD_PARAM]);
  end = put_places(end, of[QD_MODE].offset, &l->sources[QD_MODE]);
  put_places(end, 0, switches);
  QD_PUSH(l->s->arena, program->switch_groups, (qd_switch_group){contact, template, inputs, end});
}

static void take_switch(const qd_listing *l, const bool *is_lasting, int index, qd_ints *switches) {
  qdot_program *program = l->s->program;
  if (index < 0 || is_lasting[index] || program->switches.at[index].group == program->switch_groups.count)
    return;
  program->switches.at[index].group = program->switch_groups.count;
  QD_PUSH(l->scratch, *switches, index);
}

void qd_system_form_switch_groups(qd_system *s) {
  qdot_program *program = s->program;
  if (program->switches.count == 0) return;
  qd_listing l = qd_listing_create(s);
  const bool *is_lasting = find_lasting(s, l.scratch);
  qd_ints switches = {0};
  for (int i = 0; i < program->interactions.count; i++) {
    const qd_interaction *contact = &program->interactions.at[i];
    if (contact->spheres[0] < 0) continue;
    switches.count = 0;
    for (const qd_interaction *own = contact; own <= contact + contact->has_friction; own++)
      for (int input = 0; input < program->templates.at[own->template].n_inputs; input++)
        take_switch(&l, is_lasting, switch_at(program, own, input), &switches);
    if (switches.count == 0) continue;
    qd_listing_begin(&l);
    for (int k = 0, seen = 0; k < switches.count; k++) {
      qd_listing_add(&l, program->switches.at[switches.at[k]].argument);
      for (; seen < l.sources[QD_MODE].count; seen++)
        take_switch(&l, is_lasting, switch_of(program, l.sources[QD_MODE].at[seen]), &switches);
    }
    add_group(&l, i, &switches);
  }
  qd_arena_free(l.scratch);
}
