// Factors are the exact definitions in the SI Brochure (9th edition) and NIST SP 811, appendix B.
#include "core/units/names.h"

#include "core/base/text.h"

#include <string.h>

enum { PREFIXED = 1, ANGLE = 2, TIMES_PI = 4, HERTZ = 8 };

typedef struct {
  const char *name;
  signed char power[QD_N_BASES]; // m, kg, s, A, K, mol, cd
  int64_t numerator, denominator;
  int flags;
} definition;

static const definition definitions[] = {
    {"m", {1}, 1, 1, PREFIXED},
    {"g", {0, 1}, 1, 1000, PREFIXED},
    {"s", {0, 0, 1}, 1, 1, PREFIXED},
    {"A", {0, 0, 0, 1}, 1, 1, PREFIXED},
    {"K", {0, 0, 0, 0, 1}, 1, 1, PREFIXED},
    {"mol", {0, 0, 0, 0, 0, 1}, 1, 1, PREFIXED},
    {"cd", {0, 0, 0, 0, 0, 0, 1}, 1, 1, PREFIXED},

    {"rad", {0}, 1, 1, PREFIXED | ANGLE},
    {"sr", {0}, 1, 1, PREFIXED},
    {"Hz", {0, 0, -1}, 1, 1, PREFIXED | HERTZ},
    {"N", {1, 1, -2}, 1, 1, PREFIXED},
    {"Pa", {-1, 1, -2}, 1, 1, PREFIXED},
    {"J", {2, 1, -2}, 1, 1, PREFIXED},
    {"W", {2, 1, -3}, 1, 1, PREFIXED},
    {"C", {0, 0, 1, 1}, 1, 1, PREFIXED},
    {"V", {2, 1, -3, -1}, 1, 1, PREFIXED},
    {"F", {-2, -1, 4, 2}, 1, 1, PREFIXED},
    {"ohm", {2, 1, -3, -2}, 1, 1, PREFIXED},
    {"\u03a9", {2, 1, -3, -2}, 1, 1, PREFIXED}, // capital omega
    {"\u2126", {2, 1, -3, -2}, 1, 1, PREFIXED}, // the ohm sign
    {"S", {-2, -1, 3, 2}, 1, 1, PREFIXED},
    {"Wb", {2, 1, -2, -1}, 1, 1, PREFIXED},
    {"T", {0, 1, -2, -1}, 1, 1, PREFIXED},
    {"H", {2, 1, -2, -2}, 1, 1, PREFIXED},
    {"lm", {0, 0, 0, 0, 0, 0, 1}, 1, 1, PREFIXED},
    {"lx", {-2, 0, 0, 0, 0, 0, 1}, 1, 1, PREFIXED},
    {"Bq", {0, 0, -1}, 1, 1, PREFIXED},
    {"Gy", {2, 0, -2}, 1, 1, PREFIXED},
    {"Sv", {2, 0, -2}, 1, 1, PREFIXED},
    {"kat", {0, 0, -1, 0, 0, 1}, 1, 1, PREFIXED},

    {"deg", {0}, 1, 180, ANGLE | TIMES_PI},
    {"°", {0}, 1, 180, ANGLE | TIMES_PI},
    {"\u00ba", {0}, 1, 180, ANGLE | TIMES_PI}, // the ordinal sign, which looks the same
    {"rev", {0}, 2, 1, ANGLE | TIMES_PI},
    {"rpm", {0, 0, -1}, 1, 30, ANGLE | TIMES_PI},
    {"min", {0, 0, 1}, 60, 1, 0},
    {"h", {0, 0, 1}, 3600, 1, 0},
    {"L", {3}, 1, 1000, PREFIXED},
    {"tonne", {0, 1}, 1000, 1, 0},
    {"bar", {-1, 1, -2}, 100000, 1, PREFIXED},
    {"cP", {-1, 1, -1}, 1, 1000, 0},
    {"kgf", {1, 1, -2}, 980665, 100000, 0},
    {"g0", {1, 0, -2}, 980665, 100000, 0},
    {"%", {0}, 1, 100, 0},

    {"in", {1}, 254, 10000, 0},
    {"ft", {1}, 3048, 10000, 0},
    {"mi", {1}, 1609344, 1000, 0},
    {"mph", {1, 0, -1}, 44704, 100000, 0},
    {"lb", {0, 1}, 45359237, 100000000, 0},
    {"lbf", {1, 1, -2}, 44482216152605, 10000000000000, 0},
    {"slug", {0, 1}, 44482216152605, 3048000000000, 0},        // lbf s^2/ft
    {"psi", {-1, 1, -2}, 44482216152605, 6451600000, 0},       // lbf/in^2
    {"hp", {2, 1, -3}, 74569987158227022, 100000000000000, 0}, // 550 ft lbf/s
};

