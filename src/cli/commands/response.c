#include "balance.h"
#include "qdot.h"

#include <limits.h>
#include <math.h>
#include <string.h>

// Of the default frequencies, a table for people shows about this many.
enum { ROWS_SHOWN = 20 };

static const cli_option options[] = {
    {"--force", "COORD", "drive it with a generalized force on this coordinate", false},
    {"--input", "PARAM", "or shake this parameter: a base, a set point", false},
    {"--measure", "EXPR", "what responds", false},
    {"--omega", "LOW:HIGH:N", "N evenly spaced frequencies in rad/s; by default, a decade beyond the modes",
     false},
    {"-o", "FILE", "write .csv or .json, or a Bode diagram as .svg, .png or .pdf", false},
    CLI_LINEARIZATION_OPTIONS,
    {0},
};

static void free_response(void *response) { qdot_response_free(response); }

static qdot_status read_options(cli_context *cli, qdot_response_options *wanted) {
  *wanted = (qdot_response_options){.force = cli_value(cli, "--force"),
                                    .input = cli_value(cli, "--input"),
                                    .measure = cli_value(cli, "--measure")};
  if (!wanted->force == !wanted->input)
    return cli_fail(cli, QDOT_BAD_ARGUMENT, "response needs either --force COORD or --input PARAM");
  if (!wanted->measure) return cli_fail(cli, QDOT_BAD_ARGUMENT, "response needs --measure EXPR");
  int64_t count = 0;
  if (cli_has(cli, "--omega"))
    CLI_TRY(
        cli_range(cli, "--omega", cli_value(cli, "--omega"), "rad/s", &wanted->low, &wanted->high, &count));
  if (count > 0 && strstr(cli_value(cli, "--omega"), "Hz"))
    cli_warn(cli, "--omega is in rad/s, and 1 Hz counts as 1 rad/s; for cycles per second, multiply by 2*pi");
  wanted->count = count > INT_MAX ? INT_MAX : (int)count;
  return cli_linearization(cli, &wanted->how);
}

static void write_csv(FILE *file, const qdot_response *response) {
  fputs("omega [rad/s],", file);
  cli_csv_header(file, "gain", response->unit);
  fputs(",phase [rad]\n", file);
  for (int i = 0; i < response->n_points; i++) {
    const double cells[] = {response->points[i].omega, response->points[i].gain, response->points[i].phase};
    for (int k = 0; k < CLI_COUNT(cells); k++) {
      cli_csv_number(file, cells[k]);
      putc(k + 1 < CLI_COUNT(cells) ? ',' : '\n', file);
    }
  }
}

static qdot_status draw(cli_context *cli, const qdot_response *response, bool log, qdot_figure_format format,
                        qdot_document *document) {
  size_t count = (size_t)response->n_points;
  double *omega = cli_alloc(cli, 3 * count, sizeof *omega), *gain = omega + count, *phase = gain + count;
  for (size_t i = 0; i < count; i++) {
    omega[i] = response->points[i].omega;
    gain[i] = response->points[i].gain;
    phase[i] = response->points[i].phase * 180 / M_PI;
    if (i > 0 && fabs(phase[i] - phase[i - 1]) > 181)
      phase[i] -= 360 * round((phase[i] - phase[i - 1]) / 360);
  }
  qdot_mark *marks = cli_alloc(cli, (size_t)response->n_peaks, sizeof *marks);
  for (int k = 0; k < response->n_peaks; k++)
    marks[k] = (qdot_mark){"resonance", response->peaks[k].omega, response->peaks[k].omega};
  qdot_axis x = {"omega", "rad/s", log};
  qdot_curve curves[] = {{.x = omega, .y = gain, .count = count}, {.x = omega, .y = phase, .count = count}};
  qdot_panel panels[] = {{.x = x,
                          .y = {"gain", response->unit, true},
                          .curves = &curves[0],
                          .n_curves = 1,
                          .marks = marks,
                          .n_marks = response->n_peaks},
                         {.x = x, .y = {"phase", "deg", false}, .curves = &curves[1], .n_curves = 1}};
  qdot_figure figure = {cli_format(cli, "Response of %s to %s", response->measure, response->input), panels,
                        CLI_COUNT(panels)};
  return qdot_figure_render(&figure, format, document, cli->messages);
}

