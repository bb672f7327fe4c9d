// Reading the numbers of a run, or of one period of a mode.
import type { PackedClip, PackedSeries, PointRef, Ref } from "./data";
import { type Range, type Vec, clamp, indices } from "./vector";

export interface Trace {
  x: ArrayLike<number>;
  y: ArrayLike<number>;
}

export function fromBase64(base64: string): Uint8Array {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

export const unpackDoubles = (base64: string): Float64Array => new Float64Array(fromBase64(base64).buffer);

function unpack({ base, scale, wide }: PackedSeries, base64: string): Float64Array {
  if (wide) return unpackDoubles(base64);
  const values = new Float64Array(new Float32Array(fromBase64(base64).buffer));
  for (let i = 0; i < values.length; i++) values[i] = base + scale * values[i];
  return values;
}

/** The last index whose value is at most x, or 0. */
export function search(rising: ArrayLike<number>, x: number): number {
  let low = 0;
  let high = rising.length;
  while (high - low > 1) {
    const probe = (low + high) >> 1;
    if (rising[probe] <= x) low = probe;
    else high = probe;
  }
  return low;
}

/** A clip at one time: at a frame, or `share` of the way to the next. */
export class Instant {
  constructor(
    readonly clip: Clip,
    readonly frame: number,
    private readonly share = 0,
  ) {}

  private between(values: Float64Array): number {
    const here = values[this.frame];
    return this.share > 0 ? here + this.share * (values[this.frame + 1] - here) : here;
  }

  get t(): number {
    return this.between(this.clip.times);
  }

  value(ref: Ref): number {
    return this.between(this.clip.values(ref));
  }

  point([x, y, z]: PointRef): Vec {
    return [this.value(x), this.value(y), this.value(z)];
  }
}

export class Clip {
  readonly times: Float64Array;
  readonly resolved: boolean;
  readonly span: Range;
  /** Frames from all through the clip, for measuring it. */
  readonly samples: Instant[];
  private readonly unpacked = new Map<Ref, Float64Array>();

  constructor(private readonly packed: PackedClip) {
    this.times = unpackDoubles(packed.times);
    this.resolved = packed.resolved;
    const last = this.times.length - 1;
    this.span = [this.times[0], this.times[last]];
    this.samples = this.samplesTo(last);
  }

  /** A prime number of them, so that they do not keep step with a periodic motion. */
  samplesTo(last: number): Instant[] {
    const count = Math.min(last, 211);
    return indices(count + 1).map((i) => new Instant(this, Math.round((last * i) / Math.max(count, 1))));
  }

  get start(): Instant {
    return this.samples[0];
  }

  values(ref: Ref): Float64Array {
    let values = this.unpacked.get(ref);
    if (!values) {
      const series = this.packed.series[ref];
      values =
        typeof series === "number"
          ? new Float64Array(this.times.length).fill(series)
          : unpack(series, series.values);
      this.unpacked.set(ref, values);
    }
    return values;
  }

  /** A series against time, with its peaks between the frames. */
  trace(ref: Ref): Trace {
    const series = this.packed.series[ref];
    const values = this.values(ref);
    if (typeof series === "number" || !series.peaks || !series.peakTimes) return { x: this.times, y: values };
    const peaks = unpack(series, series.peaks);
    const peakTimes = unpackDoubles(series.peakTimes);
    const x: number[] = [];
    const y: number[] = [];
    let peak = 0;
    this.times.forEach((t, frame) => {
      for (; peak < peaks.length && peakTimes[peak] < t; peak++) {
        x.push(peakTimes[peak]);
        y.push(peaks[peak]);
      }
      x.push(t);
      y.push(values[frame]);
    });
    return { x, y };
  }

  /** The frame nearest to a time; of the two at a switch, the later. */
  nearest(t: number): Instant {
    const before = search(this.times, t);
    const after = Math.min(before + 1, this.times.length - 1);
    const frame = t - this.times[before] < this.times[after] - t ? before : after;
    return new Instant(this, search(this.times, this.times[frame] * (1 + 1e-10)));
  }

  /** Between frames, where they are close enough for that. */
  at(t: number): Instant {
    const frame = search(this.times, t);
    if (!this.resolved || frame + 1 >= this.times.length) return new Instant(this, frame);
    const share = (t - this.times[frame]) / (this.times[frame + 1] - this.times[frame]);
    return new Instant(this, frame, clamp(share, 0, 1));
  }

  /** The periods in which a flag is set. */
  periods(ref: Ref): Range[] {
    const { x, y } = this.trace(ref);
    const periods: Range[] = [];
    for (let i = 0; i < x.length; i++) {
      if (y[i] < 0.5) continue;
      if (i === 0 || y[i - 1] < 0.5) periods.push([x[i], x[i]]);
      periods[periods.length - 1][1] = x[i];
    }
    return periods;
  }
}
