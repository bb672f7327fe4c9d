// Saving a chart, as zoomed, to a file that stands alone.
import { search } from "../clip";
import { button, html, svg, textWidth } from "../dom";
import { rounded } from "../format";
import type { Range } from "../vector";
import { drawChart, frameOf, keysOf, visibleIndices } from "./draw";
import type { ChartSpec, Curve } from "./spec";
import type { Zoom } from "./zoom";

interface Shown {
  spec: ChartSpec;
  /** What the whole report is about. */
  subject: string;
  zoom: Zoom;
}

const SIZE: [number, number] = [640, 380];
const TITLE_HEIGHT = 30;
const STYLES = [
  "fill",
  "fill-opacity",
  "stroke",
  "stroke-width",
  "stroke-opacity",
  "stroke-dasharray",
  "stroke-linecap",
  "stroke-linejoin",
  "paint-order",
];

export function download(blob: Blob, name: string): void {
  const link = html("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function drawLegend(spec: ChartSpec): { legend: SVGElement; bottom: number } {
  const legend = svg("g");
  let x = 56;
  let y = SIZE[1] + 4;
  for (const key of keysOf(spec)) {
    const room = 38 + textWidth(key.name);
    if (x > 56 && x + room > SIZE[0]) [x, y] = [56, y + 18];
    legend.append(
      svg("g", { transform: `translate(${x} ${y})` }, key.sample, svg("text", { x: 24, y: 10 }, key.name)),
    );
    x += room;
  }
  return { legend, bottom: y + 20 };
}

/** In the light colours, with the style sheet's rules written into each element. */
function toSvg({ spec, subject, zoom }: Shown): Blob {
  const { legend, bottom } = drawLegend(spec);
  const height = TITLE_HEIGHT + bottom;
  const title = `${subject}: ${spec.title}`;
  const fontSize = Math.min(15, (12 * (SIZE[0] - 60)) / textWidth(title));
  const drawing = svg(
    "svg",
    {
      width: SIZE[0],
      height,
      viewBox: `0 0 ${SIZE[0]} ${height}`,
      "font-family": "sans-serif",
      "font-size": 12,
    },
    svg("title", {}, title),
    svg("rect", { class: "paper", width: SIZE[0], height }),
    svg("text", { x: SIZE[0] / 2, y: 22, "text-anchor": "middle", "font-size": fontSize }, title),
    svg(
      "g",
      { transform: `translate(0 ${TITLE_HEIGHT})` },
      ...drawChart(spec, frameOf(spec, zoom, SIZE), zoom),
      legend,
    ),
  );
  const holder = document.body.appendChild(html("div", { class: "light" }, drawing));
  for (const element of drawing.querySelectorAll("path, text, rect")) {
    const style = getComputedStyle(element);
    for (const name of STYLES) element.setAttribute(name, style.getPropertyValue(name));
  }
  holder.remove();
  return new Blob([new XMLSerializer().serializeToString(drawing)], { type: "image/svg+xml" });
}

async function toPng(drawing: Blob): Promise<Blob> {
  const sharpness = 3;
  const image = html("img", { src: URL.createObjectURL(drawing) });
  await image.decode();
  const canvas = html("canvas", { width: sharpness * image.width, height: sharpness * image.height });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve, reject) =>
    canvas.toBlob((blob) => (blob ? resolve(blob) : reject(new Error("the browser made no image")))),
  );
}

/** Text that a spreadsheet would take for a formula gets a leading apostrophe. */
function heading(name: string, unit: string): string {
  const text = (unit ? `${name} [${unit}]` : name).replace(/^[=+\-@]/, "'$&");
  return /[",\n]/.test(text) ? `"${text.replace(/"/g, '""')}"` : text;
}

const cell = (value: number, digits: number): string =>
  Number.isFinite(value) ? String(rounded(value, digits)) : "";
const cellOf = (curve: Curve, i: number): string => cell(curve.y[i] - (curve.floor?.[i] ?? 0), 7);

const isIn = (value: number, range?: Range): boolean => !range || (value >= range[0] && value <= range[1]);

/** Curves against time share rows; a cell is empty where only another curve has a peak. */
function toCsv({ spec, zoom }: Shown): Blob {
  const curves = spec.curves.filter((curve) => curve === spec.curves[0] || !curve.quiet);
  const rows = [
    [heading(spec.x.name, spec.x.unit), ...curves.map((curve) => heading(curve.name, spec.y.unit))],
  ];
  const shared = !spec.cursor || curves.every((curve) => curve.x === curves[0].x);
  const places = curves.map((curve) => Array.from(curve.x).slice(...visibleIndices(spec, curve, zoom)));
  if (!spec.cursor) {
    for (const t of [...new Set(places.flat())].sort((a, b) => a - b)) {
      const found = curves.map((curve) => search(curve.x, t));
      rows.push([
        cell(t, 14),
        ...curves.map((curve, c) => (curve.x[found[c]] === t ? cellOf(curve, found[c]) : "")),
      ]);
    }
  } else {
    places.slice(0, shared ? 1 : undefined).forEach((xs, own) => {
      xs.forEach((x, i) => {
        const cells = curves.map((curve, c) =>
          (shared || c === own) && isIn(x, zoom.x) && isIn(curve.y[i], zoom.y) ? cellOf(curve, i) : "",
        );
        if (cells.some(Boolean)) rows.push([cell(x, 7), ...cells]);
      });
    });
  }
  return new Blob([rows.map((cells) => `${cells.join(",")}\n`).join("")], { type: "text/csv" });
}

export function saveButtons(shown: () => Shown): HTMLElement[] {
  const saver = (format: string, make: (shown: Shown) => Blob | Promise<Blob>): HTMLElement =>
    button(format, `Save as ${format}`, async () => {
      const name =
        shown()
          .spec.title.replace(/[^\p{L}\p{N}]+/gu, "_")
          .replace(/^_|_$/g, "") || "plot";
      download(await make(shown()), `${name}.${format.toLowerCase()}`);
    });
  return [saver("SVG", toSvg), saver("PNG", (each) => toPng(toSvg(each))), saver("CSV", toCsv)];
}
