// Constraints and contacts. A surface is known by its normals through the clip: parallel for a plane,
// meeting in one point for a sphere, and otherwise traced by the body itself.
import type { Bond, Grip } from "../data";
import {
  type Vec,
  X,
  Y,
  add,
  cross,
  distance,
  dot,
  mean,
  mix,
  norm,
  quarterTurn,
  rangeAlong,
  ring,
  sub,
  times,
  unit,
} from "../vector";
import { drawSurface, hingeProp, pinProp, rodProp } from "./guides";
import { type Plan, type Prop, propThrough } from "./prop";
import { reach } from "./shapes";
import type { Moving } from "./survey";
import { drawSheet } from "./surfaces";
import { ground } from "./symbols";

interface Touch {
  point: Vec;
  normal: Vec;
}

/** The surface's nearest point, to first order in the gap. */
function touchOf(plan: Plan, bond: Bond, grip: Grip): Moving<Touch> {
  const at = plan.survey.gripped(grip);
  return (now) => {
    const gradient = now.point(grip.direction);
    const normal = unit(gradient);
    return { point: add(at(now), normal, -now.value(bond.gap) / (norm(gradient) || 1)), normal };
  };
}

/** Least squares for point = centre + radius × normal. The radius is negative inside a bowl. */
function fitSphere(touches: Touch[]): { centre: Vec; radius: number } | undefined {
  const meanPoint = mean(touches.map((touch) => touch.point));
  const meanNormal = mean(touches.map((touch) => touch.normal));
  let covariance = 0;
  let variance = 0;
  for (const { point, normal } of touches) {
    covariance += dot(sub(point, meanPoint), sub(normal, meanNormal));
    variance += norm(sub(normal, meanNormal)) ** 2;
  }
  const radius = covariance / variance;
  const centre = add(meanPoint, meanNormal, -radius);
  const fits = touches.every(
    ({ point, normal }) => distance(point, add(centre, normal, radius)) < 0.05 * Math.abs(radius),
  );
  return fits ? { centre, radius } : undefined;
}

/** A particle has no size, so a surface that stops its centre is drawn back by the size that it is given. */
function standOff(plan: Plan, grip: Grip, normal: Vec): number {
  const { survey } = plan;
  const atCentre = survey.over((now) => distance(survey.gripped(grip)(now), survey.centre(grip.body)(now)));
  return atCentre.every((gap) => gap < 1e-3 * survey.size)
    ? reach(plan.shapes[grip.body], times(normal, -1))
    : 0;
}

/** How far along a line in the plane the other contacts' lines cross it: where a wall meets the floor. */
function cornersOf(plan: Plan, own: Bond, along: Vec, normal: Vec, level: number): number[] {
  const { survey } = plan;
  return survey.scene.bonds.flatMap((bond) => {
    const other =
      bond !== own &&
      bond.kind === "contact" &&
      bond.grips.length === 1 &&
      survey.steadyDirection(bond.grips[0].direction);
    if (!other || Math.abs(dot(other, along)) < 0.2) return [];
    const { point } = touchOf(plan, bond, bond.grips[0])(survey.clip.start);
    return [
      (dot(point, other) - standOff(plan, bond.grips[0], other) - level * dot(normal, other)) /
        dot(along, other),
    ];
  });
}

