#include "language/data/header.h"

#include "core/base/text.h"

#include <string.h>
#include <utf8proc.h>

enum { LONGEST_HEADER = 300 }; // anything longer is all name

static bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_among(const char *word, const char *const *words, int count, bool any_case) {
  for (int i = 0; i < count; i++)
    if ((any_case ? qd_compare_any_case : strcmp)(word, words[i]) == 0) return true;
  return false;
}

static const char *trimmed(qd_arena *arena, const char *start, const char *end) {
  while (start < end && *start == ' ') start++;
  while (end > start && end[-1] == ' ') end--;
  return qd_copy(arena, start, (size_t)(end - start));
}

// Unicode's compatibility form, in which full-width brackets, odd spaces and superscripts are plain ones.
static char *normalized(qd_arena *arena, const char *text, int further_options) {
  utf8proc_option_t options = (utf8proc_option_t)(UTF8PROC_NULLTERM | UTF8PROC_COMPAT | UTF8PROC_COMPOSE |
                                                  UTF8PROC_IGNORE | UTF8PROC_STRIPCC | further_options);
  utf8proc_ssize_t count = utf8proc_decompose((const uint8_t *)text, 0, NULL, 0, options);
  if (count < 0) return qd_copy(arena, text, strlen(text));
  int32_t *characters = QD_NEW(arena, int32_t, count + 1);
  utf8proc_decompose((const uint8_t *)text, 0, characters, count, options);
  utf8proc_reencode(characters, count, options);
  return (char *)characters;
}

const char *qd_header_fold(qd_arena *arena, const char *text) {
  char *folded = normalized(arena, text, UTF8PROC_CASEFOLD), *end = folded;
  for (const char *at = folded; *at; at++)
    if (!strchr(" {}_", *at)) *end++ = *at;
  *end = '\0';
  return folded;
}

// ---- Units ----

static bool starts_power(const char *text) {
  return is_digit(text[0]) || text[0] == '-' || strncmp(text, "−", strlen("−")) == 0;
}

static const char *respelled(const char *word, bool below_the_line, const char *after) {
  if (below_the_line && strcmp(word, "H") == 0) return "h";
  static const char *const words[][2] = {
      {"Nm", "N*m"},  {"Nmm", "N*mm"}, {"Ncm", "N*cm"}, {"mNm", "mN*m"}, {"Ns", "N*s"}, {"Grad", "deg"},
      {"RPM", "rpm"}, {"MPH", "mph"},  {"S", "s"},      {"MS", "ms"},    {"M", "m"},    {"MM", "mm"},
      {"CM", "cm"},   {"KG", "kg"},    {"Cm", "cm"},    {"KM", "km"},    {"Km", "km"}};
  for (int i = 0; i < QD_COUNT(words); i++)
    if (strcmp(word, words[i][0]) == 0) return words[i][1];
  // In a header, "ms-1" is a speed and not a rate per millisecond.
  const char *power = after + (after[0] == '^');
  if (strcmp(word, "ms") == 0 && starts_power(power) && !is_digit(power[0])) return "m*s";
  const char *meant = qd_unit_respell(word);
  return meant ? meant : word;
}

// "N m" becomes "N*m", "m/sec2" becomes "m/s^2", and "m per s" becomes "m/s".
static const char *in_model_syntax(qd_arena *arena, const char *at) {
  qd_text text = {.arena = arena};
  bool after_factor = false;
  while (*at) {
    if (!is_letter(*at)) {
      bool joins = at[0] == '.' && is_letter(at[1]);
      if (*at != ' ') after_factor = is_digit(*at) || *at == ')';
      if (!strchr(" {}", *at)) qd_text_append(&text, joins ? "*" : at, 1);
      at++;
      continue;
    }
    const char *start = at;
    while (is_letter(*at)) at++;
    const char *word = qd_copy(arena, start, (size_t)(at - start));
    bool divides = strcmp(word, "per") == 0;
    if (after_factor && !divides) qd_text_put(&text, "*");
    qd_text_put(&text,
                divides ? "/" : respelled(word, text.length > 0 && text.bytes[text.length - 1] == '/', at));
    if (starts_power(at)) qd_text_put(&text, "^");
    after_factor = !divides;
  }
  return qd_text_string(&text);
}