static qdot_status write_file(cli_context *cli, const qdot_response *response, bool log, cli_output *output) {
  if (output->kind == CLI_JSON)
    return cli_output_json(cli, output, cli_own(cli, qdot_response_json(response)));
  qdot_document figure = {0};
  if (output->kind == CLI_FIGURE) CLI_TRY(draw(cli, response, log, output->format, &figure));
  if (output->kind == CLI_CSV) write_csv(output->file, response);
  return cli_output_document(cli, output, &figure, QDOT_OK);
}

static const char *gain_text(cli_context *cli, double gain) {
  return isinf(gain) ? "unbounded" : cli_number(cli, gain);
}
static const char *or_dash(cli_context *cli, double value) {
  return isnan(value) ? "-" : cli_number(cli, value);
}

static void print_response(cli_context *cli, const qdot_response *response, int stride) {
  const char *gain = cli_title(cli, "gain", response->unit);
  cli_heading(cli, "Response of %s to %s", response->measure, response->input);
  cli_table *table = cli_table_create(cli, "rrr");
  cli_table_header(table, "omega [rad/s]\t%s\tphase [deg]", gain);
  for (int i = 0; i < response->n_points; i += stride) {
    const qdot_response_point *p = &response->points[i];
    cli_table_row(table, "%s\t%s\t%s", cli_number(cli, p->omega), gain_text(cli, p->gain),
                  cli_number(cli, p->phase * 180 / M_PI));
  }
  cli_table_print(table);
  cli_heading(cli, response->n_peaks ? "Resonances" : "No resonance in this range");
  table = cli_table_create(cli, "rrrrr");
  cli_table_header(table, "omega [rad/s]\tfrequency [Hz]\t%s\thalf power [rad/s]\tbandwidth [rad/s]", gain);
  for (int k = 0; k < response->n_peaks; k++) {
    const qdot_peak *p = &response->peaks[k];
    cli_table_row(table, "%s\t%s\t%s\t%s to %s\t%s", cli_number(cli, p->omega),
                  cli_number(cli, p->omega / (2 * M_PI)), gain_text(cli, p->gain), or_dash(cli, p->low),
                  or_dash(cli, p->high), or_dash(cli, p->high - p->low));
  }
  if (response->n_peaks) cli_table_print(table);
  cli_print_notes(cli, &response->notes);
}

static qdot_status run(cli_context *cli) {
  qdot_response_options wanted;
  CLI_TRY(read_options(cli, &wanted));
  cli_output *output = NULL;
  CLI_TRY(cli_output_choose(cli, cli_value(cli, "-o"), cli_usual_endings, &output));

  qdot_response *response = NULL;
  CLI_TRY(qdot_response_find(cli->model, &wanted, &response, cli->messages));
  cli_defer(cli, free_response, response);
  cli_print_messages(cli);
  if (output) CLI_TRY(write_file(cli, response, wanted.count == 0, output));
  if (output && output->is_standard_output) return QDOT_OK;
  if (cli->json) return cli_print_json(cli, cli_own(cli, qdot_response_json(response)));
  bool is_thinned = response->n_points > ROWS_SHOWN && (wanted.count == 0 || output);
  print_response(cli, response, is_thinned ? response->n_points / ROWS_SHOWN : 1);
  return QDOT_OK;
}

const cli_command cli_command_response = {
    .name = "response",
    .summary = "print the linear frequency response and its resonances",
    .examples = "qdot response absorber.qdot --force x --measure x\n"
                "qdot response absorber.qdot --input ground --measure \"x''\" -o bode.svg\n",
    .options = options,
    .run = run,
};
