// The models of examples/, built into the program by stage.cmake.
#pragma once

typedef struct {
  const char *name, *text;
} cli_example;

extern const cli_example cli_examples[];
extern const int cli_n_examples;
