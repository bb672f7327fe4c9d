// The forces that a page holds for its first frame, against closed forms.
#include "qdot.h"
#include "support/check.h"

#include <jansson.h>
#include <string.h>

static json_t *report_of(const char *text) {
  qdot_model *model = NULL;
  qdot_document data;
  assert_int_equal(qdot_model_parse("test", text, strlen(text), NULL, 0, &model, NULL), QDOT_OK);
  assert_int_equal(qdot_report_data(model, &(qdot_plot_options){.duration = 0.01}, false, &data, NULL),
                   QDOT_OK);
  json_t *report = json_loadb(data.bytes, data.length, 0, NULL);
  assert_non_null(report);
  qdot_document_free(&data);
  qdot_model_free(model);
  return report;
}

static double first_value(json_t *report, json_t *ref) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  json_t *all = json_object_get(json_object_get(report, "run"), "series");
  json_t *series = json_array_get(all, (size_t)json_integer_value(ref));
  if (json_is_number(series)) return json_number_value(series);
  double base = 0, scale = 0;
  const char *packed = NULL;
  assert_int_equal(json_unpack(series, "{sFsFss}", "base", &base, "scale", &scale, "values", &packed), 0);
  uint64_t bits = 0;
  for (int i = 0; i < 6; i++) bits = bits << 6 | (uint64_t)(strchr(digits, packed[i]) - digits);
  uint32_t bytes = __builtin_bswap32((uint32_t)(bits >> 4));
  float value;
  memcpy(&value, &bytes, sizeof value);
  return base + scale * value;
}

// `field` is "vector" or "at", and is summed over the body's forces of one kind.
static void assert_force(json_t *report, int body, const char *kind, const char *field, double x, double y,
                         double z) {
  json_t *bodies = json_object_get(json_object_get(report, "scene"), "bodies");
  json_t *forces = json_object_get(json_array_get(bodies, (size_t)body), "forces");
  double sum[3] = {0};
  for (size_t i = 0; i < json_array_size(forces); i++) {
    json_t *force = json_array_get(forces, i);
    if (strcmp(json_string_value(json_object_get(force, "kind")), kind) != 0) continue;
    for (size_t k = 0; k < 3; k++)
      sum[k] += first_value(report, json_array_get(json_object_get(force, field), k));
  }
  assert_close(sum[0], x, 1e-6);
  assert_close(sum[1], y, 1e-6);
  assert_close(sum[2], z, 1e-6);
}

// The tension is 2 m1 m2 g/(m1 + m2).
static void a_shared_coordinate_is_a_cord(void **state) {
  (void)state;
  json_t *report = report_of(
      "coord y\ngravity (0, -10)\nparticle a: mass = 3, at = (0, -y)\nparticle b: mass = 2, at = (1, y)\n");
  assert_force(report, 0, "link", "vector", 0, 24, 0);
  assert_force(report, 1, "link", "vector", 0, 24, 0);
  assert_force(report, 0, "inertia", "vector", 0, 6, 0);
  json_decref(report);
}

// A disc on a 3-4-5 slope needs a third of its weight's component along the slope, at its rim.
static void a_rolling_disc_is_gripped_at_its_rim(void **state) {
  (void)state;
  json_t *report =
      report_of("coord s\ngravity (0, -10)\nbody: mass = 1, inertia = 2, at = s*(0.8, -0.6), angle = -s/2\n");
  assert_force(report, 0, "rolling", "vector", -1.6, 1.2, 0);
  assert_force(report, 0, "normal", "vector", 4.8, 6.4, 0);
  assert_force(report, 0, "normal", "at", -1.2, -1.6, 0);
  json_decref(report);
}

// Its foot is at (2 cos a, 0), and the friction there balances the wall's m g/(2 tan a).
static void friction_in_coordinates_acts_where_its_contact_is(void **state) {
  (void)state;
  json_t *report = report_of("coord x = 0.6, y = 0.8, a = acos(0.6)\ngravity (0, -10)\n"
                             "body: mass = 1, inertia = 1/3, at = (x, y), angle = -a\n"
                             "contact: gap = x - cos(a)\n"
                             "contact: gap = y - sin(a), slip = (x + cos(a))', mu = 1\n");
  assert_force(report, 0, "friction", "vector", -3.75, 0, 0);
  assert_force(report, 0, "friction", "at", 1.2, 0, 0);
  json_decref(report);
}

