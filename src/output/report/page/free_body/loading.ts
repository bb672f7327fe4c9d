// What acts on one body, and what each force is called.
import type { Clip, Instant } from "../clip";
import type { Body, Cause, Couple, Force } from "../data";
import { norm, rangeOf } from "../vector";

/** For each kind of force: what it is called without a name of its own, and its class in the style sheet. */
const KINDS: Record<Cause["kind"], [string, string]> = {
  weight: ["weight", "weight"],
  inertia: ["inertia", "inertia"],
  "added mass": ["added mass", "inertia"],
  spring: ["spring", "elastic"],
  damper: ["damper", "viscous"],
  drag: ["drag", "viscous"],
  buoyancy: ["buoyancy", "viscous"],
  force: ["applied force", "applied"],
  torque: ["torque", "applied"],
  thrust: ["thrust", "applied"],
  drive: ["drive", "applied"],
  energy: ["", "elastic"],
  constraint: ["constraint", "joint"],
  normal: ["normal", "holding"],
  friction: ["friction", "rubbing"],
  rolling: ["rolling grip", "rubbing"],
  cord: ["tension", "tension"],
  link: ["cord or link", "tension"],
  rod: ["rod", "holding"],
  pivot: ["pivot", "holding"],
  support: ["support", "holding"],
  coupling: ["coupling", "joint"],
  joints: ["all joints", "joint"],
  carried: ["", "joint"],
};

/** A share of the largest force beside it, below which a force is rounding. Forces are kept to 7 digits. */
export const ROUNDING = 1e-6;

export const styleOf = (cause: Cause): string => KINDS[cause.kind][1];

/** A force is called by its kind, and by the body that it comes from and its name where that leaves a doubt. */
export function titleOf(cause: Cause, all: Cause[], now: Instant): string {
  const { kind, name, from } = cause;
  const byName = name && ["force", "torque", "constraint", "energy"].includes(kind);
  const state = cause.stuck === undefined ? "" : now.value(cause.stuck) > 0.5 ? "static " : "kinetic ";
  const alike = all.filter((other) => other !== cause && other.kind === kind);
  const isMutual = ["normal", "friction", "rolling", "link", "carried"].includes(kind);
  const bySource = from && (isMutual || (alike.length > 0 && (kind === "cord" || !name)));
  const needsName =
    name && !byName && alike.some((other) => (isMutual || bySource ? other.from === from : true));
  const words = [
    byName ? name : state + KINDS[kind][0],
    needsName && `(${name})`,
    bySource && `from ${from}`,
    cause.undetermined && "?",
  ];
  return words.filter(Boolean).join(" ");
}

/** A body's forces and couples, less those that are only rounding all through the run. */
export class Loading {
  readonly forces: Force[];
  readonly couples: Couple[];
  /** A size that the largest force often has. */
  readonly usual: number;

  /** `length` is the size of the mechanism. */
  constructor(
    readonly body: Body,
    clip: Clip,
    private readonly length: number,
  ) {
    const largest = clip.samples.map((now) => this.largestAt(now));
    const overall = rangeOf(largest)[1];
    this.usual = [...largest].sort((a, b) => a - b)[Math.floor(0.95 * largest.length)];
    // A force that is felt only briefly may fall between the samples.
    const matters = (refs: number[], lever: number): boolean =>
      refs.some(
        (ref) =>
          clip.values(ref).some((value) => Math.abs(value) > ROUNDING * lever * overall) ||
          clip.samples.some((now, i) => Math.abs(now.value(ref)) > ROUNDING * lever * largest[i]),
      );
    this.forces = body.forces.filter(({ vector }) => matters(vector, 1));
    this.couples = body.couples.filter(({ moment }) => matters([moment], length));
  }

  /** Of the forces, and of the couples over the mechanism's size. */
  largestAt(now: Instant): number {
    const { forces, couples } = this.body;
    return Math.max(
      0,
      ...forces.map(({ vector }) => norm(now.point(vector))),
      ...couples.map(({ moment }) => Math.abs(now.value(moment)) / this.length),
    );
  }

  forcesAt(now: Instant): Force[] {
    const rounding = ROUNDING * this.largestAt(now);
    return this.forces.filter(({ vector }) => norm(now.point(vector)) > rounding);
  }

  couplesAt(now: Instant): Couple[] {
    const rounding = ROUNDING * this.largestAt(now) * this.length;
    return this.couples.filter(({ moment }) => Math.abs(now.value(moment)) > rounding);
  }
}
