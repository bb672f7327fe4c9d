// The report, driven as a reader would. What it draws is measured against its own scale bars, and compared
// with `qdot eval` or with a closed form.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { after, afterEach, before, test } from "node:test";

import katex from "/usr/share/javascript/katex/katex.js";

import { Viewer, evaluate } from "./browser.js";

const viewer = new Viewer();
before(() => viewer.start());
after(() => viewer.stop());
afterEach(() => assert.deepEqual(viewer.faults, []));

const minus = (a, b) => a.map((value, k) => value - b[k]);
const plus = (a, b) => a.map((value, k) => value + b[k]);
const times = (vector, factor) => vector.map((value) => value * factor);

function assertNear(got, wanted, tolerance, what) {
  assert.ok(Math.hypot(...minus(got, wanted)) <= tolerance, `${what} is (${got}), not (${wanted})`);
}

/** The diagram has these arrows and no others, each right to a tenth of a pixel, and they sum to zero. */
async function assertArrows(wanted) {
  const { perPixel, ...paths } = await viewer.measure(".free-body");
  const names = await viewer.page
    .locator(".free-body .unseen")
    .evaluateAll((all) => all.map((path) => path.dataset.name));
  assert.deepEqual(names.toSorted(), Object.keys(wanted).toSorted());
  for (const name of names) assertNear(paths[name].vector, wanted[name], 0.1 * perPixel, name);
  assertNear(names.map((name) => paths[name].vector).reduce(plus), [0, 0], 0.1 * perPixel, "the sum");
}

const cardOf = (title) => viewer.card(title);
const MODELS = "tests/output/report/models";
const modelsIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".qdot"))
    .map((name) => `${folder}/${name}`);

