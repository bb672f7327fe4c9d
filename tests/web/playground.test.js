// The playground, in Chromium and Firefox. Expected numbers are closed forms.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { deflateSync } from "node:zlib";

import { BROWSERS, LAUNCHERS } from "../output/report/browser.js";
import { ADDRESS, PAGE, Tab, eventually } from "./playground.js";

// x = x0 cos(2 t)
const SPRING = `# A spring.
param m = 3 kg
param k = 8 N/m   # stiff
coord x = 50 cm
particle block: mass = m - 1 kg, at = (x, 0)
spring coil: stretch = x, k = k
simulate 3 s
`;

const PENDULUM = `coord a = 30 deg
gravity (0, -10 m/s^2)
particle top: mass = 1 kg, at = (0 m, 0 m)
particle bob: mass = 1 kg, at = (1 m)*(sin(a), -cos(a))
`;

const MARKUP = `</script><img src=x onerror="alert(1)"><!--`;

const linkTo = (work, version = 1) =>
  `${ADDRESS}#v${version}.${deflateSync(JSON.stringify({ version, ...work })).toString("base64url")}`;

function assertNear(got, wanted, tolerance = 1e-6) {
  assert.equal(got.length, wanted.length);
  assert.ok(
    wanted.every((value, k) => Math.abs(got[k] - value) <= tolerance),
    `(${got}) is not (${wanted})`,
  );
}