static const char *without_brackets(qd_arena *arena, const char *text) {
  size_t length = strlen(text);
  bool bracketed = length >= 2 && strchr("([", text[0]) && strpbrk(text, ")]") == text + length - 1;
  return bracketed ? trimmed(arena, text + 1, text + length - 1) : text;
}

bool qd_header_unit(qd_arena *arena, const char *text, const char *name, qd_unit *unit) {
  if (strlen(text) > LONGEST_HEADER) return false;
  text = strcmp(text, "\u00ba") == 0 ? "deg" : without_brackets(arena, normalized(arena, text, 0));
  // An accelerometer's g is no gram.
  static const char *const gravities[] = {"g's", "g’s", "gs", "g0", "gn", "g-force"};
  name = qd_header_fold(arena, name);
  bool is_acceleration =
      (name[0] == 'a' || strstr(name, "acc")) && !strstr(name, "mass") && !strstr(name, "weight");
  if ((qd_compare_any_case(text, "g") == 0 && is_acceleration) ||
      is_among(text, gravities, QD_COUNT(gravities), true))
    text = "kgf/kg";
  if (is_acceleration && (strcmp(text, "mg") == 0 || strcmp(text, "mG") == 0)) text = "kgf/tonne";
  text = strcmp(text, "-") == 0 ? "1" : in_model_syntax(arena, text);
  qd_unit_error error;
  return qd_unit_parse(arena, text, strlen(text), unit, &error);
}

static bool is_unit(qd_arena *arena, const char *text) {
  qd_unit unit;
  return qd_header_unit(arena, text, "", &unit);
}

// ---- Labels ----

// "Run #1", "Ch 1+2", "Trial 3"
static bool is_label(const char *text) {
  static const char *const words[] = {"run", "channel", "ch", "trial", "set"};
  for (int i = 0; i < QD_COUNT(words); i++) {
    size_t length = strlen(words[i]);
    if (qd_compare_start_any_case(text, words[i], length) != 0) continue;
    const char *number = text + length + strspn(text + length, " #");
    if (is_digit(number[0]) || (number > text + length && number[0] && is_digit(number[1]))) return true;
  }
  return false;
}

// Drops Vernier's "Latest: " from the front, and PASCO's ", Ch 1+2" and " Run #1" from the end.
static const char *without_label(qd_arena *arena, const char *text) {
  for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':'))
    if (colon[1] && !is_digit(colon[1])) text = colon + 1;
  const char *end = text += strspn(text, " ");
  while (*end && !(strchr(" ,(", *end) && is_label(end + strspn(end, " ,(")))) end++;
  return trimmed(arena, text, end);
}

// ---- Where the unit is ----

// The unit is the text [start, end) of a header, with the marks that set it off.
typedef struct {
  const char *start, *end;
  const char *unit;
} unit_place;

static const char *closing_bracket(const char *open) {
  int depth = 0;
  for (const char *at = open; *at; at++) {
    depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    if (depth == 0) return at;
  }
  return NULL;
}

// "x (m)" or "x [m]". Brackets round something unknown are taken for a unit too, so that it is not ignored.
static bool find_in_brackets(qd_arena *arena, const char *text, unit_place *place) {
  bool known = false;
  for (const char *open = strpbrk(text, "(["); open; open = strpbrk(open + 1, "([")) {
    const char *close = closing_bracket(open);
    if (!close) break;
    const char *inside = trimmed(arena, open + 1, close);
    bool is_index = open > text && open[-1] != ' ' && inside[strspn(inside, "0123456789, ")] == '\0'; // q[2]
    bool is_other = open == text || is_index || strcmp(inside, "t") == 0 || is_label(inside);
    if (!is_other && (!known || is_unit(arena, inside))) {
      *place = (unit_place){open, close + 1, inside};
      known = is_unit(arena, inside);
    }
    open = close;
  }
  return place->unit != NULL;
}

