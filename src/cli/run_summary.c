// A run for people: its final state, its events and its energy ledger.
#include "run.h"

#include <inttypes.h>

enum { MAX_EVENTS_LISTED = 200 };

static const char *seconds(const qdot_run_info *run) { return *run->columns[0].unit ? " s" : ""; }

static void print_final_state(cli_context *cli, const qdot_run_info *run) {
  const char *ending = !run->complete     ? ", where the run failed"
                       : run->sim.stopped ? ", where an event stopped the run"
                                          : "";
  cli_heading(cli, "State at t = %s%s%s", cli_number(cli, run->final[0]), seconds(run), ending);
  cli_table *table = cli_table_create(cli, "lrrl");
  cli_table_header(table, "\tstart\tend");
  for (int i = 1; i < run->n_columns && run->columns[i].expression < 0; i++)
    cli_table_row(table, "%s\t%s\t%s\t%s", run->columns[i].name, cli_number(cli, run->start[i]),
                  cli_number(cli, run->final[i]), run->columns[i].unit);
  cli_table_print(table);
}

static void add_events(cli_context *cli, cli_table *table, const qdot_run_info *run, int from, int to) {
  for (const qdot_event *event = run->events + from; event < run->events + to; event++) {
    cli_style style = event->kind == QDOT_STICK || event->kind == QDOT_CLOSE ? CLI_YELLOW : CLI_CYAN;
    cli_table_row(table, "%s%s\t%s\t%s", cli_number(cli, event->t), seconds(run), event->part,
                  cli_styled(cli, style, qdot_event_kind_name(event->kind)));
  }
}

static void print_events(cli_context *cli, const qdot_run_info *run) {
  int count = run->n_events, half = MAX_EVENTS_LISTED / 2;
  cli_table *table = cli_table_create(cli, "rll");
  if (count <= MAX_EVENTS_LISTED) {
    cli_heading(cli, "Events");
    add_events(cli, table, run, 0, count);
  } else {
    cli_heading(cli, "Events (the first and last %d of %d; --json lists all)", half, count);
    add_events(cli, table, run, 0, half);
    cli_table_row(table, "...");
    add_events(cli, table, run, count - half, count);
  }
  cli_table_print(table);
}

static void print_ledger(cli_context *cli, const qdot_run_info *run) {
  cli_heading(cli, "Energy");
  cli_table *table = cli_table_create(cli, "lrrl");
  cli_table_header(table, "\tstart\tend");
  for (qdot_ledger_entry entry = 0; entry < QDOT_LEDGER_SIZE; entry++) {
    const char *start = entry <= QDOT_LEDGER_TOTAL ? cli_number(cli, run->start_energy[entry]) : "";
    double end = run->final_energy[entry];
    const char *text = entry == QDOT_LEDGER_ERROR ? cli_format(cli, "%.2g", end + 0.0) : cli_number(cli, end);
    cli_table_row(table, "%s\t%s\t%s\t%s", qdot_ledger_entry_name(entry), start, text, run->energy_unit);
  }
  cli_table_print(table);
}

static void print_effort(cli_context *cli, const qdot_run_info *run) {
  const char *text = cli_format(
      cli, "%" PRId64 " step%s%s on %s; set up in %.2f ms, solved in %.2f ms", run->sim.steps,
      run->sim.steps == 1 ? "" : "s", run->sim.stiff ? " (stiff)" : "",
      run->native ? "native code" : "the interpreter", 1e3 * run->setup_seconds, 1e3 * run->solve_seconds);
  puts(cli_styled(cli, CLI_DIM, text));
}

void cli_print_run_summary(cli_context *cli, const qdot_run_info *run) {
  print_final_state(cli, run);
  putchar('\n');
  if (run->n_events > 0) {
    print_events(cli, run);
    putchar('\n');
  }
  print_ledger(cli, run);
  putchar('\n');
  print_effort(cli, run);
}
