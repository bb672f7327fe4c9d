// Which charts a run gets.
import { type Axis, type ChartSpec, type Curve, type Marks, palette } from "./chart/spec";
import type { Clip } from "./clip";
import type { Drag, Friction, Quantity, Ref, Report } from "./data";
import { frictionsThatAct, groupedMarks, stuckPeriods, timeMarks } from "./events";
import { formatName, formatNumber, withUnit } from "./format";
import { indices, rangeOf, width } from "./vector";

const MOST_ALONE = 4; // more quantities than this share a chart for each unit
const MOST_CURVES = 8;
const MOST_PORTRAITS = 4;

export const siUnit = (report: Report, unit: string): string => (report.hasUnits ? unit : "");

export function portrait(clip: Clip, title: string, x: Quantity, y: Axis, curves: Quantity[]): ChartSpec {
  const style = clip.resolved ? "line" : "dots";
  return {
    title,
    x,
    y,
    curves: curves.map(({ name, series }, i) => ({
      name,
      x: clip.values(x.series),
      y: clip.values(series),
      colour: palette(i),
      style,
      quiet: curves.length === 1,
    })),
    marks: [],
    frames: clip,
    cursor: (now) => [[now.value(x.series), now.value(curves[0].series)]],
  };
}

class Plots {
  private readonly time: Axis;
  private readonly marks: Marks[];

  constructor(
    private readonly report: Report,
    private readonly clip: Clip,
  ) {
    this.time = { name: "t", unit: siUnit(report, "s") };
    this.marks = timeMarks(report, clip);
  }

  private curve(name: string, series: Ref, colour: string, style: Curve["style"] = "line"): Curve {
    return { name, ...this.clip.trace(series), colour, style, read: (now) => now.value(series) };
  }

  private againstTime(title: string, y: Axis, quantities: Quantity[]): ChartSpec {
    const shown = quantities.slice(0, MOST_CURVES);
    return {
      title,
      x: this.time,
      y,
      curves: shown.map(({ name, series }, i) => this.curve(name, series, palette(i))),
      marks: this.marks,
      note:
        shown.length < quantities.length ? `The first ${shown.length} of ${quantities.length}.` : undefined,
    };
  }

  histories(kind: string, plural: string, quantities: Quantity[]): ChartSpec[] {
    if (quantities.length <= MOST_ALONE)
      return quantities.map((each) => this.againstTime(`${kind} ${formatName(each.name)}`, each, [each]));
    return [...new Set(quantities.map((each) => each.unit))].map((unit) => {
      const group = quantities.filter((each) => each.unit === unit);
      return this.againstTime(
        plural,
        group.length > 1 ? { name: plural.toLowerCase(), unit } : group[0],
        group,
      );
    });
  }

  asked(): ChartSpec[] {
    return this.report.plots.map(({ name, x, y }) => {
      const title = formatName(`${name} against ${x.name}`);
      const axis = { name, unit: y[0].unit };
      const inSeconds = x.name === "t" && ["", "s"].includes(x.unit);
      return inSeconds ? this.againstTime(title, axis, y) : portrait(this.clip, title, x, axis, y);
    });
  }

  orientations(): ChartSpec[] {
    const components = this.report.coordinates.filter((each) => each.ofQuaternion);
    if (components.length === 0) return [];
    const spec = this.againstTime("Orientation", { name: "quaternion", unit: "" }, components);
    return [{ ...spec, note: `The axis of the turn, times the sine of half its angle. ${spec.note ?? ""}` }];
  }

  /** Of the coordinates that move. An angular velocity is not the rate of a quaternion's component. */
  portraits(): ChartSpec[] {
    const { coordinates, velocities } = this.report;
    const pairs = coordinates
      .map((x, i) => ({ x, y: velocities[i] }))
      .filter(({ x }) => !x.ofQuaternion && width(rangeOf(this.clip.values(x.series))) > 0);
    return pairs
      .slice(0, pairs.length > MOST_PORTRAITS ? 2 : undefined)
      .map(({ x, y }) => portrait(this.clip, `Phase portrait of ${x.name}`, x, y, [y]));
  }

  /** The ledger's layers, from the bottom. Stored energy counts from its least, so that all can be stacked. */
  private accounts(): { name: string; amounts: Float64Array }[] {
    const { energy } = this.report;
    const [kinetic, potential, total] = [energy.kinetic, energy.potential, energy.total].map((ref) =>
      this.clip.values(ref),
    );
    const overLeast = (values: Float64Array): Float64Array => {
      const [least] = rangeOf(values);
      return values.map((value) => value - least);
    };
    const splits = total.every(
      (sum, i) =>
        kinetic[i] >= 0 &&
        Math.abs(kinetic[i] + potential[i] - sum) <= 1e-5 * (kinetic[i] + Math.abs(potential[i])),
    );
    const stored = splits
      ? [
          { name: "potential", amounts: overLeast(potential) },
          { name: "kinetic", amounts: kinetic },
        ]
      : [{ name: "stored", amounts: overLeast(total) }];
    const heats = energy.heats.map(({ name, series }) => ({
      name: `heat in ${name}`,
      amounts: this.clip.values(series),
    }));
    const rest = this.clip
      .values(energy.dissipated)
      .map((all, i) => heats.reduce((left, heat) => left - heat.amounts[i], all));
    const impacts = this.report.events.some((events) => events.kind === "impact" || events.kind === "close");
    return [
      ...stored,
      ...heats,
      { name: impacts && heats.length < 6 ? "lost in impacts" : "other losses", amounts: rest },
    ];
  }