// "x / m", "v/(m/s)", "x in mm" or "x, mm".
static bool find_after_mark(qd_arena *arena, const char *text, unit_place *place) {
  static const char *const marks[] = {" in ", " en ", ",", "/"};
  const char *end = text + strlen(text);
  for (int i = 0; i < QD_COUNT(marks); i++) {
    const char *mark = strstr(text, marks[i]);
    if (!mark || mark == text || strcspn(text, "([") < (size_t)(mark - text)) continue;
    const char *unit = trimmed(arena, mark + strlen(marks[i]), end);
    if (!is_unit(arena, unit) && strncmp(mark - 1, " / ", 3) != 0) continue;
    *place = (unit_place){mark, end, unit};
    return true;
  }
  return false;
}

// "x_mm", "x mm" or "v_m_s". Only usual units count, since "x_A" and "v_L" are names.
static bool find_suffix(qd_arena *arena, const char *text, unit_place *place) {
  static const char *const usual[] = {"s",   "ms",  "us",  "μs",  "ns",  "sec", "min", "m",   "km",  "cm",
                                      "mm",  "um",  "μm",  "nm",  "in",  "ft",  "deg", "rad", "rev", "rpm",
                                      "Hz",  "mph", "kph", "kmh", "mps", "kg",  "N",   "kN",  "mN",  "Nm",
                                      "lbf", "Pa",  "kPa", "bar", "psi", "V",   "mV",  "mA",  "°",   "mrad"};
  static const char *const times[] = {"s", "s2", "s^2", "sec", "min", "h"};
  bool in_capitals = !strpbrk(text, "abcdefghijklmnopqrstuvwxyz");
  for (const char *mark = strpbrk(text, "_ "); mark; mark = strpbrk(mark + 1, "_ ")) {
    size_t length = strcspn(mark + 1, "_/");
    const char *first = qd_copy(arena, mark + 1, length), *rest = mark + 1 + length;
    bool is_word = length > 3 && qd_unit_respell(first);
    if (mark == text || !(is_word || is_among(first, usual, QD_COUNT(usual), in_capitals && length > 1)))
      continue;
    const char *time = rest + (strncmp(rest, "_per_", 5) == 0 ? 5 : *rest != '\0');
    if (*rest && !is_among(time, times, QD_COUNT(times), in_capitals)) continue;
    *place = (unit_place){mark, text + strlen(text), *rest ? qd_format(arena, "%s/%s", first, time) : first};
    return true;
  }
  return false;
}

// The reading that takes in the most: "v_m/s" is not "v_m" in seconds, nor "v / m s" "v / m".
static bool find_unit(qd_arena *arena, const char *text, unit_place *place) {
  unit_place suffix;
  bool marked = find_after_mark(arena, text, place);
  if (!marked && find_in_brackets(arena, text, place)) return true;
  if (!find_suffix(arena, text, &suffix)) return marked;
  if (!marked || suffix.start < place->start) *place = suffix;
  return true;
}

qd_header qd_header_read(qd_arena *arena, const char *text) {
  qd_header header = {{text, text, text, text}, ""};
  if (strlen(text) > LONGEST_HEADER) return header;
  const char *plain = strstr(text, "\u00ba") ? text : normalized(arena, text, 0);
  plain = trimmed(arena, plain, plain + strlen(plain));

  const char *bare = plain;
  unit_place place = {0};
  if (find_unit(arena, plain, &place)) {
    header.unit = place.unit;
    bare = qd_format(arena, "%s%s", trimmed(arena, plain, place.start), place.end);
  }
  header.spellings[QD_WITHOUT_UNIT] = bare;
  header.spellings[QD_WITHOUT_LABEL] = without_label(arena, plain);
  header.spellings[QD_NAME_ALONE] = without_label(arena, bare);
  return header;
}
