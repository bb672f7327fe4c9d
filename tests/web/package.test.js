// The npm package, installed from its tarball outside the checkout, and its command on real files.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync, watch, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, before, test } from "node:test";

const folder = mkdtempSync(join(tmpdir(), "qdot-npm-"));
const qdot = join(folder, "node_modules/.bin/qdot");
const output = (command, ...words) => execFileSync(command, words, { cwd: folder, encoding: "utf8" });
const shell = (line) => output("bash", "-o", "pipefail", "-c", line, qdot);

// It stops after v/(mu g) = 0.4 s, and v^2/(2 mu g) = 0.4 m further on.
const BLOCK = `coord x = 0 m, x' = 2 m/s
gravity (0, -10 m/s^2)
particle block: mass = 1 kg, at = (x, 0)
friction rub: on = block, along = x, mu = 0.5
`;

function assertStop(text) {
  assert.ok(Math.abs(parseFloat(text) - 0.4) < 1e-9, text);
}

before(() => {
  const tarball = readdirSync("build-web").find((name) => name.endsWith(".tgz"));
  writeFileSync(join(folder, "package.json"), '{"type": "module"}');
  writeFileSync(join(folder, "block.qdot"), BLOCK);
  output("npm", "install", "--offline", "--no-audit", "--no-fund", resolve("build-web", tarball));
});
after(() => rmSync(folder, { recursive: true }));

test("npx runs the command", () => {
  assertStop(output("npx", "--offline", "qdot", "eval", "block.qdot", "x", "--until", "rub.stuck"));
});

test("the manual's program passes the type checker and runs", () => {
  const [, program] = /```js\n(.*?)```/s.exec(readFileSync("docs/reference/javascript.md", "utf8"));
  writeFileSync(join(folder, "program.js"), program);
  const strictly = ["--strict", "--checkJs", "--noEmit", "--module", "nodenext", "--target", "es2022"];
  output(resolve("node_modules/.bin/tsc"), ...strictly, "program.js");
  const [first, second] = output("node", "program.js").split("\n");
  assertStop(first);
  assert.ok(Math.abs(parseFloat(second) - 0.8) < 1e-9, second); // with half the friction
});

test("pipes are read and written, without colour", () => {
  assertStop(shell('"$0" eval <(cat block.qdot) x --at 1'));
  assertStop(shell('cat block.qdot | "$0" eval - x --at 1'));
  assert.ok(!shell('"$0" run block.qdot | cat').includes("\x1b"));
  const rows = shell('"$0" run block.qdot --for 1 --every 1e-4 -o - | (sleep 0.2; wc -l)');
  assert.equal(Number(rows), 10002);
});

test("a new file has the user's permissions", () => {
  shell('umask 077; "$0" run block.qdot -o private.csv');
  assert.equal(statSync(join(folder, "private.csv")).mode & 0o777, 0o600);
});

test("Ctrl-C spares the earlier file, and leaves no temporary one", async () => {
  writeFileSync(join(folder, "rows.csv"), "earlier");
  const names = readdirSync(folder);
  const watcher = watch(folder);
  const words = ["run", resolve("examples/double_pendulum.qdot"), "--for", "1e7", "-o", "rows.csv"];
  const child = spawn(qdot, [...words, "--every", "1"], { cwd: folder, stdio: "ignore" });
  const isWriting = (name) => !names.includes(name) && statSync(join(folder, name)).size > 0;
  while (!readdirSync(folder).some(isWriting)) await once(watcher, "change");
  watcher.close();
  child.kill("SIGINT");
  assert.deepEqual(await once(child, "exit"), [null, "SIGINT"]);
  assert.deepEqual(readdirSync(folder), names);
  assert.equal(readFileSync(join(folder, "rows.csv"), "utf8"), "earlier");
});