  ledger(): ChartSpec {
    const { energy } = this.report;
    const sizeOf = (values: Float64Array): number => Math.max(...rangeOf(values).map(Math.abs));
    const accounts = this.accounts();
    const largest = Math.max(...accounts.map(({ amounts }) => sizeOf(amounts)));
    const curves: Curve[] = [];
    let floor = new Float64Array(this.clip.times.length);
    for (const [index, { name, amounts }] of accounts.entries()) {
      if (sizeOf(amounts) <= 1e-5 * largest) continue;
      const y = floor.map((below, i) => below + amounts[i]);
      const colour = index < 8 ? palette([0, 2, 1, 4, 3, 7, 5, 6][index]) : "muted";
      curves.push({
        name,
        x: this.clip.times,
        y,
        floor,
        colour,
        style: "area",
        read: (now) => amounts[now.frame],
      });
      floor = y;
    }
    const supplied = this.clip.values(energy.supplied);
    const budget = supplied.map((work) => floor[0] - supplied[0] + work);
    const name = sizeOf(supplied) > 1e-5 * largest ? "at the start + supplied" : "at the start";
    curves.push({
      name,
      x: this.clip.times,
      y: budget,
      colour: "ink",
      style: "dashed",
      read: (now) => budget[now.frame],
    });

    const unit = siUnit(this.report, "J");
    const error = withUnit(formatNumber(sizeOf(this.clip.values(energy.error)), 2), unit);
    const hasStore = curves.some((curve) => ["potential", "stored"].includes(curve.name));
    const note = `${hasStore ? "Potential energy counts from its lowest value in the run. " : ""}The ledger closes to within ${error}.`;
    return {
      title: "Where the energy went",
      x: this.time,
      y: { name: "energy", unit, include: [0] },
      curves,
      marks: [],
      note,
    };
  }

  friction(friction: Friction): ChartSpec {
    const limit = (name: string, series: Ref, colour: string): Curve[] => {
      const upper = this.curve(name, series, colour, "dashed");
      const lower = { ...upper, y: Array.from(upper.y, (value) => -value), quiet: true };
      return friction.signed ? [upper, lower] : [upper];
    };
    const limits =
      friction.staticLimit === friction.kineticLimit
        ? limit("limit", friction.staticLimit, "ink")
        : [
            ...limit("static limit", friction.staticLimit, "ink"),
            ...limit("kinetic limit", friction.kineticLimit, "c0"),
          ];
    const ranges = stuckPeriods(this.report, this.clip, friction);
    const stuck: Marks[] = ranges.length > 0 ? [{ name: "stuck", colour: "muted", axis: "x", ranges }] : [];
    return {
      title: `Friction: ${friction.name}`,
      x: this.time,
      y: { name: friction.signed ? "friction" : "size of friction", unit: friction.unit, include: [0] },
      curves: [...limits, this.curve("friction", friction.force, "c1")],
      marks: [...stuck, ...groupedMarks(this.report, this.clip)],
    };
  }

  reynolds(drag: Drag): ChartSpec {
    const [lowest, highest] = [drag.lowest, drag.highest].map((ref) =>
      ref === undefined ? undefined : this.clip.start.value(ref),
    );
    const include = [lowest, highest].filter((bound) => bound !== undefined);
    const bounds = [
      lowest && `Re ≥ ${formatNumber(lowest)}`,
      highest && `Re ≤ ${formatNumber(highest)}`,
    ].filter(Boolean);
    const range: Marks = {
      name: `the law holds: ${bounds.join(", ")}`,
      colour: "c2",
      axis: "y",
      ranges: [[lowest ?? 0, highest ?? 1e300]],
    };
    return {
      title: `Reynolds number: ${drag.name}`,
      x: this.time,
      y: { name: "Re (dimensionless)", unit: "", log: true, include },
      curves: [this.curve("Re", drag.reynolds, "c0")],
      marks: include.length > 0 ? [range] : [],
    };
  }
}

export function plotSpecs(report: Report, clip: Clip): ChartSpec[] {
  const plots = new Plots(report, clip);
  const specs = [
    ...plots.asked(),
    ...plots.histories(
      "Coordinate",
      "Coordinates",
      report.coordinates.filter((each) => !each.ofQuaternion),
    ),
    ...plots.orientations(),
    ...(report.coordinates.length === 0 ? [] : [plots.ledger()]),
    ...frictionsThatAct(report, clip).map((friction) => plots.friction(friction)),
    ...report.drags.map((drag) => plots.reynolds(drag)),
    ...plots.histories("Output", "Outputs", report.outputs),
    ...plots.histories("Velocity", "Velocities", report.velocities),
    ...plots.portraits(),
  ];
  return specs.map((spec) => ({ ...spec, frames: clip }));
}

/** Every coordinate side by side, as the beads of a string would be. */
export function profile(report: Report, clip: Clip, title: string): ChartSpec {
  const { coordinates } = report;
  const units = [...new Set(coordinates.map((each) => each.unit))];
  const include = rangeOf(coordinates.flatMap((each) => rangeOf(clip.values(each.series))));
  return {
    title,
    x: {
      name: "coordinate",
      unit: "",
      categories: coordinates.map((each) => each.name),
      include: [-0.3, coordinates.length - 0.7],
    },
    y: { name: "value", unit: units.filter(Boolean).join(", "), include },
    curves: [],
    marks: [],
    cursor: (now) => indices(coordinates.length).map((i) => [i, now.value(coordinates[i].series)]),
  };
}
