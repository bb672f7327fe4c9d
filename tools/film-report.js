// Remakes the README's animation from the report of examples/incline.qdot. Needs `npm ci`, Chromium and
// Debian's python3-pil. In the project's root, run: node tools/film-report.js
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Viewer } from "../tests/output/report/browser.js";

const DURATION = 1.4; // seconds of the run, which is shown at half speed
const FRAMES = 56;
const WRITE_GIF = `
import sys
from PIL import Image
frames = [Image.open(path).convert("RGB") for path in sys.argv[2:]]
palette = frames[len(frames) // 4].quantize(128, Image.Quantize.FASTOCTREE)
first, *rest = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
first.save(sys.argv[1], save_all=True, append_images=rest, duration=50, loop=0)`;

const viewer = new Viewer();
await viewer.start();
try {
  const { page } = viewer;
  await viewer.open("examples/incline.qdot");
  await viewer.resize(1000);
  const left = await viewer.card("Animation").boundingBox();
  const right = await page.locator(".card", { hasText: "Free body" }).boundingBox();
  const clip = { ...left, width: right.x + right.width - left.x };

  const frames = [];
  for (let i = 0; i < FRAMES; i++) {
    await page.evaluate((t) => (location.hash = `t=${t}`), (DURATION * i) / FRAMES);
    await viewer.settle();
    frames.push(join(viewer.folder, `${i}.png`));
    await page.screenshot({ path: frames[i], clip });
  }
  execFileSync("/usr/bin/python3", ["-c", WRITE_GIF, "docs/images/incline.gif", ...frames]);
} finally {
  await viewer.stop();
}