static const struct {
  const char *symbol;
  int decades;
} prefixes[] = {
    {"", 0},    {"k", 3},   {"m", -3},  {"c", -2},  {"u", -6},  {"\u00b5", -6}, {"\u03bc", -6},
    {"n", -9},  {"M", 6},   {"G", 9},   {"d", -1},  {"da", 1},  {"h", 2},       {"p", -12},
    {"T", 12},  {"f", -15}, {"P", 15},  {"a", -18}, {"E", 18},  {"z", -21},     {"Z", 21},
    {"y", -24}, {"Y", 24},  {"r", -27}, {"R", 27},  {"q", -30}, {"Q", 30},
};
// Suggestions keep to this many prefixes, the everyday ones.
enum { N_USUAL_PREFIXES = 10 };

// What people write for a unit, in any letter case and with or without a plural s.
static const struct {
  const char *written, *meant;
} spellings[] = {
    {"sec", "s"},         {"second", "s"},      {"msec", "ms"},       {"millisecond", "ms"},
    {"minute", "min"},    {"min", "min"},       {"hr", "h"},          {"hour", "h"},
    {"meter", "m"},       {"metre", "m"},       {"gram", "g"},        {"gm", "g"},
    {"kilogram", "kg"},   {"kilo", "kg"},       {"kg", "kg"},         {"ton", "tonne"},
    {"tonne", "tonne"},   {"newton", "N"},      {"joule", "J"},       {"watt", "W"},
    {"volt", "V"},        {"amp", "A"},         {"ampere", "A"},      {"ohm", "ohm"},
    {"hertz", "Hz"},      {"pascal", "Pa"},     {"degree", "deg"},    {"deg", "deg"},
    {"radian", "rad"},    {"rad", "rad"},       {"turn", "rev"},      {"rev", "rev"},
    {"rps", "rev/s"},     {"kph", "km/h"},      {"kmh", "km/h"},      {"kmph", "km/h"},
    {"mps", "m/s"},       {"fps", "ft/s"},      {"inch", "in"},       {"inches", "in"},
    {"foot", "ft"},       {"feet", "ft"},       {"mile", "mi"},       {"pound", "lb"},
    {"lb", "lb"},         {"lbm", "lb"},        {"litre", "L"},       {"liter", "L"},
    {"cc", "cm^3"},       {"ml", "mL"},         {"micron", "um"},     {"millimeter", "mm"},
    {"millimetre", "mm"}, {"centimeter", "cm"}, {"centimetre", "cm"}, {"kilometer", "km"},
    {"kilometre", "km"},
};

const char *qd_unit_respell(const char *name) {
  for (int i = 0; i < QD_COUNT(spellings); i++) {
    size_t length = strlen(spellings[i].written);
    if (qd_compare_start_any_case(name, spellings[i].written, length) != 0) continue;
    if (name[length] == '\0' || qd_compare_any_case(name + length, "s") == 0) return spellings[i].meant;
  }
  return NULL;
}