for (const name of process.env.QDOT_BROWSERS?.split(",") ?? BROWSERS) {
  describe(name, () => {
    const folder = mkdtempSync(join(tmpdir(), "qdot-playground-"));
    const faults = [];
    /** For what Firefox would add little to, or cannot be made to do. */
    const once = name === "Chromium" ? test : () => {};
    // Loading the page takes most of the time, so the tests share a tab where they can.
    let browser, context, shared;
    let count = 0;
    const open = (address) => Tab.open(context, faults, address);
    async function show(work) {
      await shared.page.bringToFront();
      await shared.click("Report");
      await shared.opens(() => shared.follow(linkTo({ ...work, count: count++ })));
      return shared;
    }
    const openSpring = () => show({ name: "spring", text: SPRING });

    before(async () => {
      browser = await LAUNCHERS[name]();
      context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
      // Pictures stand still unless a test asks otherwise.
      await context.addInitScript(() => {
        const match = matchMedia;
        window.moves = location.search === "?moves";
        window.matchMedia = (query) =>
          match(/reduced-motion/.test(query) ? (window.moves ? "not all" : "all") : query);
      });
      shared = await open(`${ADDRESS}?moves`);
    });
    after(async () => {
      await browser?.close();
      rmSync(folder, { recursive: true });
    });
    afterEach(() => assert.deepEqual(faults.splice(0), []));

    test("it opens on a moving example, with its mathematics and a gallery", async () => {
      const tab = shared;
      const start = await tab.placeOf("lower");
      await eventually(async () => assert.notDeepEqual(await tab.placeOf("lower"), start));
      await tab.page.evaluate(() => (window.moves = false));
      await tab.click("Pause");
      await tab.page.locator(".picture .katex").first().waitFor();
      await tab.click("Gallery");
      await tab.page.locator(".thumbnail path").first().waitFor({ state: "attached" });
      await tab.page.locator(".examples b").getByText("incline", { exact: true }).click();
      await tab.shows(/rough incline/);
      await tab.slider("slope").waitFor();
    });

    test("the editor colours, completes and explains, and marks an error in place", async () => {
      const tab = await openSpring();
      const { page } = tab;
      assert.deepEqual(await page.locator(".token-unit").allTextContents(), ["kg", "N/m", "cm", "kg", "s"]);
      await page.locator(".token-key").getByText("stretch").hover();
      await tab.shows(/How far it is stretched/, ".cm-tooltip");

      const complete = async (typed, wanted) => {
        await tab.typeAtEnd(typed);
        await tab.shows(new RegExp(`^${wanted}`), '.cm-tooltip-autocomplete [aria-selected="true"]');
        await page.locator(".cm-tooltip-autocomplete [aria-selected]").click();
      };
      await complete("damper: stre", "stretch");
      await complete("blo", "block");
      await tab.typeAtEnd(".x, c = mm");
      await tab.shows(/damper: stretch = block\.x, c = mm$/);
      await tab.shows(/^mm$/, ".cm-lintRange-error");
      await tab.shows(/line 8.*mm.* is not declared/, ".model .messages");
      assert.equal(await page.locator(".model .messages .hint").count(), 1);
      await tab.shows(/This picture is stale\. Line 8/, ".status");
      assert.equal(await page.locator('.picture.stale .stage [data-name="block"]').first().isVisible(), true);
      assert.equal(await tab.slider("k").isDisabled(), true);

      await page.keyboard.press("Backspace");
      await page.keyboard.type("/(1 s)");
      await page.locator(".picture:not(.stale)").waitFor();
      assert.equal(await page.locator(".cm-lintRange-error").count(), 0);
    });

    test("sliders and fields rewrite the text, leave a ghost, and are undone a gesture at a time", async () => {
      const tab = await openSpring();
      const { page } = tab;
      const { x, y, width, height } = await tab.slider("m").boundingBox();
      await page.mouse.move(x + 0.3 * width, y + height / 2);
      await page.mouse.down();
      // On the way the mass is negative.
      await page.mouse.move(x, y + height / 2, { steps: 3 });
      await tab.shows(/stale/, ".status");
      await page.mouse.move(x + width, y + height / 2, { steps: 3 });
      await page.mouse.up();
      await tab.shows(/param m = 10 kg\n/);
      await page.locator(".picture:not(.stale) .stage .ghost path").first().waitFor({ state: "attached" });
      await page.getByText("Plots", { exact: true }).evaluate((heading) => heading.scrollIntoView());
      await page.locator(".chart .ghost").first().waitFor({ state: "attached" });
      await page.keyboard.press("Control+z");
      assert.equal(await tab.text(), SPRING);
      await eventually(async () => assert.equal(await tab.slider("m").inputValue(), "3"));

      await tab.enter("x' in m/s", "0,4");
      await tab.enter("x in cm", "25");
      await tab.enter("k in N/m", "stiffer");
      await tab.slider("k").focus();
      await page.keyboard.press("ArrowLeft");
      assert.equal(await tab.text(), SPRING.replace("50 cm", "25 cm, x' = 0.4 m/s").replace("8 N", "7.9 N"));
      await tab.click("Undo");
      await tab.click("Questions");
      assertNear(await tab.numbers("eval x --at 1"), [0.25 * Math.cos(2) + 0.2 * Math.sin(2)]);
    });

    once("a value that a loop declares is set beside the text", async () => {
      const text = "for i in 1..2\n  coord q[i] = 1\n  lagrangian q[i]'^2/2 - q[i]^2/2\nend\n";
      const tab = await show({ name: "loop", text });
      await tab.enter("q[2]", "3");
      await tab.shows(/q\[2\] = 3/, ".overrides");
      await tab.click("Undo");
      await tab.shows(/^$/, ".overrides");
      await tab.click("Redo");
      await tab.click("Questions");
      assertNear(await tab.numbers("eval q[1] q[2] --at 1"), [Math.cos(1), 3 * Math.cos(1)]);
      assert.equal(await tab.text(), text);
    });

    once("an error outside the text says where it is, and keeps a name's case", async () => {
      const tab = await openSpring();
      await tab.follow(linkTo({ name: "set", text: SPRING, settings: { gone: "1" } }));
      await tab.shows(/in a setting under the sliders.*gone/, ".model .messages");
      const files = { "part.qdot": btoa("let a = gg") };
      await tab.follow(linkTo({ name: "whole", text: `include "part.qdot"\n${SPRING}`, files }));
      await tab.shows(/^gg is not declared/, ".status");
    });

    test("dragging a body sets where it starts", async () => {
      const tab = await show({ name: "pendulum", text: PENDULUM });
      const { mouse } = tab.page;
      const [pivot, bob] = [await tab.placeOf("top"), await tab.placeOf("bob")];
      const arm = Math.hypot(bob[0] - pivot[0], bob[1] - pivot[1]);
      await mouse.move(...bob);
      await mouse.down();
      await mouse.move(pivot[0] - arm * Math.sin(Math.PI / 9), pivot[1] + arm * Math.cos(Math.PI / 9), {
        steps: 3,
      });
      await eventually(async () => assertNear([Number(/a = (\S+) deg/.exec(await tab.text())[1])], [-20], 1));
      await mouse.up();
      await tab.click("Undo");
      assert.equal(await tab.text(), PENDULUM);
    });

    once("a drag leaves the formulas of the coordinates that it does not move", async () => {
      const text = `param lean = 70 deg
coord x = 0 m, y = 0 m, a = lean
body plank: mass = 1 kg, shape = box(1 m, 0.3 m), at = (x, y), angle = a
`;
      const tab = await show({ name: "plank", text });
      const [x, y] = await tab.placeOf("plank");
      await tab.page.mouse.move(x + 3, y + 5);
      await tab.page.mouse.down();
      await tab.page.mouse.move(x + 40, y - 30, { steps: 3 });
      await tab.page.mouse.up();
      await tab.shows(/x = 0\.\d+ m, y = 0\.\d+ m, a = lean\n/);
    });

    once("a body that is dragged by its middle hardly turns", async () => {
      const text = `coord y = 0 m, a = 0 rad
body plank: mass = 1 kg, shape = box(1 m, 0.3 m), at = (0, y), angle = a
`;
      const tab = await show({ name: "plank", text });
      const [x, y] = await tab.placeOf("plank");
      await tab.page.mouse.move(x + 1, y + 1);
      await tab.page.mouse.down();
      await tab.page.mouse.move(x + 8, y - 30);
      await tab.page.mouse.up();
      await tab.shows(/y = 0\.\d+ m, a = -?0(\.[01]\d*)? rad/);
    });

    once("a dragged body keeps to its constraint", async () => {
      const text = PENDULUM.replace("a = 30 deg", "p = (0.6 m, -0.8 m)").replace(
        "(1 m)*(sin(a), -cos(a))",
        "p\nconstraint: norm(p) = 1 m",
      );
      const tab = await show({ name: "rod", text });
      const [[x, y], bob] = [await tab.placeOf("top"), await tab.placeOf("bob")];
      await tab.page.mouse.move(...bob);
      await tab.page.mouse.down();
      await tab.page.mouse.move(x, (y + bob[1]) / 2);
      await tab.shows(/coord p ~ \(/);
      await tab.page.mouse.up();
      await tab.click("Questions");
      assertNear(await tab.numbers("eval p.x p.y"), [0, -1], 0.02);
    });

    once("a body that is dragged into the floor goes back to where it could be", async () => {
      const text = readFileSync("examples/bouncing_ball.qdot", "utf8");
      const tab = await show({ name: "ball", text });
      const [x, y] = await tab.placeOf("ball");
      await tab.page.mouse.move(x, y);
      await tab.page.mouse.down();
      await tab.page.mouse.move(x, 790);
      await tab.shows(/stale/, ".status");
      await tab.page.mouse.up();
      await tab.page.locator(".picture:not(.stale)").waitFor();
    });

    test("the question box and its forms answer", async () => {
      const tab = await openSpring();
      const field = (label) => tab.page.locator(".fields").getByLabel(label, { exact: true });
      await tab.click("Questions");
      assertNear(await tab.numbers(), [3, 0.5 * Math.cos(6), -Math.sin(6)]);
      assertNear(await tab.numbers("$ qdot eval other.qdot x' x'' 'x -> cm'"), [0, -2, 50]);
      assert.match(await (await tab.ask("eval y")).textContent(), /`y` is not declared/);

      await tab.click("Solve");
      await field("Find").selectOption("k");
      await field("at the time").fill("1 s");
      assertNear(await tab.numbers(), [2 * (Math.PI / 2) ** 2]);
      await tab.click("Modes");
      assert.match(await (await tab.ask()).textContent(), /3\.14159/);
      await tab.click("Derive");
      assert.match(
        await (await tab.ask()).locator(".katex annotation").first().textContent(),
        /m.*ddot\{x\} \+ k.* x = 0/,
      );
      await tab.click("Sweep");
      const figure = (await tab.ask()).locator("img");
      await eventually(async () => assert.ok(await figure.evaluate((image) => image.naturalWidth > 100)));

      // The driven amplitude is F/sqrt((k - m w^2)^2 + (c w)^2) = 1/10.
      await tab.typeAtEnd("dissipation (8 kg/s)*x'^2/2\nforce: on = x, value = (1 N)*cos(t/(1 s))");
      await tab.shows(/has changed since/, ".answer.outdated");
      await tab.click("Periodic");
      await field("Period of the drive").fill("2*pi");
      assert.match(await (await tab.ask()).textContent(), /highest\(x\) +0\.1 /);
    });

    once(
      "the forms serve a model that only has a rotation, and a figure's name may be in capitals",
      async () => {
        const text = `param spin = 2
coord R = rotx(0), R.omega = (spin, 0, 0)
body ball: mass = 1, shape = sphere(1), at = (0, 0, 0), orientation = R
simulate 1
`;
        const tab = await show({ name: "ball", text });
        await tab.click("Questions");
        assertNear(await tab.numbers(), [1, 2, 0]);
        await tab.click("Sweep");
        assert.equal(await (await tab.ask()).locator("img").count(), 1);
        assert.equal(await (await tab.ask("run -o A.SVG")).locator("img").count(), 1);
      },
    );

    once("a dropped data file is fitted, and used as a table", async () => {
      const tab = await openSpring();
      const rows = Array.from({ length: 41 }, (_, i) =>
        `${i / 20};${50 * Math.cos((3 * i) / 20)}`.replaceAll(".", ","),
      );
      await tab.drop({
        "run #1.csv": `Time (s);${MARKUP.replaceAll('"', "")} (cm)\r\n${rows.join("\r\n")}\r\n`,
      });
      await tab.click("Fit the model to it");
      await tab.page.getByRole("checkbox", { name: "k", exact: true }).check();
      await (await tab.ask()).locator("img").waitFor();
      await tab.click("Put these values in the model");
      await eventually(async () =>
        assertNear([Number(/k = (\S+) N\/m +# stiff/.exec(await tab.text())[1])], [18], 1e-4),
      );

      await tab.click("Use as a table");
      await tab.shows(/table measured/);
      await tab.click("Questions");
      assertNear(await tab.numbers('eval "measured(1 s)"'), [0.5 * Math.cos(3)]);

      await tab.drop({ "photo.png": [137, 80, 78, 71, 0, 255], "old.qdot": [255, 254, 35, 0] });
      await tab.shows(/cannot be read as data/, ".files");
      await tab.shows(/old\.qdot is not UTF-8/, ".notices");
    });

    once("a fit's values reach the text and the settings, and are undone together", async () => {
      const text = `param k = 1.1, m = 2, v = (1, 1)
for i in 1..2
  coord q[i] = 1
  lagrangian m*q[i]'^2/2 - k*q[i]^2/2
end
`;
      const rows = Array.from({ length: 30 }, (_, i) => `${i / 10},${2 * Math.cos(i / 10)}`);
      const files = { "run.csv": btoa(rows.join("\n")) };
      const tab = await show({ name: "loop", text, files, settings: { "q[1]": "3", "q[2]": "4" } });
      await tab.click("Questions");
      await tab.ask("fit run.csv --match q[1]=2 --free k --free q[1] --set m=3/2 --set=v=(2,3)");
      await tab.click("Put these values in the model");
      await tab.shows(/now has the fitted values/, ".answer");
      assertNear(await tab.numbers("eval k m v.y q[1] q[2]"), [1.5, 1.5, 3, 2, 4]);
      await tab.click("Undo");
      assert.equal(await tab.text(), text);
      await tab.shows(/q\[1\] = 3/, ".overrides");
    });

    once("a wrong model opens without the questions and the search field of the last one", async () => {
      const text = "# qdot eval a.qdot q[1]\nfor i in 1..21\ncoord q[i]\nkinetic q[i]'^2\nend\n";
      const tab = await show({ name: "many", text });
      await tab.shows(/eval q/, ".suggestions");
      await tab.follow(linkTo({ name: "wrong", text: "coord x =" }));
      await tab.shows(/line 1/, ".model .messages");
      await tab.shows(/^$/, ".suggestions");
      assert.equal(await tab.page.getByLabel("Find a name").isVisible(), false);
    });

    test("an endless run or question can be stopped, and gives way to an edit", async () => {
      const tab = await openSpring();
      await tab.click("Questions");
      await tab.enter("Question", "eval x --at 1e12");
      await tab.click("Stop");
      await tab.shows(/Stopped/, ".answer");
      assertNear(await tab.numbers("eval x"), [0.5]);

      await tab.click("Report");
      await tab.enter("k in N/m", "1e24");
      await tab.click("Stop");
      await tab.shows(/stale\. Stopped/, ".status");
      await tab.click("Run again");
      await tab.shows(/Running/, ".status");
      await tab.enter("k in N/m", "2");
      await tab.page.locator(".picture:not(.stale)").waitFor();
    });

    once("a huge mechanism is plotted, and drawn only when asked", async () => {
      const text =
        "for i in 1..510\ncoord x[i] = 1\nparticle p[i]: mass = 1, at = (x[i], i)\nend\nsimulate 0.1";
      const tab = await show({ name: "huge", text });
      await tab.page.locator(".picture .chart").first().waitFor();
      assert.equal(await tab.page.locator(".stage path").count(), 0);
      assert.equal(await tab.page.locator(".input").count(), 40);
      await tab.click("Draw it");
      await tab.placeOf("p[510]");
    });

    once("on a static host, work survives a reload, an example, a link and a second tab", async (t) => {
      const requests = [];
      const server = createServer((request, response) => {
        requests.push(request.url);
        response.setHeader("Content-Type", "text/html").end(readFileSync(PAGE));
      });
      await new Promise((done) => server.listen(0, "127.0.0.1", done));
      t.after(() => server.close().closeAllConnections());
      const address = `http://127.0.0.1:${server.address().port}/qdot.html`;

      const first = await open(address);
      await first.opens(() => first.drop({ "mine.qdot": SPRING, "a.csv": "1,2\n3,4\n" }));
      await first.enter("m in kg", "4");
      await first.openExample("belt");
      await first.opens(() => first.follow(linkTo({ name: "mine", text: PENDULUM })));
      await first.click("Gallery");
      await first.opens(() => first.page.locator(".own b").getByText("mine").click());
      await first.shows(/m = 4 kg/);

      const second = await open(address);
      await second.enter("m in kg", "5");
      await second.shows(/Kept/, ".kept");
      await second.page.close();
      await first.enter("m in kg", "6");
      await first.shows(/Both versions are kept/, ".notices");
      await first.enter("m in kg", "7");
      await first.reload();
      await first.shows(/m = 7 kg/);
      await first.shows(/a\.csv/, ".files");
      assert.equal((await first.ownModels()).length, 2);
      await first.click("Gallery");
      await first.page.locator(".own b").last().click();
      await first.shows(/m = 5 kg/);
      await first.page.close();
      assert.deepEqual([...new Set(requests)], ["/qdot.html"]);
    });

    once("a link's first change survives an immediate step back and forward", async () => {
      await show({ name: "pendulum", text: PENDULUM });
      const tab = await openSpring();
      await tab.opens(() =>
        tab.slider("m").evaluate((slider) => {
          slider.value = 4;
          slider.dispatchEvent(new Event("input"));
          history.back();
        }),
      );
      await tab.shows(/particle bob/);
      await tab.page.evaluate(() => history.forward());
      await tab.shows(/m = 4 kg/);
    });

    once("deleting the open model and undoing that leaves one model", async () => {
      const tab = await show({ name: "doomed", text: SPRING });
      await tab.enter("m in kg", "4");
      await tab.click("Gallery");
      const button = tab.page.locator(".own li", { hasText: "doomed" }).getByRole("button").last();
      await button.click();
      await button.click();
      await tab.click("Close");
      await tab.enter("m in kg", "5");
      assert.equal((await tab.ownModels()).filter((text) => text.startsWith("doomed")).length, 1);
      await tab.shows(/^$/, ".notices");
    });

    test("a link, a file and a live page carry the model, whose text stays text", async () => {
      const text = `# ${MARKUP} θ\n${SPRING}`;
      const tab = await show({ name: MARKUP, text, files: { "../a.csv": btoa("1,2\n3,4\n") } });
      await tab.enter("k in N/m", "18");
      const changed = text.replace("8 N", "18 N");
      assert.equal((await tab.saved("Save")).text, changed);
      assert.ok((await tab.ownModels())[0].startsWith(MARKUP));
      await tab.click("Share");
      const link = await tab.page.getByRole("textbox", { name: "Link" }).inputValue();
      const saved = await tab.saved("Save a live page");
      assert.match(saved.name, /^[^/<>"]+\.html$/);
      writeFileSync(join(folder, "handout.html"), saved.text);

      const assertCarried = async (other) => {
        assert.equal(await other.text(), changed);
        assert.equal(await other.page.title(), `${MARKUP} – qdot`);
        await other.shows(/_a\.csv/, ".files");
        assert.equal(await other.page.locator("img[onerror]").count(), 0);
      };
      await tab.click("Close");
      const handout = await open(pathToFileURL(join(folder, "handout.html")).href);
      await assertCarried(handout);
      // This stands in for the test on a host, which Firefox is spared.
      if (name === "Firefox") {
        await handout.enter("m in kg", "4");
        await handout.reload();
        await handout.shows(/m = 4 kg/);
      }
      await handout.page.close();
      await openSpring();
      await tab.opens(() => tab.follow(link));
      await assertCarried(tab);

      await tab.follow(link.slice(0, -9));
      await tab.shows(/cut short/, ".notices");
      await tab.follow(linkTo({}, 2));
      await tab.shows(/newer playground/, ".notices");
      await tab.follow(linkTo({ name: "large", text: " ".repeat(40e6) }));
      await tab.shows(/more than 32 MB/, ".notices");
    });

    test("what is being typed in a field is saved by Ctrl+S, and survives a reload", async () => {
      const tab = await openSpring();
      const type = async (label, text) => {
        await tab.page.getByLabel(label, { exact: true }).press("Control+a");
        await tab.page.keyboard.type(text);
      };
      await type("k in N/m", "99");
      assert.match((await tab.saved(() => tab.page.keyboard.press("Control+s"))).text, /k = 99 N/);
      await type("Name of the model", "homework");
      await tab.reload();
      await tab.page.evaluate(() => (window.moves = false));
      assert.equal(await tab.page.title(), "homework – qdot");
    });

    once("a model opens with the file that it includes, as Notepad saves them", async () => {
      const tab = await openSpring();
      const files = {
        "part.qdot": SPRING,
        "whole.qdot.txt": '\ufeffinclude "part.qdot"\r\nparam é = 2 m\r\n',
      };
      for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text);
      await tab.page
        .locator("input[type=file]")
        .setInputFiles(Object.keys(files).map((file) => join(folder, file)));
      await tab.enter("é in m", "3");
      await tab.shows(/^include "part.qdot"\nparam é = 3 m\n$/);
      await tab.page.locator('.stage [data-name="block"]').first().waitFor();
    });

    once("a robot's URDF opens as a model, or says what is wrong with it", async () => {
      const tab = await openSpring();
      const chooser = tab.page.locator("input[type=file]");
      await chooser.setInputFiles({ name: "cut.urdf", mimeType: "text/xml", buffer: Buffer.from("<robot>") });
      await tab.page.getByText(/cut\.urdf:1:.*error/).waitFor();
      await tab.opens(() => chooser.setInputFiles("examples/arm.urdf"));
      assert.equal(await tab.page.title(), "arm – qdot");
    });

    test("it fits a phone, and the keyboard reaches everything", async () => {
      const tab = await openSpring();
      const { page } = tab;
      const reached = [];
      await page.getByRole("button", { name: "Gallery" }).focus();
      for (let i = 0; i < 24; i++) {
        await page.keyboard.press("Tab");
        reached.push(
          await page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent),
        );
      }
      for (const name of ["Share", "Model", "k", "x in cm", "Questions", "Play"])
        assert.ok(reached.includes(name), name);

      await page.setViewportSize({ width: 360, height: 700 });
      for (const [pane, part] of [
        ["Model", ".cm-editor"],
        ["Questions", ".questions form"],
        ["Report", ".picture .stage"],
      ]) {
        await tab.click(pane);
        assert.ok((await page.locator(part).first().boundingBox()).width > 300);
        const isCut = (control) => control.getBoundingClientRect().right > innerWidth;
        for (const control of ["Help", "Redo"])
          assert.equal(await page.getByRole("button", { name: control }).evaluate(isCut), false);
      }
      assert.equal(await tab.slider("m").isVisible(), true);
      await page.setViewportSize({ width: 1280, height: 800 });
    });

    once("dark mode reaches the editor and the fields", async () => {
      const { page } = await openSpring();
      await page.emulateMedia({ colorScheme: "dark" });
      const brightness = (selector, property) =>
        page
          .locator(selector)
          .first()
          .evaluate((element, key) => Number(/\d+/.exec(getComputedStyle(element)[key])), property);
      for (const part of [".model", ".cm-gutters", ".input [type=text]"])
        assert.ok((await brightness(part, "backgroundColor")) < 60);
      for (const part of [".cm-line", ".input [type=text]"])
        assert.ok((await brightness(part, "color")) > 200);
    });

    // This spoils the tab, and so comes last.
    test("full or forbidden storage is said, and the work stays in the tab", async () => {
      const tab = await openSpring();
      await tab.page.evaluate(() => {
        localStorage.clear();
        localStorage.setItem("qdot.work.future", '{"version": 2}');
        for (let size = 1 << 22, i = 0; size > 8; i++) {
          try {
            localStorage.setItem(`filler${i}`, "x".repeat(size));
          } catch {
            size >>= 1;
          }
        }
      });
      await tab.enter("m in kg", "4");
      await tab.shows(/storage is full/, ".notices");
      await tab.openExample("belt");
      assert.match((await tab.ownModels()).join(), /^spring/);
      assert.equal(await tab.page.evaluate(() => localStorage.getItem("qdot.work.future")), '{"version": 2}');

      await tab.page.evaluate(() => {
        localStorage.clear();
        const get = () => {
          throw new DOMException("", "SecurityError");
        };
        Object.defineProperty(window, "localStorage", { get });
      });
      await tab.enter("m in kg", "4");
      await tab.shows(/forbids storage/, ".notices");
      assert.equal((await tab.ownModels()).length, 2);
    });
  });
}
