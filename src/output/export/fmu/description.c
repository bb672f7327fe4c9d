// modelDescription.xml, for FMI 2.0 and 3.0.
#include "core/base/map.h"
#include "core/base/text.h"
#include "output/export/fmu/variables.h"

#include <string.h>

static void put_attribute(qd_text *xml, const char *name, const char *value) {
  qd_text_printf(xml, " %s=\"", name);
  for (const char *c = value; *c; c++)
    qd_text_printf(xml, strchr("&<>\"", *c) ? "&#%d;" : "%c", (unsigned char)*c < ' ' ? ' ' : *c);
  qd_text_put(xml, "\"");
}

static void put_number(qd_text *xml, const char *name, double value) {
  put_attribute(xml, name, qd_digits(value).text);
}

// A unit with a fractional power has only its name.
static void put_unit(qd_text *xml, const char *name) {
  static const char *const bases[QD_N_BASES] = {"m", "kg", "s", "A", "K", "mol", "cd"};
  qd_unit unit;
  qd_unit_error error;
  bool is_whole = qd_unit_parse(xml->arena, name, strlen(name), &unit, &error);
  for (int i = 0; i < QD_N_BASES && is_whole; i++) is_whole = unit.dim.power[i] % QD_DIM_STEPS == 0;
  qd_text_put(xml, "    <Unit");
  put_attribute(xml, "name", name);
  qd_text_put(xml, is_whole ? "><BaseUnit" : "/>\n");
  if (!is_whole) return;
  for (int i = 0; i < QD_N_BASES; i++)
    if (unit.dim.power[i]) qd_text_printf(xml, " %s=\"%d\"", bases[i], unit.dim.power[i] / QD_DIM_STEPS);
  if (unit.has_angle && unit.dim.power[QD_LENGTH] == 0 && unit.dim.power[QD_MASS] == 0)
    qd_text_put(xml, " rad=\"1\"");
  if (unit.factor != 1) put_number(xml, "factor", unit.factor);
  qd_text_put(xml, "/></Unit>\n");
}

static void put_units(qd_text *xml, const qd_fmu_interface *unit) {
  qd_map seen = {0};
  qd_text_put(xml, "  <UnitDefinitions>\n");
  for (int i = 0; i < unit->variables.count; i++) {
    const char *name = unit->variables.at[i].unit;
    if (!*name || qd_map_get(&seen, name, strlen(name))) continue;
    *qd_map_slot(xml->arena, &seen, name, strlen(name)) = xml;
    put_unit(xml, name);
  }
  qd_text_put(xml, "  </UnitDefinitions>\n");
}

static const char *causality_of(qd_fmu_role role) {
  switch (role) {
  case QD_FMU_PARAMETER: return "causality=\"parameter\" variability=\"fixed\" initial=\"exact\"";
  case QD_FMU_CALCULATED: return "causality=\"calculatedParameter\" variability=\"fixed\"";
  case QD_FMU_INPUT: return "causality=\"input\" variability=\"continuous\"";
  case QD_FMU_OUTPUT: return "causality=\"output\" variability=\"continuous\"";
  case QD_FMU_TIME: return "causality=\"independent\" variability=\"continuous\"";
  default: return "causality=\"local\" variability=\"continuous\"";
  }
}

static void put_variable(qd_text *xml, int version, const qd_fmu_variable *variable, int reference) {
  qd_text_put(xml, version == 2 ? "    <ScalarVariable" : "    <Float64");
  put_attribute(xml, "name", variable->name);
  qd_text_printf(xml, " valueReference=\"%d\" %s%s", reference, causality_of(variable->role),
                 version == 2 ? "><Real" : "");
  if (*variable->unit) put_attribute(xml, "unit", variable->unit);
  if (variable->role == QD_FMU_PARAMETER || variable->role == QD_FMU_INPUT)
    put_number(xml, "start", variable->start);
  qd_text_put(xml, version == 2 ? "/></ScalarVariable>\n" : "/>\n");
}

// Version 2 names a variable by its place in the list, from 1.
static void put_unknowns(qd_text *xml, const qd_fmu_interface *unit, const char *element, bool is_initial) {
  if (unit->version == 2) qd_text_printf(xml, "    <%ss>\n", element);
  for (int i = 0, place = 0; i < unit->variables.count; i++) {
    qd_fmu_role role = unit->variables.at[i].role;
    place += role != QD_FMU_HIDDEN;
    if (role != QD_FMU_OUTPUT && !(is_initial && role == QD_FMU_CALCULATED)) continue;
    if (unit->version == 2)
      qd_text_printf(xml, "      <Unknown index=\"%d\"/>\n", place);
    else
      qd_text_printf(xml, "    <%s valueReference=\"%d\"/>\n", element, i);
  }
  if (unit->version == 2) qd_text_printf(xml, "    </%ss>\n", element);
}

const char *qd_fmu_describe(qd_arena *arena, const qd_fmu_interface *unit) {
  qd_text xml = {.arena = arena};
  qd_text_printf(
      &xml,
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<fmiModelDescription fmiVersion=\"%d.0\" modelName=\"%s\" %s=\"%s\" generationTool=\"qdot %s\""
      " variableNamingConvention=\"flat\">\n"
      "  <CoSimulation modelIdentifier=\"%s\" canHandleVariableCommunicationStepSize=\"true\" %s/>\n",
      unit->version, unit->name, unit->version == 2 ? "guid" : "instantiationToken", unit->token,
      qdot_version(), unit->name,
      unit->version == 2 ? "canGetAndSetFMUstate=\"true\" canNotUseMemoryManagementFunctions=\"true\""
                         : "canGetAndSetFMUState=\"true\"");
  put_units(&xml, unit);
  qd_text_put(&xml, "  <DefaultExperiment startTime=\"0\"");
  put_number(&xml, "stopTime", unit->duration);
  put_number(&xml, "tolerance", unit->tolerance);
  put_number(&xml, "stepSize", unit->duration / 1000);
  qd_text_put(&xml, "/>\n  <ModelVariables>\n");
  for (int i = 0; i < unit->variables.count; i++)
    if (unit->variables.at[i].role != QD_FMU_HIDDEN)
      put_variable(&xml, unit->version, &unit->variables.at[i], i);
  qd_text_put(&xml, "  </ModelVariables>\n  <ModelStructure>\n");
  put_unknowns(&xml, unit, "Output", false);
  put_unknowns(&xml, unit, "InitialUnknown", true);
  qd_text_put(&xml, "  </ModelStructure>\n</fmiModelDescription>\n");
  return xml.bytes;
}
