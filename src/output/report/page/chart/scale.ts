// An axis: from values to pixels, and the round numbers that label it. A page zooms without the library, so the
// rule of output/figure/scale.c stands here again. tests/output/figure/ticks.json holds both to the same labels.
import { powerOfTen, roundAbove, withMinus } from "../format";
import { type Range, clamp, indices, width } from "../vector";

/** With a margin as a share of its width; a range that is empty or all rounding is opened. */
export function padded([low, high]: Range, margin: number): Range {
  if (low > high) return [-1, 1];
  const size = Math.max(Math.abs(low), Math.abs(high));
  const extra = high - low > 1e-11 * size ? margin * (high - low) : size / 10 || 1;
  return [low - extra, high + extra];
}

export interface Tick {
  value: number;
  label: string;
}

/** The whole multiples of a step within a range. */
function multiples([low, high]: Range, step: number): number[] {
  const first = Math.ceil(low / step - 1e-9);
  return indices(Math.floor(high / step + 1e-9) - first + 1).map((i) => (first + i) * step);
}

/** All have the same decimals, and the power of ten of the largest. */
function evenTicks(range: Range, most: number): Tick[] {
  const step = roundAbove(width(range) / most);
  const magnitude = Math.floor(Math.log10(Math.max(...range.map(Math.abs))));
  const power = magnitude >= -3 && magnitude <= 5 ? 0 : magnitude;
  const decimals = clamp(power - Math.floor(Math.log10(1.1 * step)), 0, 20);
  const suffix = power === 0 ? "" : `×${powerOfTen(power)}`;
  return multiples(range, step).map((value) => ({
    value,
    label: value === 0 ? "0" : withMinus((value / 10 ** power).toFixed(decimals)) + suffix,
  }));
}

function decadeTicks(range: Range, most: number): Tick[] {
  const isPlain = range[0] > -4 && range[1] < 6;
  return multiples(range, Math.ceil(width(range) / most)).map((power) => ({
    value: 10 ** power,
    label: isPlain ? (10 ** power).toFixed(Math.max(-power, 0)) : powerOfTen(power),
  }));
}

/** The range of a logarithmic scale is in powers of ten. */
export class Scale {
  constructor(
    readonly range: Range,
    readonly pixels: Range,
    readonly log = false,
  ) {}

  place(value: number): number {
    const stretched = this.log ? Math.log10(Math.max(value, 1e-300)) : value;
    return this.pixels[0] + ((stretched - this.range[0]) / width(this.range)) * width(this.pixels);
  }

  valueAt(pixel: number): number {
    return this.range[0] + ((pixel - this.pixels[0]) / width(this.pixels)) * width(this.range);
  }

  /** At least `spacing` pixels apart, if that leaves two. */
  ticks(spacing: number): Tick[] {
    const rule = this.log ? decadeTicks : evenTicks;
    const ticks = rule(this.range, Math.max(Math.abs(width(this.pixels)) / spacing, 1));
    return ticks.length >= 2 ? ticks : rule(this.range, 5);
  }
}
