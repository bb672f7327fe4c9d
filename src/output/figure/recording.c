// The run is made twice. The first time only finds its end, its events and its number of steps; the second
// can then space the frames to suit, and look at the instant before each event.
#include "output/figure/recording.h"

#include <math.h>
#include <string.h>

#include "compiler/dynamics/program.h"
#include "core/linalg/vector.h"
#include "runtime/simulate/verify.h"

enum {
  FEWEST_FRAMES = 1000,
  FRAMES_A_STEP = 4,      // where there is room
  STEPS_A_FRAME = 3,      // the most that still show the motion
  LOOKS_A_STEP = 8,       // for peaks between the frames
  MOST_LOOKS = 1000000,   // beside the steps' ends
  EVENTS_IN_FULL = 20000, // later ones are grouped by time
  FIRST_SWITCHES = 200,   // these are frames however many there are
  LAST_SWITCHES = 50,
  SHORT_RUN = 300000, // steps times variables
};

typedef struct {
  double t, value;
} sample;

typedef struct {
  qd_arena *arena;
  qd_recording *out;
  qdot_sim *sim;
  qdot_progress progress;
  double duration;
  const qdot_column *columns;
  int n_columns;
  double *row;
  sample *lowest, *highest; // [columns] since the last frame
  bool surveying;
  qd_doubles switches; // the distinct times of the events that were kept
  int next_switch;
  double *samples; // [QD_N_SAMPLES][columns] for the verifier, or NULL
  int next_sample;
} recorder;

static double now(const recorder *r) { return qdot_sim_describe(r->sim).t; }

// ---- The survey ----

static bool join_recent_event(recorder *r, const qdot_event *event) {
  double window = r->duration / FEWEST_FRAMES;
  for (int i = r->out->events.count - 1; i >= 0; i--) {
    qd_events_seen *seen = &r->out->events.at[i];
    if (seen->first.t < event->t - window) break;
    if (seen->first.kind != event->kind || strcmp(seen->first.part, event->part) != 0) continue;
    seen->count++;
    r->out->grouped_from = fmin(r->out->grouped_from, event->t);
    return true;
  }
  return false;
}

static void note_event(void *context, const qdot_event *event) {
  recorder *r = context;
  if (!r->surveying) return;
  if (r->out->events.count >= EVENTS_IN_FULL && join_recent_event(r, event)) return;
  QD_PUSH(r->arena, r->out->events, (qd_events_seen){*event, 1});
  if (r->switches.count == 0 || r->switches.at[r->switches.count - 1] < event->t)
    QD_PUSH(r->arena, r->switches, event->t);
}

static bool report_progress(void *context, double fraction) {
  const recorder *r = context;
  double overall = r->surveying ? fraction / 3 : (1 + 2 * now(r) / r->duration) / 3;
  return r->progress.report(r->progress.context, overall);
}

static qdot_status survey(recorder *r, qdot_messages *messages) {
  r->surveying = true;
  qdot_status status = qdot_sim_advance(r->sim, r->duration, messages);
  if (status == QDOT_OK) qdot_sim_finish(r->sim, messages);
  r->out->info = qdot_sim_describe(r->sim);
  r->out->fine_steps = qd_sim_fine_steps(r->sim);
  r->surveying = false;
  return status;
}

// ---- Frames and peaks ----

static qdot_status look(recorder *r, qdot_messages *messages) {
  qdot_status status = qdot_sim_read(r->sim, r->row, messages);
  double t = now(r);
  for (int c = 0; status == QDOT_OK && c < r->n_columns; c++) {
    if (r->row[c] < r->lowest[c].value) r->lowest[c] = (sample){t, r->row[c]};
    if (r->row[c] > r->highest[c].value) r->highest[c] = (sample){t, r->row[c]};
  }
  return status;
}

static void keep_if_peak(qd_arena *arena, qd_history *history, sample s, double next) {
  double last = history->values.at[history->values.count - 1];
  if (s.value >= fmin(last, next) && s.value <= fmax(last, next)) return;
  QD_PUSH(arena, history->peak_times, s.t);
  QD_PUSH(arena, history->peaks, s.value);
}

