// What a body's name says of its looks. That counts only where it has no shape, and the mechanics leaves a
// choice.
#include "output/report/scene/scene.h"

#include <string.h>

enum { MOST_NOUNS = 16 };

static const struct {
  const char *likeness, *nouns[MOST_NOUNS];
} kinds[] = {
    {"bar",
     {"rod", "bar", "beam", "ladder", "link", "arm", "plank", "lever", "crank", "stick", "pole", "skate",
      "leg", "coupler", "rocker"}},
    {"disc",
     {"wheel", "disc", "disk", "drum", "pulley", "cylinder", "roller", "rotor", "gear", "spool", "yoyo",
      "yo_yo"}},
    {"ball", {"ball", "bob", "drop", "sphere", "puck", "diver", "planet", "shot"}},
    {"", {"spring", "string", "bearing", "steering"}}, // which are no rings
    {"bead", {"bead", "ring", "collar"}},
    {"block", {"block", "crate", "box", "car", "sled", "piston", "slider", "wedge", "trolley", "truck"}},
};

// Of several nouns the last decides, as in `crank_wheel`. The name of a component's instance does not count.
const char *qd_likeness(const qd_model *model, int body) {
  const char *name = model->parts.at[model->bodies.at[body].part].name;
  if (model->bodies.at[body].shape.kind != QD_SHAPE_NONE) return "";
  if (strrchr(name, '.')) name = strrchr(name, '.') + 1;
  for (size_t end = strlen(name); end > 0; end--)
    for (int i = 0; i < QD_COUNT(kinds); i++)
      for (const char *const *noun = kinds[i].nouns; *noun; noun++) {
        size_t length = strlen(*noun);
        if (length <= end && qd_compare_start_any_case(name + end - length, *noun, length) == 0)
          return kinds[i].likeness;
      }
  return "";
}
