// The report as a part of another page, which replaces its data.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, afterEach, before, test } from "node:test";

import { Viewer } from "./browser.js";

const viewer = new Viewer();
const pendulum = (angle) => viewer.dataOf("examples/swing.qdot", "--for", "2s", "--set", `theta=${angle}`);

before(async () => {
  await viewer.start();
  const options = ["--bundle", "--global-name=qdot", "--alias:katex=/usr/share/javascript/katex/katex.mjs"];
  const script = execFileSync("esbuild", ["src/output/report/page/view.ts", ...options], {
    encoding: "utf8",
    maxBuffer: 1e7,
  });
  await viewer.page.setContent("<!DOCTYPE html><body>");
  await viewer.page.addStyleTag({ path: join(dirname(process.env.QDOT ?? "build/qdot"), "page/page.css") });
  await viewer.page.addScriptTag({ content: script });
  await viewer.page.evaluate((report) => {
    window.drags = [];
    window.view = new window.qdot.ReportView(document.body, report, {
      heading: false,
      onDrag: (drag) => window.drags.push(drag),
    });
  }, pendulum(0.5));
  await viewer.resize(1200);
});
after(() => viewer.stop());
afterEach(() => assert.deepEqual(viewer.faults, []));

test("a dragged body asks for the start that puts it under the pointer", async () => {
  const { page } = viewer;
  const { perPixel } = await viewer.measure(".stage");
  const { x, y, width, height } = await page.locator('.stage [data-name="bob"]').first().boundingBox();
  const [across, up] = [Math.sin(0.55) - Math.sin(0.5), Math.cos(0.5) - Math.cos(0.55)].map(
    (share) => (0.5 * share) / perPixel,
  );
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width / 2 + across, y + height / 2 - up);
  await page.mouse.up();
  const drags = await page.evaluate(() => window.drags);
  assert.deepEqual(
    drags.map(({ phase, body }) => `${phase} ${body}`),
    ["start bob", "move bob", "end bob"],
  );
  const [{ name, value }] = drags[2].start;
  assert.equal(name, "theta");
  assert.ok(Math.abs(value - 0.55) < 0.003);
});

test("new data keeps the time and the zoom, beside the ghost of the old", async () => {
  const { page } = viewer;
  const card = viewer.card("Coordinate theta");
  await viewer.scrub(0.25);
  await card.getByLabel("Zoom in").click();
  await page.evaluate(
    ([earlier, later]) => {
      window.view.setGhost(earlier);
      window.view.update(later);
    },
    [pendulum(0.5), pendulum(0)],
  );
  assert.equal(await viewer.time(), 0.5);
  assert.equal(await card.locator(".value").first().textContent(), "0 rad");
  assert.ok(await card.getByLabel("Show all").isVisible());
  assert.equal(await card.locator(".chart .ghost").count(), 1);
  assert.equal(await page.locator('.motion .ghost [data-name="bob"]').count(), 1);
});

test("any other model can follow", async () => {
  for (const [file, body] of [
    ["tumbling_book", "book"],
    ["pendulum", "theta"],
    ["wedge", "wedge"],
  ]) {
    await viewer.page.evaluate(
      (report) => window.view.update(report),
      viewer.dataOf(`examples/${file}.qdot`),
    );
    await viewer.settle();
    assert.ok((await viewer.page.locator(".motion .stage text").allTextContents()).includes(body));
  }
});

test("an axis has the labels that a figure gives it", async () => {
  const code = execFileSync("esbuild", ["src/output/report/page/chart/scale.ts", "--bundle", "--format=esm"]);
  const { Scale } = await import(`data:text/javascript;base64,${code.toString("base64")}`);
  for (const { log, low, high, most, labels } of JSON.parse(readFileSync("tests/output/figure/ticks.json"))) {
    const ticks = new Scale(log ? [low, high].map(Math.log10) : [low, high], [0, most], log).ticks(1);
    assert.equal(ticks.map(({ label }) => label).join(" "), labels);
  }
});