for (const model of [
  ...modelsIn("examples"),
  ...modelsIn(MODELS).filter((path) => !/atwood|four_bar/.test(path)),
]) {
  test(`${model} is small, labelled and legible`, async () => {
    const { derivation, size } = await viewer.open(model);
    assert.ok(size < 2e6);
    const formulas = derivation.items.flatMap(({ lines }) => lines.flatMap(({ latex }) => latex ?? []));
    assert.ok(formulas.length + derivation.notes.length > 0);
    for (const latex of formulas) katex.renderToString(latex, { strict: false });
    assert.deepEqual(await viewer.clashes(), []);
    await viewer.resize(360);
    await viewer.scrub(0.3);
    assert.deepEqual(await viewer.clashes(), []);
    assert.ok(await viewer.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  });
}

/** Every spelling has these sizes of force on each body, in the order of the bodies, weights and inertia apart. */
async function assertSpellings(models, t, wanted) {
  for (const model of models) {
    await viewer.open(model);
    await viewer.scrub(t / Number(await viewer.page.getByRole("slider").getAttribute("max")));
    const bodies = await viewer.page.getByLabel("Body", { exact: true }).locator("option").allTextContents();
    const found = [];
    for (const body of bodies) {
      const rows = await viewer.forcesOn(body);
      assert.ok(
        rows.every(([name]) => !name.includes("?")),
        `${model} doubts a force on ${body}`,
      );
      const sizes = rows.filter(([name]) => !/^(weight|inertia)$/.test(name)).map((row) => row[3]);
      found.push(sizes.filter(Boolean).sort((a, b) => a - b));
    }
    const inOrder = (lists) => lists.toSorted((a, b) => a.at(-1) - b.at(-1) || a[0] - b[0]).flat();
    const [got, expected] = [found, wanted].map(inOrder);
    assert.equal(got.length, expected.length, `${model} has (${got})`);
    assertNear(got, expected, 1e-3 * Math.max(...expected), model);
  }
}

test("Atwood's machine has the same forces however it is written", async () => {
  const a = 9.81 / (3 + 2 + 4 / 2);
  const [heavy, light] = [3 * (9.81 - a), 2 * (9.81 + a)];
  const models = [
    "examples/atwood.qdot",
    `${MODELS}/atwood_by_one_coordinate.qdot`,
    `${MODELS}/atwood_by_constraints.qdot`,
  ];
  await assertSpellings(models, 0.3, [[light], [heavy], [light, heavy, light + heavy + 4 * 9.81]]);
});

// The pin forces are from the Newton-Euler equations of the three bars.
test("a four-bar linkage has the same forces however it is written", async () => {
  const loops = `${MODELS}/four_bar_by_loops.qdot`;
  const asVector = readFileSync(loops, "utf8").replace(
    /constraint loop_x.*\n.*/,
    "constraint loop: a*e(th2) + b*e(th3) - c*e(th4) = (d, 0)",
  );
  const models = [`${MODELS}/four_bar_driven.qdot`, loops, viewer.saveModel("vector.qdot", asVector)];
  await assertSpellings(models, 0.4, [
    [2.98, 4.656],
    [2.98, 4.223],
    [4.223, 8.94],
  ]);
});

// Released at the angle a, it has (3/4) m g sin(a) cos(a) from the wall, and m g (1 - (3/4) cos(a)^2) from the floor.
test("a ladder has the same forces however it is written", async () => {
  const [sin, cos] = [Math.sin, Math.cos].map((f) => f((75 * Math.PI) / 180));
  const free =
    "coord a = 75 deg\ncoord x = 2*cos(75 deg)\ncoord y = 2*sin(75 deg)\ngravity (0, -9.81)\nsimulate 0.1\nbody ladder: mass = 10, shape = rod(4), at = (x, y), angle = -a\n";
  const spellings = [
    "constraint: x = 2*cos(a)\nconstraint: y = 2*sin(a)\n",
    "contact: gap = ladder.point(-2, 0).x\ncontact: gap = ladder.point(2, 0).y\n",
    "surface wall: through = (0, 0), normal = (1, 0)\nsurface floor: through = (0, 0), normal = (0, 1)\ncontact: mu = 0\n",
  ];
  const models = [
    `${MODELS}/smooth_ladder.qdot`,
    ...spellings.map((text, i) => viewer.saveModel(`ladder${i}.qdot`, free + text)),
  ];
  await assertSpellings(models, 0, [[73.575 * sin * cos, 98.1 - 73.575 * cos * cos]]);
});

test("a force that the model leaves open is marked", async () => {
  await viewer.open(`${MODELS}/gear_train.qdot`);
  assert.match(await cardOf("Free body").innerText(), /not determined: mesh is written with coordinates/);
});

test("scrubbing moves a body to where eval says it is", async () => {
  for (const [file, body] of [
    ["incline", "block"],
    ["wedge", "block"],
    ["ladder", "ladder"],
    ["bouncing_ball", "ball"],
  ]) {
    const model = `examples/${file}.qdot`;
    await viewer.open(model);
    const drawnStart = (await viewer.measure(".stage"))[body].centre;
    const [start] = evaluate(model, 0, body);
    for (const share of [0.13, 0.6]) {
      const [position] = evaluate(model, await viewer.scrub(share), body);
      const drawn = await viewer.measure(".stage");
      assertNear(
        minus(drawn[body].centre, drawnStart),
        minus(position, start),
        0.2 * drawn.perPixel,
        `${file}'s ${body}`,
      );
    }
  }
});

test("a block on a slope has the forces that eval gives, sliding and stuck", async () => {
  const model = "examples/incline.qdot";
  const down = [Math.cos(Math.PI / 6), -Math.sin(Math.PI / 6)];
  await viewer.open(model);
  for (const [share, state] of [
    [0.05, "kinetic"],
    [0.95, "static"],
  ]) {
    const t = await viewer.scrub(share);
    const [[load], [friction], [tension], inertia] = evaluate(
      model,
      t,
      "rub.load",
      "rub.force",
      "coil.force",
      "-m*block''",
    );
    await assertArrows({
      weight: [0, -5 * 9.81],
      normal: times([-down[1], down[0]], load),
      spring: times(down, -tension),
      [`${state} friction`]: times(down, friction),
      ...(state === "kinetic" && { inertia }),
    });
  }
});

test("a wedge has the opposite of each force that it puts on its block", async () => {
  const model = "examples/wedge.qdot";
  const down = [Math.cos((40 * Math.PI) / 180), -Math.sin((40 * Math.PI) / 180)];
  await viewer.open(model);
  const t = await viewer.scrub(0.5);
  const [[load], [friction], [pressure], [rub], inertia] = evaluate(
    model,
    t,
    "base.load",
    "base.force",
    "face.load",
    "face.force",
    "-m_wedge*wedge''",
  );
  await assertArrows({
    weight: [0, -9.81],
    normal: [0, load],
    "kinetic friction": [friction, 0],
    "normal from block": times([down[1], -down[0]], pressure),
    "kinetic friction from block": times(down, -rub),
    inertia,
  });
});

test("a ladder is held at both ends", async () => {
  const model = "examples/ladder.qdot";
  await viewer.open(model);
  const t = await viewer.scrub(0.4);
  const [[wall], [ground], [friction], inertia] = evaluate(
    model,
    t,
    "wall.normal",
    "ground.normal",
    "ground.friction",
    "-m*ladder''",
  );
  await assertArrows({
    weight: [0, -98.1],
    "normal (wall)": [wall, 0],
    "normal (ground)": [0, ground],
    "kinetic friction": [friction, 0],
    inertia,
  });
});

test("each rod of a hanging chain bears all below it, however the chain is written", async () => {
  const lower = [
    "top + (sin(b), -cos(b))",
    "(sin(a) + sin(b), -cos(a) - cos(b))",
    "(sin(a) + sin(a + b), -cos(a) - cos(a + b))",
  ];
  for (const at of lower) {
    const text = `coord a\ncoord b\ngravity (0, -10)\nparticle top: mass = 1, at = (sin(a), -cos(a))\nparticle low: mass = 2, at = ${at}\n`;
    await viewer.open(viewer.saveModel("chain.qdot", text));
    await assertArrows({ weight: [0, -10], rod: [0, 30], "from low": [0, -20] });
    await viewer.page.getByLabel("Body", { exact: true }).selectOption("low");
    await assertArrows({ weight: [0, -20], rod: [0, 20] });
  }
});

test("friction that is written as a dissipation is static while it holds", async () => {
  const text =
    "coord x\nparticle box: mass = 1, at = (x, 0)\nforce push: on = box, value = (2, 0)\ndissipation 5*norm(box')\n";
  await viewer.open(viewer.saveModel("held.qdot", text));
  await assertArrows({ push: [2, 0], "static friction": [-2, 0] });
});

test("a rocket has its thrust, and the inertia of the mass that is left", async () => {
  await viewer.open(`${MODELS}/rocket.qdot`);
  await viewer.scrub(0.5);
  await assertArrows({ weight: [0, -800], thrust: [0, 2000], inertia: [0, -1200] });
});

// Released at the angle a, its centre accelerates along its path by g sin(a)/2.
test("a body with a shape is not drawn by its name", async () => {
  await viewer.open(`${MODELS}/ring_on_a_nail.qdot`);
  const inertia = times([Math.cos(0.5), Math.sin(0.5)], 5 * Math.sin(0.5));
  await assertArrows({ weight: [0, -10], inertia, pivot: minus([0, 10], inertia) });
});

// It slides for v/(mu g) = 0.5 s, with mu m g = 10 N over both its corners.
test("the points at which two shapes touch make one friction", async () => {
  const model = `coord p = (0 m, 0.1 m), p' = (1 m/s, 0)
    coord a
    gravity (0, -10 m/s^2)
    body parcel: mass = 5 kg, shape = box(0.4 m, 0.2 m), at = p, angle = a
    surface floor: through = (0, 0), normal = (0, 1)
    contact: mu = 0.2
    simulate 1 s`;
  await viewer.open(viewer.saveModel("parcel.qdot", model));
  const legend = () => cardOf("Friction: parcel on floor").locator(".legend").textContent();
  await viewer.scrub(0.25);
  assert.match(await legend(), /limit10.00 Nfriction10.00 Nstuck/);
  await viewer.scrub(0.75);
  assert.match(await legend(), /limit10.00 Nfriction0 N/);
});

test("bodies that can pass one another are drawn where they are", async () => {
  await viewer.open("examples/absorber.qdot");
  const { machine, absorber, perPixel } = await viewer.measure(".stage");
  assertNear(minus(absorber.centre, machine.centre), [-0.01, 0.3], perPixel, "the absorber's place");
});

test("every axis of a model with units has its unit", async () => {
  for (const file of ["incline", "dc_motor", "skydiver"]) {
    await viewer.open(`examples/${file}.qdot`);
    const titles = await viewer.page.locator(".axis-title").allTextContents();
    assert.ok(titles.length >= 8);
    assert.deepEqual(
      titles.filter((title) => !/ \[.+\]$|dimensionless/.test(title)),
      [],
    );
  }
});

test("a readout keeps its digits, whatever comes later", async () => {
  await viewer.open(
    viewer.saveModel("growth.qdot", "coord x = 1, x' = 1\nlagrangian (x'^2 + x^2)/2\nsimulate 200\n"),
  );
  assert.equal(await cardOf("Coordinate x").locator(".value").first().textContent(), "1.000");
});

test("a long run keeps its stuck periods and its events' times, and says what it lacks", async () => {
  await viewer.open("examples/belt.qdot", "--for", "20000s");
  const card = cardOf("Coordinate x");
  assert.match(await card.innerText(), /envelope.*rub stuck/s);
  // It first slips when the spring's k v t reaches mu_s m g.
  await cardOf("Events").getByRole("button").first().click();
  assert.equal(await viewer.page.locator(".clock").textContent(), "t = 2.4525 s");
  for (let i = 0; i < 10; i++) await card.getByLabel("Zoom in").dispatchEvent("click");
  assert.match(await card.innerText(), /Samples of a faster motion/);
  assert.equal(await card.locator(".chart path.line").count(), 0);
  assert.ok((await card.locator(".chart .shade").getAttribute("d")).split("Z").length > 4);
  await cardOf("Events").getByRole("button").last().click();
  assert.ok((await viewer.time()) > 19990);
});

test("the list of events reaches the last", async () => {
  await viewer.open("examples/coulomb_oscillator.qdot");
  assert.match(await cardOf("Events").locator("tr").last().innerText(), /rub sticks/);
});

// omega^2 = (2 -+ sqrt(2)) g/l
test("modes are about a stable equilibrium, which is named", async () => {
  await viewer.open("examples/double_pendulum.qdot", "--for", "1s");
  assert.match(await cardOf("Modes").innerText(), /theta1 = 0 rad, theta2 = 0 rad.*2\.397.*5\.787/s);
  await viewer.open("examples/held_crate.qdot");
  assert.doesNotMatch(await cardOf("Modes").innerText(), /No equilibrium/);
  await viewer.open("examples/turning_hoop.qdot");
  assert.equal(await cardOf("Effective potential").count(), 1);
  await viewer.open("examples/absorber.qdot");
  assert.match(await cardOf("Modes").innerText(), /0\.169 ∠/);
});

test("a long list of parameters says how many more it has, and backticks mark code", async () => {
  const text = "# See `k`.\nfor i in 1..30\nparam k[i] = i\nend\ncoord x = 1\nlagrangian x'^2 - k[1]*x^2\n";
  await viewer.open(viewer.saveModel("many.qdot", text));
  assert.equal(await viewer.page.locator("summary").textContent(), "6 more parameters");
  assert.equal(await viewer.page.locator(".summary code").textContent(), "k");
});

test("a mode's shape is its eigenvector", async () => {
  const text = [1, 2].map(
    (i) =>
      `coord x${i} = ${0.2 * i}\nparticle p${i}: mass = 1, at = (${2 * i} + x${i}, 0)\nspring: stretch = x${i}, k = 1\n`,
  );
  await viewer.open(viewer.saveModel("pair.qdot", `${text.join("")}spring: stretch = x2 - x1, k = 4\n`));
  assert.match(await cardOf("Modes").locator("tbody").innerText(), /^1\s+1\s.*\n2\s+3\s/);
  const apart = async () => {
    const { p1, p2 } = await viewer.measure(".mode .stage");
    return p2.centre[0] - p1.centre[0];
  };
  assertNear([await apart()], [2], 0.005, "the distance in the first mode");
  await viewer.page.getByLabel("Mode", { exact: true }).selectOption("Mode 2");
  await viewer.resize(1200);
  assert.ok(Math.abs((await apart()) - 2) > 0.1);
});

test("what a model says stays text", async () => {
  const comment = "</script><img src=x onerror=alert(1)> <!-- \\href{x}{y} $& &amp;";
  await viewer.openWhole(
    viewer.saveModel("<b>.qdot", `# ${comment}\ncoord θ_1 = 1\nlagrangian (θ_1'^2 - θ_1^2)/2\n`),
  );
  assert.equal(await viewer.page.locator(".summary").textContent(), comment);
  assert.equal(await viewer.page.locator(".source .comment").textContent(), `# ${comment}`);
  assert.equal(await viewer.page.locator("h1").textContent(), "<b>");
  assert.equal(await viewer.page.locator("img, h1 b, .katex-error").count(), 0);
});

test("a warning is shown, beside the law's range", async () => {
  await viewer.open("tests/models/smooth/stokes_out_of_range.qdot");
  assert.match(await viewer.page.locator(".messages").innerText(), /Warning.*Reynolds/s);
  assert.match(await cardOf("Reynolds number: air").innerText(), /the law holds: Re ≤ 1/);
});

test("a run that fails leaves its page as partial, with the reason", async () => {
  const { status, path } = viewer.write(
    viewer.saveModel("burst.qdot", "coord x = 1, x' = 1\nlagrangian x'^2/2 + x^4/2\n"),
  );
  assert.equal(status, 3);
  await viewer.load(path.replace(/html$/, "partial.html"));
  assert.equal(await viewer.page.locator(".messages .error").count(), 1);
});