// Keeps the row that was last looked at.
static void keep_frame(recorder *r) {
  qd_doubles *times = &r->out->times;
  double t = now(r);
  if (times->count > 0 && times->at[times->count - 1] >= t) return;
  for (int c = 0; c < r->n_columns; c++) {
    qd_history *history = &r->out->histories[c];
    if (times->count > 0) {
      bool low_first = r->lowest[c].t < r->highest[c].t;
      keep_if_peak(r->arena, history, low_first ? r->lowest[c] : r->highest[c], r->row[c]);
      keep_if_peak(r->arena, history, low_first ? r->highest[c] : r->lowest[c], r->row[c]);
    }
    QD_PUSH(r->arena, history->values, r->row[c]);
    r->lowest[c] = r->highest[c] = (sample){t, r->row[c]};
  }
  QD_PUSH(r->arena, *times, t);
}

// Moves on to time t, and looks at the end of every step on the way.
static qdot_status walk_to(recorder *r, double t, qdot_messages *messages) {
  qdot_status status = QDOT_OK;
  while (status == QDOT_OK && now(r) < t && !qdot_sim_describe(r->sim).stopped) {
    status = qdot_sim_step(r->sim, t, messages);
    if (status == QDOT_OK) status = look(r, messages);
  }
  return status;
}

// Looks at both sides of a switch. The first is early by more than rounding, and by less than any eye sees.
static qdot_status cross_switch(recorder *r, int index, qdot_messages *messages) {
  double t = r->switches.at[index];
  bool as_frames =
      r->out->has_all_switches || index < FIRST_SWITCHES || index >= r->switches.count - LAST_SWITCHES;
  qdot_status status = walk_to(r, t * (1 - 1e-11), messages);
  if (status == QDOT_OK && as_frames) keep_frame(r);
  if (status == QDOT_OK) status = walk_to(r, t, messages);
  if (status == QDOT_OK && as_frames) keep_frame(r);
  return status;
}

static qdot_status pass_to(recorder *r, double t, qdot_messages *messages) {
  while (r->next_switch < r->switches.count && r->switches.at[r->next_switch] <= t)
    QD_TRY(cross_switch(r, r->next_switch++, messages));
  return walk_to(r, t, messages);
}

static qdot_status take_samples_to(recorder *r, double t, qdot_messages *messages) {
  for (; r->samples && r->next_sample < QD_N_SAMPLES; r->next_sample++) {
    double when = r->out->info.t * r->next_sample / QD_N_SAMPLES;
    if (when > t) break;
    QD_TRY(pass_to(r, when, messages));
    qd_vec_copy(r->n_columns, r->row, QD_ROW(r->samples, r->next_sample, r->n_columns));
  }
  return QDOT_OK;
}

// 1, 2 or 5 times a power of ten, so that round times fall on frames.
static int count_frames(int64_t steps, int most) {
  if (most <= FEWEST_FRAMES) return most;
  // Frames that cannot follow the motion only carry its envelope, for which few are enough.
  if (steps > STEPS_A_FRAME * (int64_t)most)
    return most < 2 * FEWEST_FRAMES ? FEWEST_FRAMES : 2 * FEWEST_FRAMES;
  int frames = FEWEST_FRAMES;
  for (int i = 0; frames < FRAMES_A_STEP * steps; i++) {
    int more = i % 3 == 1 ? frames * 5 / 2 : frames * 2;
    if (more > most) break;
    frames = more;
  }
  return frames;
}

static qdot_status take_frames(recorder *r, int most_frames, qdot_messages *messages) {
  const qdot_sim_info *info = &r->out->info;
  int frames = count_frames(r->out->fine_steps, most_frames);
  int looks_a_frame = 1 + (int)(fmin(LOOKS_A_STEP * (double)r->out->fine_steps, MOST_LOOKS) / frames);
  int n_looks = frames * looks_a_frame;
  r->out->has_all_switches =
      r->switches.count <= most_frames / 2 || r->switches.count <= FIRST_SWITCHES + LAST_SWITCHES;

  qdot_status status = qdot_sim_start(r->sim, NULL);
  if (status == QDOT_OK) status = look(r, messages);

  for (int i = 0; status == QDOT_OK && i <= n_looks; i++) {
    double t = i == n_looks ? info->t : info->t * i / n_looks;
    status = take_samples_to(r, t, messages);
    if (status == QDOT_OK) status = pass_to(r, t, messages);
    if (status == QDOT_OK && i % looks_a_frame == 0) keep_frame(r);
  }
  return status;
}