// Released level, a uniform rod leaves a quarter of its weight on the hinge.
static void a_hinge_holds_a_rod_at_its_end(void **state) {
  (void)state;
  json_t *report = report_of(
      "coord a\ngravity (0, -10)\nbody: mass = 2, inertia = 2/3, at = (3 + cos(a), sin(a)), angle = a\n");
  assert_force(report, 0, "pivot", "vector", 0, 5, 0);
  assert_force(report, 0, "pivot", "at", 3, 0, 0);
  json_decref(report);
}

// A conical pendulum at 45 degrees with a radius of 1.
static void a_string_pulls_toward_its_pivot_in_space(void **state) {
  (void)state;
  json_t *report = report_of("coord a = pi/4\ncoord b = 0, b' = 3\ngravity (0, 0, -9)\n"
                             "particle: mass = 2, at = sqrt(2)*(sin(a)*cos(b), sin(a)*sin(b), -cos(a))\n");
  assert_force(report, 0, "rod", "vector", -18, 0, 18);
  assert_force(report, 0, "inertia", "vector", 18, 0, 0);
  json_decref(report);
}

static void a_spring_acts_on_both_bodies_however_it_is_written(void **state) {
  (void)state;
#define PAIR \
  "coord x\ncoord u = 2\nparticle a: mass = 1, at = (x, 0)\nparticle b: mass = 4, at = a + (u, 0)\n"
  const char *const models[] = {PAIR "spring: from = a, to = b, length = 1, k = 8\n",
                                PAIR "spring: stretch = u - 1, k = 8\n"};
  for (int i = 0; i < 2; i++) {
    json_t *report = report_of(models[i]);
    assert_force(report, 1, "spring", "vector", -8, 0, 0);
    assert_force(report, 0, "spring", "vector", 8, 0, 0);
    assert_force(report, 0, "inertia", "vector", -8, 0, 0);
    assert_force(report, 0, "link", "vector", 0, 0, 0);
    json_decref(report);
  }
}

// (m + ratio rho V) a = (rho V - m) g
static void a_fluid_lifts_and_adds_mass(void **state) {
  (void)state;
  json_t *report = report_of("coord y\ngravity (0, -10)\nparticle ball: mass = 1, at = (0, y)\n"
                             "buoyancy: on = ball, volume = 1, fluid_density = 4, added_mass_ratio = 0.5\n");
  assert_force(report, 0, "buoyancy", "vector", 0, 40, 0);
  assert_force(report, 0, "added mass", "vector", 0, -20, 0);
  assert_force(report, 0, "inertia", "vector", 0, -10, 0);
  json_decref(report);
}

// The body's first force or couple of a kind, which must be there.
static json_t *find(json_t *report, int body, const char *list, const char *kind) {
  json_t *bodies = json_object_get(json_object_get(report, "scene"), "bodies");
  json_t *all = json_object_get(json_array_get(bodies, (size_t)body), list);
  for (size_t i = 0; i < json_array_size(all); i++)
    if (strcmp(json_string_value(json_object_get(json_array_get(all, i), "kind")), kind) == 0)
      return json_array_get(all, i);
  fail_msg("no %s among the %s", kind, list);
  return NULL;
}

static bool is_determined(json_t *report, int body, const char *kind) {
  return !json_object_get(find(report, body, "forces", kind), "undetermined");
}