static qd_named_unit expand(const definition *defined, int decades) {
  qd_named_unit unit = {
      .numerator = defined->numerator,
      .denominator = defined->denominator,
      .decades = decades,
      .pi_power = (defined->flags & TIMES_PI) != 0,
      .is_angle = defined->flags & ANGLE,
      .is_hertz = defined->flags & HERTZ,
  };
  for (int i = 0; i < QD_N_BASES; i++) unit.dim.power[i] = defined->power[i] * QD_DIM_STEPS;
  return unit;
}

static bool takes_prefix(const definition *defined, int prefix) {
  return prefix == 0 || (defined->flags & PREFIXED);
}

// The empty prefix comes first, so a whole name beats a prefixed reading.
static bool find_among(const char *name, int n_prefixes, qd_named_unit *unit) {
  for (int p = 0; p < n_prefixes; p++) {
    size_t length = strlen(prefixes[p].symbol);
    if (strncmp(name, prefixes[p].symbol, length) != 0) continue;
    for (int d = 0; d < QD_COUNT(definitions); d++) {
      if (!takes_prefix(&definitions[d], p) || strcmp(name + length, definitions[d].name) != 0) continue;
      *unit = expand(&definitions[d], prefixes[p].decades);
      return true;
    }
  }
  return false;
}

bool qd_unit_find(const char *name, qd_named_unit *unit) {
  return find_among(name, QD_COUNT(prefixes), unit);
}

static bool is_usual(const char *name) {
  qd_named_unit unit;
  return find_among(name, N_USUAL_PREFIXES, &unit);
}

// "Nm" is N*m, "kgm2" is kg*m^2, and "s2" is s^2.
static const char *with_operators(qd_arena *arena, const char *name) {
  size_t length = strcspn(name, "0123456789");
  const char *digits = name + length;
  if (digits[strspn(digits, "0123456789")] != '\0') return NULL;
  const char *power = *digits ? qd_format(arena, "^%s", digits) : "";
  const char *letters = qd_copy(arena, name, length);
  if (is_usual(letters)) return qd_format(arena, "%s%s", letters, power);
  if (strcmp(name, "Nms") == 0) return "N*m*s"; // not N*ms
  for (size_t cut = length; cut-- > 1;) {
    const char *first = qd_copy(arena, letters, cut);
    if (is_usual(first) && is_usual(letters + cut))
      return qd_format(arena, "%s*%s%s", first, letters + cut, power);
  }
  return NULL;
}

// "hz" is Hz, and "KN" is kN.
static const char *in_other_case(qd_arena *arena, const char *name) {
  for (int p = 0; p < N_USUAL_PREFIXES; p++) {
    const char *prefix = prefixes[p].symbol;
    size_t length = strlen(prefix);
    bool keeps_case = qd_compare_any_case(prefix, "m") == 0; // milli is not mega
    if ((keeps_case ? strncmp : qd_compare_start_any_case)(name, prefix, length) != 0) continue;
    for (int d = 0; d < QD_COUNT(definitions); d++)
      if (takes_prefix(&definitions[d], p) && qd_compare_any_case(name + length, definitions[d].name) == 0)
        return qd_format(arena, "%s%s", prefix, definitions[d].name);
  }
  return NULL;
}

static const char *nearest_name(const char *name) {
  const char *names[QD_COUNT(definitions)];
  int count = 0;
  for (int d = 0; d < QD_COUNT(definitions); d++)
    if (strlen(definitions[d].name) >= 3) names[count++] = definitions[d].name;
  return strlen(name) >= 3 ? qdot_suggest(name, names, count) : NULL;
}

const char *qd_unit_suggest(qd_arena *arena, const char *name) {
  if (strcmp(name, "°C") == 0 || strcmp(name, "°F") == 0 || strcmp(name, "degC") == 0)
    return "temperatures are in K";
  const char *meant = qd_unit_respell(name);
  if (!meant && name[0] == 'K') meant = in_other_case(arena, name); // kilo, sooner than a kelvin
  if (!meant) meant = with_operators(arena, name);
  if (!meant) meant = in_other_case(arena, name);
  if (!meant) meant = nearest_name(name);
  return meant ? qd_format(arena, "did you mean `%s`?", meant) : NULL;
}