// Many steps to a frame do not matter where the coordinates and velocities seldom turn round between two.
static bool is_resolved(const qd_recording *recording, int n_coordinates) {
  int frames = recording->times.count;
  if (recording->fine_steps <= STEPS_A_FRAME * (int64_t)frames) return true;
  for (int c = 1; c <= 2 * n_coordinates; c++)
    if (recording->histories[c].peaks.count > frames / 6) return false;
  return true;
}

static qdot_status verify(recorder *r, qdot_messages *messages) {
  qd_verifier *verifier = qd_verifier_create(r->arena, r->sim);
  int n_trajectory = 0;
  while (n_trajectory < r->n_columns && r->columns[n_trajectory].expression < 0) n_trajectory++;
  verifier->n_judged = n_trajectory;
  verifier->known = r->samples;
  qdot_status status = qd_verify(verifier, r->duration, r->row, true, messages);
  r->out->parting = verifier->parting;
  return status;
}

static void free_sim(void *sim) { qdot_sim_free(sim); }

static qdot_status create_sim(recorder *r, const qdot_program *program, const qdot_plot_options *options,
                              qdot_messages *messages) {
  qdot_sim_options sim_options = qdot_sim_defaults();
  if (options->tolerance != 0) sim_options.tolerance = options->tolerance;
  sim_options.duration = options->duration;
  sim_options.on_event = note_event;
  sim_options.event_context = r;
  if (options->progress.report) sim_options.progress = (qdot_progress){report_progress, r};
  qdot_status status = qdot_sim_create(program, &sim_options, &r->sim, messages);
  if (status == QDOT_OK) qd_sim_warn_at_finish(r->sim);
  if (status == QDOT_OK) qd_arena_defer(r->arena, free_sim, r->sim);
  return status;
}

qdot_status qd_record(qd_arena *arena, const qdot_program *program, const qdot_plot_options *options,
                      int most_frames, qd_recording *recording, qdot_messages *messages) {
  const qdot_column *columns = NULL;
  int n = qdot_program_columns(program, &columns);
  *recording = (qd_recording){.histories = QD_NEW(arena, qd_history, n), .grouped_from = NAN, .parting = NAN};
  recorder r = {
      .arena = arena,
      .out = recording,
      .progress = options->progress,
      .duration = options->duration,
      .columns = columns,
      .n_columns = n,
      .row = QD_NEW(arena, double, n),
      .lowest = QD_NEW(arena, sample, n),
      .highest = QD_NEW(arena, sample, n),
      .surveying = true,
  };
  qdot_status status = create_sim(&r, program, options, messages);
  if (status == QDOT_OK) status = qdot_sim_start(r.sim, messages);
  if (status != QDOT_OK) return status;

  qdot_status run = survey(&r, messages);
  if (run != QDOT_OK && run != QDOT_NO_SOLUTION) return run;
  bool is_short = recording->info.steps * program->n_y <= SHORT_RUN;
  if (run == QDOT_OK && is_short && program->model->solver.verify)
    r.samples = QD_NEW(arena, double, QD_N_SAMPLES *n);
  status = take_frames(&r, most_frames, run == QDOT_OK ? messages : NULL);
  recording->resolved = is_resolved(recording, program->n);
  if (status == QDOT_OK && r.samples) status = verify(&r, messages);
  return status == QDOT_OK ? run : status;
}

qdot_curve qd_history_curve(qd_arena *arena, const qd_recording *recording, int column) {
  const qd_history *history = &recording->histories[column];
  int count = history->values.count + history->peaks.count;
  double *t = QD_NEW(arena, double, count);
  double *y = QD_NEW(arena, double, count);
  int frame = 0;
  int peak = 0;
  for (int i = 0; i < count; i++) {
    bool is_peak = peak < history->peaks.count && history->peak_times.at[peak] < recording->times.at[frame];
    t[i] = is_peak ? history->peak_times.at[peak] : recording->times.at[frame];
    y[i] = is_peak ? history->peaks.at[peak++] : history->values.at[frame++];
  }
  return (qdot_curve){.x = t, .y = y, .count = (size_t)count};
}
