// Drawing a chart's axes, marks and curves at one size and zoom.
import { search } from "../clip";
import { FONT_SIZE, svg, textWidth } from "../dom";
import { axisTitle, formatName } from "../format";
import { placeText, simplified } from "../polyline";
import { type Range, type Vec, clamp, middle, rangeOf, width } from "../vector";
import { Scale, type Tick, padded } from "./scale";
import type { Axis, ChartSpec, Curve, Marks } from "./spec";
import type { Zoom } from "./zoom";

export interface Frame {
  x: Scale;
  y: Scale;
  /** Frames lie far enough apart for the eye to take the lines between them for the motion. */
  singleFrames: boolean;
  /** What the reader must know of the curves. It is part of the drawing, and so of a saved figure. */
  caveat: string;
}

const MARGIN = { top: 8, right: 14, bottom: 40, left: 56 };

export const circleAt = (place: string, r: number): string =>
  `M${place}m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

/** The indices of a curve's points that a window in time shows, with one more at each end. */
export function visibleIndices(spec: ChartSpec, curve: Curve, zoom: Zoom): Range {
  if (spec.cursor || !zoom.x) return [0, curve.x.length];
  return [search(curve.x, zoom.x[0]), Math.min(search(curve.x, zoom.x[1]) + 2, curve.x.length)];
}

function shownRange(spec: ChartSpec, axis: "x" | "y", zoom: Zoom): Range {
  const ranges = spec.curves.map((curve) => rangeOf(curve[axis], ...visibleIndices(spec, curve, zoom)));
  return rangeOf([...(spec[axis].include ?? []), ...ranges.flat()]);
}

function fullRange(spec: ChartSpec, axis: "x" | "y", zoom: Zoom): Range {
  const [low, high] = shownRange(spec, axis, zoom);
  if (!spec[axis].log) return padded([low, high], axis === "x" && !spec.cursor ? 0 : 0.07);
  const top = Math.log10(Math.max(high, 1e-30));
  const limits = (spec[axis].include ?? []).map((value) => Math.log10(value) - 1);
  const bottom = Math.min(Math.max(Math.log10(Math.max(low, 0)), top - 4), top - 1, ...limits);
  return [Math.floor(bottom), Math.ceil(top + 0.1)];
}

function showsSingleFrames({ frames, cursor }: ChartSpec, zoom: Zoom, pixels: number): boolean {
  if (!frames || cursor || !zoom.x) return false;
  const count = search(frames.times, zoom.x[1]) - search(frames.times, zoom.x[0]);
  return count < pixels / (frames.resolved ? 12 : 1);
}

function caveatOf({ frames, cursor }: ChartSpec, singleFrames: boolean): string {
  if (!frames || frames.resolved) return singleFrames ? "The run is known at the dots" : "";
  return singleFrames || cursor
    ? "Samples of a faster motion; shorten --for"
    : "The envelope of a fast motion";
}

export function frameOf(spec: ChartSpec, zoom: Zoom, size: [number, number]): Frame {
  const singleFrames = showsSingleFrames(spec, zoom, size[0]);
  const caveat = caveatOf(spec, singleFrames);
  const y = new Scale(
    zoom.y ?? fullRange(spec, "y", zoom),
    [size[1] - MARGIN.bottom, MARGIN.top + (caveat ? FONT_SIZE : 0)],
    spec.y.log,
  );
  const widest = Math.max(0, ...y.ticks(26).map((tick) => textWidth(tick.label)));
  const left = Math.max(MARGIN.left, widest + 2.4 * FONT_SIZE);
  return {
    x: new Scale(zoom.x ?? fullRange(spec, "x", {}), [left, size[0] - MARGIN.right]),
    y,
    singleFrames,
    caveat,
  };
}

function bottomTicks(axis: Axis, scale: Scale): Tick[] {
  if (!axis.categories) {
    const widest = Math.max(0, ...scale.ticks(40).map((tick) => textWidth(tick.label)));
    return scale.ticks(Math.max(40, widest + 14));
  }
  const ticks = axis.categories.map((name, value) => ({ value, label: formatName(name) }));
  const widest = rangeOf(ticks.map((tick) => textWidth(tick.label)))[1];
  const stride = Math.ceil(((widest + 10) * width(scale.range)) / width(scale.pixels));
  return ticks.filter(({ value }) => value % stride === 0 && value === clamp(value, ...scale.range));
}

/** A title that is too long for its side is squeezed. */
function title(axis: Axis, scale: Scale, attributes: Record<string, string | number>): SVGElement {
  const text = axisTitle(axis.name, axis.unit);
  const room = Math.abs(width(scale.pixels));
  const squeeze = textWidth(text) > room ? { textLength: room, lengthAdjust: "spacingAndGlyphs" } : undefined;
  return svg("text", { class: "axis-title", "text-anchor": "middle", ...attributes, ...squeeze }, text);
}

function drawAxes(spec: ChartSpec, { x, y }: Frame): SVGElement[] {
  const [left, right] = x.pixels;
  const [bottom, top] = y.pixels;
  const parts: SVGElement[] = [];
  let grid = "";
  for (const { value, label } of bottomTicks(spec.x, x)) {
    const at = x.place(value);
    grid += `M${at} ${top}V${bottom}`;
    if (at + textWidth(label) / 2 > right + MARGIN.right) continue;
    parts.push(svg("text", { class: "tick", x: at, y: bottom + 16, "text-anchor": "middle" }, label));
  }
  for (const { value, label } of y.ticks(26)) {
    grid += `M${left} ${y.place(value)}H${right}`;
    parts.push(
      svg("text", { class: "tick", x: left - 6, y: y.place(value) + 4, "text-anchor": "end" }, label),
    );
  }
  return [
    svg("path", { class: "grid", d: grid }),
    svg("path", { class: "axis", d: `M${left} ${top}V${bottom}H${right}` }),
    title(spec.x, x, { x: middle(x.pixels), y: bottom + 34 }),
    title(spec.y, y, { transform: `translate(${FONT_SIZE + 1} ${middle(y.pixels)}) rotate(-90)` }),
    ...parts,
  ];
}

export const areLines = (marks: Marks): boolean => marks.ranges.every((range) => width(range) === 0);

/** Periods that share a pixel are drawn as one, as wide as all of them, so that none is lost. */
function drawPeriods({ ranges, colour }: Marks, { x, y }: Frame): SVGElement {
  const bars: { from: number; length: number }[] = [];
  for (const range of ranges) {
    const [from, to] = range.map((value) => clamp(x.place(value), ...x.pixels));
    const last = bars.at(-1);
    if (last && Math.floor(to) === Math.floor(last.from)) last.length += to - from;
    else if (to > from) bars.push({ from, length: to - from });
  }
  const pieces = bars.map(
    ({ from, length }) =>
      `M${from.toFixed(2)} ${y.pixels[1]}V${y.pixels[0]}h${Math.max(length, 0.3).toFixed(2)}V${y.pixels[1]}Z`,
  );
  return svg("path", { class: `shade ${colour}`, d: pieces.join("") });
}

/** Lines too many to see through shrink to a fringe. */
function drawMarks(marks: Marks, frame: Frame): SVGElement {
  const [left, right] = frame.x.pixels;
  const [bottom, top] = frame.y.pixels;
  const scale = frame[marks.axis];
  const place = (value: number): number => Math.round(2 * clamp(scale.place(value), -10, 1e4)) / 2;
  if (marks.axis === "x" && !areLines(marks)) return drawPeriods(marks, frame);
  const shown = marks.ranges.map((range) => range.map(place));
  const crowded = marks.axis === "x" && shown.filter(([at]) => at >= left && at <= right).length > 16;
  const end = crowded ? top + 7 : bottom;
  const pieces = shown.map(([from, to]) =>
    marks.axis === "x" ? `M${from} ${top}V${end}` : `M${left} ${from}H${right}V${to}H${left}Z`,
  );
  return svg("path", {
    class: `${areLines(marks) ? "rule" : "shade"} ${marks.colour}`,
    d: [...new Set(pieces)].join(""),
  });
}

function pathThrough(frame: Frame, curve: Curve, y: ArrayLike<number>, [first, end]: Range): string[] {
  const points: Vec[] = [];
  for (let i = first; i < end; i++) {
    const across = clamp(frame.x.place(curve.x[i]), -1e6, 1e6);
    const down = clamp(frame.y.place(y[i]), -1e6, 1e6);
    if (Number.isFinite(across + down)) points.push([across, down, 0]);
  }
  const isJoined = ["line", "dashed", "area"].includes(curve.style);
  return (isJoined ? simplified(points) : points).map(placeText);
}

function drawCurve(frame: Frame, curve: Curve, shown: Range): SVGElement {
  const places = pathThrough(frame, curve, curve.y, shown);
  if (curve.floor) places.push(...pathThrough(frame, curve, curve.floor, shown).reverse());
  let d = places.length > 0 ? `M${places.join("L")}` : "";
  if (curve.style === "dots") d = [...new Set(places)].map((place) => `M${place}h0`).join("");
  if (curve.style === "markers" || curve.style === "rings")
    d = places.map((place) => circleAt(place, 5)).join("");
  return svg("path", { class: `${curve.style} ${curve.colour}`, d });
}

/** An inner drawing that clips to the frame, and keeps the outer one's coordinates. */
export function clipped({ x, y }: Frame, ...children: SVGElement[]): SVGElement {
  const box = { x: x.pixels[0], y: y.pixels[1], width: width(x.pixels), height: -width(y.pixels) };
  return svg("svg", { ...box, viewBox: Object.values(box).join(" ") }, ...children);
}

export function drawChart(spec: ChartSpec, frame: Frame, zoom: Zoom): SVGElement[] {
  const { singleFrames, caveat } = frame;
  const curves = spec.curves.flatMap((curve) => {
    const styles: Curve["style"][] = !singleFrames
      ? [curve.style]
      : spec.frames?.resolved
        ? [curve.style, "dots"]
        : ["dots"];
    const shown = visibleIndices(spec, curve, zoom);
    return styles.map((style) =>
      drawCurve(frame, { ...curve, style, floor: style === "area" ? curve.floor : undefined }, shown),
    );
  });
  const marks = spec.marks.map((each) => drawMarks(each, frame));
  const place = { x: frame.x.pixels[1], y: frame.y.pixels[1] - 6, "text-anchor": "end" };
  return [
    ...drawAxes(spec, frame),
    clipped(frame, ...marks, ...curves),
    ...(caveat ? [svg("text", { class: "caveat", ...place }, caveat)] : []),
  ];
}

// ---- The legend ----

export interface Key {
  name: string;
  /** A drawing 18 by 12. */
  sample: SVGElement;
  curve?: Curve;
}

const SAMPLES = {
  line: "M0 6H18",
  dashed: "M0 6H18",
  dots: "M3 6h0M9 6h0M15 6h0",
  area: "M1 1H17V11H1Z",
  shade: "M1 1H17V11H1Z",
  rule: "M9 0V12",
  markers: "M5 6a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  rings: "M5 6a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
};

export function keysOf(spec: ChartSpec): Key[] {
  const sample = (style: keyof typeof SAMPLES, colour: string): SVGElement =>
    svg("path", { class: `${style} ${colour}`, d: SAMPLES[style] });
  const curves = spec.curves.filter((curve) => !curve.quiet);
  return [
    ...curves.map((curve) => ({
      name: formatName(curve.name),
      sample: sample(curve.style, curve.colour),
      curve,
    })),
    ...spec.marks.map((marks) => ({
      name: marks.name,
      sample: sample(areLines(marks) ? "rule" : "shade", marks.colour),
    })),
  ];
}