function planeProp(plan: Plan, bond: Bond, grip: Grip, normal: Vec): Prop {
  const { survey } = plan;
  const touch = touchOf(plan, bond, grip);
  const isContact = bond.kind === "contact";
  const depth = isContact ? standOff(plan, grip, normal) : 0;
  const path = survey.throughout((now) => touch(now).point);
  const across = survey.scene.spatial
    ? unit(cross(normal, Math.abs(normal[1]) < 0.9 ? Y : X))
    : quarterTurn(normal);
  const [first, second] = [across, cross(normal, across)].map((axis) => {
    const [low, high] = rangeAlong(path, axis);
    const margin =
      depth +
      Math.max(0.12 * survey.size, ((survey.scene.spatial ? 1.2 : 0.6) * survey.size - (high - low)) / 2);
    const corners =
      isContact && !survey.scene.spatial
        ? cornersOf(plan, bond, axis, normal, dot(path[0], normal) - depth)
        : [];
    const near = (distances: number[]): number =>
      Math.min(...distances.filter((gap) => gap > -1e-3 * survey.size && gap < 1.5 * survey.size));
    const [before, beyond] = [near(corners.map((at) => low - at)), near(corners.map((at) => at - high))];
    return [
      times(axis, low - (before < Infinity ? before : margin)),
      times(axis, high + (beyond < Infinity ? beyond : margin)),
    ];
  });
  const corners = survey.scene.spatial
    ? [add(first[0], second[0]), add(first[1], second[0]), add(first[1], second[1]), add(first[0], second[1])]
    : first;
  return propThrough(
    (now) => corners.map((corner) => add(corner, normal, dot(touch(now).point, normal) - depth)),
    (pen, places) => {
      if (survey.scene.spatial) drawSheet(pen, places, 0.25 * survey.size);
      else if (isContact) drawSurface(pen, places, normal);
      else pen.line(places, "rail");
      if (isContact)
        pen.label(bond.name, mix(places[0], places[1], 0.12), {
          style: "label muted",
          clearance: 9,
          angle: screenAngle(pen.camera.direction(normal)) + Math.PI,
        });
    },
  );
}

const screenAngle = (v: Vec): number => Math.atan2(v[1], v[0]);

function curvedProps(plan: Plan, bond: Bond, grip: Grip): Prop[] {
  const { survey } = plan;
  const touches = survey.over(touchOf(plan, bond, grip));
  const gaps = survey.over((now) => now.value(bond.gap));
  const close = touches.filter((_, i) => gaps[i] < 0.02 * survey.size);
  const sphere = fitSphere(touches) ?? (close.length > 2 ? fitSphere(close) : undefined);
  if (sphere && bond.kind === "constraint" && survey.scene.bodies[grip.body].likeness !== "bead") {
    const [centre, end] = [() => sphere.centre, survey.gripped(grip)];
    return [hingeProp(plan, centre, end), rodProp(centre, end), pinProp(centre)];
  }
  const depth = bond.kind === "contact" ? standOff(plan, grip, touches[0].normal) : 0;
  if (!sphere) {
    const path = (close.length > 2 ? close : touches).map(({ point, normal }) => add(point, normal, -depth));
    return [
      propThrough(
        () => path,
        (pen, places) => pen.line(places, bond.kind === "contact" ? "surface" : "rail"),
      ),
    ];
  }
  const radius = Math.abs(sphere.radius - depth);
  const outline = ring(sphere.centre, times(X, radius), times(Y, radius));
  return [
    propThrough(
      () => outline,
      (pen, places) => {
        if (survey.scene.spatial) pen.circle(pen.at(sphere.centre), radius * pen.camera.scale, "faint sheet");
        else if (bond.kind === "constraint") pen.line(places, "rail");
        else ground(pen, places, -Math.sign(sphere.radius));
      },
    ),
  ];
}

function propsOf(plan: Plan, bond: Bond): Prop[] {
  const { survey } = plan;
  const { grips } = bond;
  if (grips.length === 1) {
    const normal = survey.steadyDirection(grips[0].direction);
    if (bond.kind === "constraint" && survey.scene.guides.some((guide) => guide.body === grips[0].body))
      return [];
    if (
      bond.kind === "constraint" &&
      !normal &&
      survey.scene.links.some((link) => link.body === grips[0].body)
    )
      return [];
    return normal ? [planeProp(plan, bond, grips[0], normal)] : curvedProps(plan, bond, grips[0]);
  }
  if (bond.kind === "contact" || grips.length !== 2) return [];
  const [a, b] = grips.map((grip) => survey.gripped(grip));
  if (survey.over((now) => distance(a(now), b(now))).every((gap) => gap < 1e-4 * survey.size))
    return [pinProp(a)];
  const slide = grips.every(
    ({ body, direction }) => survey.slideOf(body) && survey.steadyDirection(direction),
  );
  return !slide && survey.steadyLength((now) => distance(a(now), b(now))) !== undefined
    ? [rodProp(a, b)]
    : [];
}

/** Those on one body go under the bodies, and those that join two go over them. */
export function bondProps(plan: Plan, nBodies: 1 | 2): Prop[] {
  return plan.survey.scene.bonds
    .filter(({ grips }) => grips.length === nBodies)
    .flatMap((bond) => propsOf(plan, bond));
}
