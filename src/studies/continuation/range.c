#include "studies/continuation/range.h"

#include "core/base/text.h"

#include <math.h>
#include <string.h>

static qdot_status check_input(const qdot_input *input, qdot_messages *messages) {
  const char *fault = input->kind != QDOT_PARAMETER ? "is a start value, and not a param"
                      : input->structural           ? "shapes the model"
                      : isnan(input->value)         ? "has no value to begin at"
                                                    : NULL;
  if (!fault) return QDOT_OK;
  qd_error(messages, QD_NOWHERE, "`%s` %s, so it cannot be followed", input->name, fault);
  if (isnan(input->value)) qd_hint(messages, "give it one, as in --set %s=VALUE", input->name);
  return QDOT_BAD_ARGUMENT;
}

qdot_status qd_followed_read(qd_arena *arena, const qdot_model *model, const char *text,
                             qd_followed *followed, qdot_messages *messages) {
  char *high = qd_format(arena, "%s", text), *name = strsep(&high, "="), *low = strsep(&high, ":");
  if (!high || strchr(high, ':')) {
    qd_error(messages, QD_NOWHERE, "--follow needs NAME=LOW:HIGH, not '%s'", text);
    return QDOT_BAD_ARGUMENT;
  }
  int index = qdot_model_find_input(model, qd_trim(name), messages);
  if (index < 0) return QDOT_BAD_ARGUMENT;
  const qdot_model_info *info = qdot_model_describe(model);
  const qdot_input *input = &info->inputs[index];
  *followed = (qd_followed){qd_format(arena, "%s", input->name), qd_format(arena, "%s", input->unit), index,
                            .value = input->value};
  const char *unit = info->has_units ? input->unit : NULL;
  qdot_status status = check_input(input, messages);
  if (status == QDOT_OK) status = qdot_model_quantity(model, low, unit, "--follow", &followed->low, messages);
  if (status == QDOT_OK)
    status = qdot_model_quantity(model, high, unit, "--follow", &followed->high, messages);
  if (status != QDOT_OK || (followed->low < followed->high && isfinite(followed->high - followed->low)))
    return status;
  qd_error(messages, QD_NOWHERE, "the range of `%s` must rise from LOW to HIGH", input->name);
  return QDOT_BAD_ARGUMENT;
}

void qd_warn_of_branch(const qd_followed *followed, const qd_branch *branch, qdot_messages *messages) {
  for (const qdot_branch_end *end = branch->ends; end < branch->ends + 2; end++) {
    if (end->kind != QDOT_END_LOST) continue;
    qd_warning(messages, QD_NOWHERE, "the branch cannot be followed past %s = %.7g%s%s: %s", followed->name,
               end->value, *followed->unit ? " " : "", followed->unit, end->reason);
    qd_hint(messages, "to look beyond, begin there with --set %s=VALUE", followed->name);
  }
  if (branch->is_rough)
    qd_warning(messages, QD_NOWHERE,
               "the search failed between two points of the branch, so a special point may be only roughly "
               "placed, or a solution be missing");
}