// With the masses 3 below, and 2 and 1 on a light pulley, a = g/17 and the lower cord has 24 g/17.
static void a_hanging_pulley_passes_its_cords_on(void **state) {
  (void)state;
  json_t *report = report_of("coord u\ncoord w\ngravity (0, -17)\n"
                             "body top: mass = 0, inertia = 0, at = (0, 0), angle = u/2\n"
                             "body low: mass = 0, inertia = 0, at = (2, u - 5), angle = w\n"
                             "particle a: mass = 3, at = (-2, -5 - u)\n"
                             "particle b: mass = 2, at = (1, u - w - 9)\n"
                             "particle c: mass = 1, at = (3, u + w - 9)\n");
  assert_force(report, 3, "cord", "vector", 0, 24, 0);
  assert_force(report, 0, "cord", "vector", 0, -96, 0);
  assert_force(report, 0, "support", "vector", 0, 96, 0);
  assert_true(is_determined(report, 0, "support"));
  json_decref(report);
}

// A level rod of length 2 and weight 20 that turns steadily at 3 needs the moment 20, and 18 toward its
// hinge.
static void a_driven_crank_has_a_hinge_and_a_drive(void **state) {
  (void)state;
  json_t *report = report_of("coord x\ngravity (0, -10)\nkinetic x'^2\n"
                             "body: mass = 2, inertia = 2/3, at = (cos(3*t), sin(3*t)), angle = 3*t\n");
  assert_force(report, 0, "pivot", "vector", -18, 20, 0);
  assert_force(report, 0, "pivot", "at", 0, 0, 0);
  assert_close(first_value(report, json_object_get(find(report, 0, "couples", "drive"), "moment")), 20, 1e-6);
  json_decref(report);
}

// Nothing says at what angle gear teeth push, or where a potential's force points.
static void what_the_model_leaves_open_is_marked(void **state) {
  (void)state;
#define GEAR                                                                                                 \
  "gravity (0, -10)\ncoord a\nbody p: mass = 1, inertia = 1, at = (0, 0), angle = a\ntorque: on = p, value " \
  "= 1\n"
  const char *const models[] = {
      GEAR "body: inertia = 1, at = (3, 0), angle = -a/2\n",
      GEAR "coord b\nbody: inertia = 1, at = (3, 0), angle = b\nconstraint: a + 2*b = 0\n",
      GEAR "potential 3*sin(a)\n", GEAR "spring: stretch = a, k = 1\n"};
  for (int i = 0; i < 4; i++) {
    json_t *report = report_of(models[i]);
    assert_int_equal(is_determined(report, 0, "support"), i == 3);
    json_decref(report);
  }
}

// The effort at the shoulder holds the boom and its tool level.
static void a_robot_bears_each_link_on_the_one_before(void **state) {
  (void)state;
  json_t *report =
      report_of("coord pan\ncoord lift\ncoord roll\ngravity (0, 0, -10)\nlet R = rotz(pan)*roty(lift)\n"
                "body turret: mass = 5, inertia = (1, 1, 1), at = (0, 0, 0), orientation = rotz(pan)\n"
                "body boom: mass = 2, inertia = (1, 1, 1), at = R*(1, 0, 0), orientation = R\n"
                "body tool: mass = 1, inertia = (1, 1, 1), at = R*(2, 0, 0), orientation = R*rotx(roll)\n"
                "torque: on = lift, value = -40\n");
  assert_force(report, 2, "pivot", "vector", 0, 0, 10);
  assert_force(report, 1, "pivot", "vector", 0, 0, 30);
  assert_force(report, 0, "support", "vector", 0, 0, 80);
  json_decref(report);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_shared_coordinate_is_a_cord),
      cmocka_unit_test(a_rolling_disc_is_gripped_at_its_rim),
      cmocka_unit_test(friction_in_coordinates_acts_where_its_contact_is),
      cmocka_unit_test(a_hinge_holds_a_rod_at_its_end),
      cmocka_unit_test(a_string_pulls_toward_its_pivot_in_space),
      cmocka_unit_test(a_spring_acts_on_both_bodies_however_it_is_written),
      cmocka_unit_test(a_fluid_lifts_and_adds_mass),
      cmocka_unit_test(a_hanging_pulley_passes_its_cords_on),
      cmocka_unit_test(a_driven_crank_has_a_hinge_and_a_drive),
      cmocka_unit_test(what_the_model_leaves_open_is_marked),
      cmocka_unit_test(a_robot_bears_each_link_on_the_one_before),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
