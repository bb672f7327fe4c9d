// Output files, which replace their target only when they are complete.
#include "framework.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

struct cli_input {
  struct stat file;
  struct cli_input *earlier;
};

static bool same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

void cli_protect(cli_context *cli, const char *path) {
  struct cli_input *input = cli_alloc(cli, 1, sizeof *input);
  if (stat(path, &input->file) != 0 || !S_ISREG(input->file.st_mode)) return;
  input->earlier = cli->inputs;
  cli->inputs = input;
}

static bool is_input(const cli_context *cli, const char *path) {
  struct stat file;
  if (stat(path, &file) != 0) return false;
  for (const struct cli_input *input = cli->inputs; input; input = input->earlier)
    if (same_file(&input->file, &file)) return true;
  return false;
}

static bool is_standard_output(const char *path) {
  return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

// Whether the path is something other than a file to replace: a device, a pipe or an open descriptor.
static bool is_stream(const char *path) {
  if (is_standard_output(path) || strcmp(path, "/dev/stderr") == 0) return true;
  if (strstr(path, "/dev/fd/") == path || strstr(path, "/proc/self/fd/") == path) return true;
  struct stat file;
  return stat(path, &file) == 0 && !S_ISREG(file.st_mode);
}

const char *const cli_usual_endings[] = {"csv", "json", "svg", "png", "pdf", NULL};

static qdot_status find_ending(cli_context *cli, const char *path, const char *const *extensions,
                               int *index) {
  const char *dot = strrchr(path, '.');
  for (*index = 0; dot && extensions[*index]; ++*index)
    if (strcasecmp(dot + 1, extensions[*index]) == 0) return QDOT_OK;
  *index = 0;
  if (is_stream(path)) return QDOT_OK;
  return cli_fail(cli, QDOT_BAD_ARGUMENT, "cannot tell what to write to '%s': its name must end in %s", path,
                  cli_alternatives(cli, ".", extensions));
}

// The file that a path names, through a symbolic link, so that the link stays one.
static const char *resolve(cli_context *cli, const char *path) {
  char *resolved = realpath(path, NULL);
  if (!resolved) return path;
  cli_defer(cli, free, resolved);
  return resolved;
}

static mode_t permissions_for(const char *target) {
  struct stat earlier;
  if (stat(target, &earlier) == 0) return earlier.st_mode & 0777;
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

// Returns NULL and sets errno on failure.
static FILE *open_temporary(cli_context *cli, cli_output *output) {
  output->target = resolve(cli, output->path);
  if (access(output->target, W_OK) != 0 && errno != ENOENT) return NULL;
  const char *slash = strrchr(output->target, '/');
  int folder_length = slash ? (int)(slash + 1 - output->target) : 0;
  char *temporary = cli_format(cli, "%.*s.qdot-XXXXXX", folder_length, output->target);
  int descriptor = mkstemp(temporary);
  if (descriptor < 0) return NULL;
  output->temporary = temporary;
  cli_remove_on_abort(temporary);
  fchmod(descriptor, permissions_for(output->target));
  enum { BUFFER_SIZE = 1 << 16 }; // the default is a page, and a system call for each
  char *buffer = cli_alloc(cli, BUFFER_SIZE, 1);
  FILE *file = fdopen(descriptor, "w");
  if (file) (void)setvbuf(file, buffer, _IOFBF, BUFFER_SIZE);
  return file;
}

static void discard(void *resource) {
  cli_output *output = resource;
  if (output->file && !output->is_standard_output) fclose(output->file);
  output->file = NULL;
  if (!output->temporary) return;
  unlink(output->temporary);
  cli_keep_on_abort(output->temporary);
  output->temporary = NULL;
}

qdot_status cli_output_open(cli_context *cli, const char *path, cli_output **result) {
  cli_output *output = cli_alloc(cli, 1, sizeof *output);
  *output = (cli_output){.kind = CLI_OTHER, .path = path, .is_standard_output = is_standard_output(path)};
  *result = output;
  if (output->is_standard_output) {
    output->file = stdout;
    if (isatty(STDOUT_FILENO)) cli_hide_progress();
    return QDOT_OK;
  }
  if (is_input(cli, path))
    return cli_fail(cli, QDOT_BAD_ARGUMENT,
                    "'%s' is read by this command; choose another name for the output", path);
  output->file = is_stream(path) ? fopen(path, "a") : open_temporary(cli, output);
  int cause = errno;
  cli_defer(cli, discard, output);
  if (output->file) return QDOT_OK;
  return cli_fail(cli, cause == ENOSPC ? CLI_FAILED : QDOT_BAD_ARGUMENT, "cannot write '%s': %s", path,
                  strerror(cause));
}

qdot_status cli_output_choose(cli_context *cli, const char *path, const char *const *endings,
                              cli_output **result) {
  int index = 0;
  *result = NULL;
  if (!path) return QDOT_OK;
  CLI_TRY(find_ending(cli, path, endings, &index));
  CLI_TRY(cli_output_open(cli, path, result));
  cli_output *output = *result;
  if (strcmp(endings[index], "csv") == 0) output->kind = CLI_CSV;
  if (strcmp(endings[index], "json") == 0 || (output->is_standard_output && cli->json))
    output->kind = CLI_JSON;
  if (qdot_figure_format_of(cli_format(cli, ".%s", endings[index]), &output->format))
    output->kind = CLI_FIGURE;
  return QDOT_OK;
}

// The cause of a failed write, or 0. If the stream has nothing left to flush, errno still has it.
static int flush(FILE *file) {
  if (fflush(file) == 0 && !ferror(file)) return 0;
  clearerr(file);
  return errno ? errno : EIO;
}

static qdot_status report_failed_write(cli_context *cli, const char *name, int cause) {
  if (cause == EPIPE) return QDOT_CANCELLED; // the reader has all that it wants
  return cli_fail(cli, CLI_FAILED, "cannot write %s: %s", name, strerror(cause));
}

qdot_status cli_finish_standard_output(cli_context *cli, qdot_status status) {
  cli_erase_progress();
  int cause = flush(stdout);
  return cause ? report_failed_write(cli, "to standard output", cause) : status;
}

// Returns the cause of a failure, or 0.
static int move_into_place(cli_output *output, const char *destination) {
  if (rename(output->temporary, destination) != 0) return errno;
  cli_keep_on_abort(output->temporary);
  output->temporary = NULL;
  return 0;
}

// A figure or a page opens by its ending, and so keeps it.
static int keep_partial(cli_context *cli, cli_output *output) {
  const char *ending = output->kind >= CLI_FIGURE ? strrchr(output->path, '.') : NULL;
  const char *partial =
      ending ? cli_format(cli, "%.*s.partial%s", (int)(ending - output->path), output->path, ending)
             : cli_format(cli, "%s.partial", output->path);
  if (is_input(cli, partial)) return EEXIST;
  int cause = move_into_place(output, partial);
  if (!cause) cli_note(cli, "what was computed so far is in '%s'", partial);
  return cause;
}

qdot_status cli_output_close(cli_context *cli, cli_output *output, qdot_status status) {
  if (output->is_standard_output) return cli_finish_standard_output(cli, status);
  int cause = flush(output->file);
  if (fclose(output->file) != 0 && !cause) cause = errno;
  output->file = NULL;

  if (!cause && output->temporary) {
    bool cut_short = status == QDOT_NO_SOLUTION || status == QDOT_CANCELLED;
    if (status == QDOT_OK) cause = move_into_place(output, output->target);
    if (cut_short && output->keeps_partial) cause = keep_partial(cli, output);
  }
  discard(output);
  return cause ? report_failed_write(cli, cli_format(cli, "'%s'", output->path), cause) : status;
}

qdot_status cli_output_document(cli_context *cli, cli_output *output, qdot_document *document,
                                qdot_status status) {
  output->keeps_partial = document->length > 0;
  if (document->length > 0) fwrite(document->bytes, 1, document->length, output->file);
  qdot_document_free(document);
  return cli_output_close(cli, output, status);
}

qdot_status cli_output_json(cli_context *cli, cli_output *output, const char *json) {
  if (!json) return cli_fail(cli, QDOT_NO_MEMORY, "out of memory");
  fprintf(output->file, "%s\n", json);
  return cli_output_close(cli, output, QDOT_OK);
}

qdot_status cli_output_write(cli_context *cli, const char *path, const void *bytes, size_t length) {
  cli_output *output = NULL;
  CLI_TRY(cli_output_open(cli, path, &output));
  fwrite(bytes, 1, length, output->file);
  return cli_output_close(cli, output, QDOT_OK);
}
