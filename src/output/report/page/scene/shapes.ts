// What each body looks like. Where the model gives no shape, it comes from what touches the body, from its
// inertia and, where those leave a choice, from its name.
import type { Body, Guide } from "../data";
import {
  type Vec,
  X,
  Y,
  ZERO,
  add,
  clamp,
  cross,
  distance,
  dot,
  hull,
  mean,
  middle,
  norm,
  quarterTurn,
  rangeAlong,
  rangeOf,
  sub,
  times,
  unit,
  width,
} from "../vector";
import { spatialShape } from "./solids";
import type { Survey } from "./survey";

/** Outlines are in the body's own axes, or in the fixed ones for a particle. */
export type Shape =
  | { kind: "ball" | "disc" | "ring" | "sphere"; radius: number }
  | { kind: "frame"; radius: number; joints: Vec[] }
  | { kind: "block" | "bar" | "plate"; outline: Vec[] }
  | { kind: "solid"; halves: Vec; axis?: number; hasAxle?: boolean };

const isRound = ({ likeness = "" }: Body): boolean => ["disc", "ball", "bead"].includes(likeness);

function rectangle(along: Vec, [back, front]: [number, number], halfHeight: number): Vec[] {
  const corner = (length: number, height: number): Vec =>
    add(times(along, length), quarterTurn(along), height);
  return [
    corner(back, -halfHeight),
    corner(front, -halfHeight),
    corner(front, halfHeight),
    corner(back, halfHeight),
  ];
}

/** How far a shape reaches from its centre in a direction of the fixed axes, taking it to be unturned. */
export function reach(shape: Shape, direction: Vec): number {
  if ("radius" in shape) return shape.radius;
  if (shape.kind === "bar") return 0;
  return "outline" in shape ? rangeAlong(shape.outline, direction)[1] : Math.min(...shape.halves);
}

export function outerRadius(shape: Shape): number {
  if (shape.kind === "frame") return Math.max(shape.radius, ...shape.joints.map(norm));
  if ("radius" in shape) return shape.radius;
  return "outline" in shape ? rangeOf(shape.outline.map(norm))[1] : norm(shape.halves);
}

/** Whether a point in a body's own axes is within its outline. A polygon is taken to hold none. */
export function holds(shape: Shape, local: Vec): boolean {
  const inside = (length: number, half: number): boolean => Math.abs(length) <= 1.001 * half;
  if (shape.kind === "solid") return local.every((length, k) => inside(length, shape.halves[k]));
  return "radius" in shape && inside(norm(local), shape.radius);
}

/** The middle of a particle's drawing. A wedge is drawn round its guide, wherever its position is. */
export function visualCentre(shape: Shape): Vec {
  return shape.kind === "block" ? mean(shape.outline) : ZERO;
}

// ---- Particles ----

/** Where a contact keeps two particles' centres apart, their radii fill the distance. */
function touchingRadius(survey: Survey, index: number): number | undefined {
  for (const { kind, gap, grips } of survey.scene.bonds) {
    if (kind !== "contact" || grips.length !== 2 || !grips.some((grip) => grip.body === index)) continue;
    const apart = survey.steadyLength(
      (now) => distance(now.point(grips[0].at), now.point(grips[1].at)) - now.value(gap),
    );
    if (apart && apart > 0.01 * survey.size) return apart / 2;
  }
  return undefined;
}

/** Heavier particles are larger, and none swallows a link. */
function particleRadius(survey: Survey, body: Body): number {
  const { scene, clip, size } = survey;
  const heaviest = rangeOf(scene.bodies.map((each) => clip.start.value(each.mass)))[1];
  const inARow = scene.springs.some((spring) => !spring.from && spring.grips.length > 1);
  const share = inARow
    ? 0.8 + 0.25 * Math.min(scene.bodies.length - 2, 4)
    : clamp(Math.cbrt(clip.start.value(body.mass) / heaviest || 1), 0.55, 1);
  const links = scene.links.map((link) => distance(clip.start.point(link.from), clip.start.point(link.to)));
  const shortest = rangeOf(links.filter((length) => length > 0.002 * size))[0];
  const crowding = Math.min(1, Math.sqrt(8 / scene.bodies.length));
  const isFree = scene.links.length + scene.guides.length + scene.springs.length + scene.bonds.length === 0;
  return share * Math.min((isFree ? 0.022 : 0.045) * size * crowding, 0.3 * shortest);
}

/** Half the width that leaves a particle's springs in view, and lets it pass the cord beside it. */
function roomOf(survey: Survey, index: number): number {
  const { springs, spans } = survey.scene;
  const { start } = survey.clip;
  const lengths = springs
    .filter(({ grips }) => grips.length === 2 && grips.some(({ body }) => body === index))
    .map(
      ({ grips }) =>
        0.3 * rangeOf(survey.over((now) => distance(now.point(grips[0].at), now.point(grips[1].at))))[0],
    );
  const inRow = springs.some(
    ({ from, grips }) =>
      !from && grips.length === 2 && grips.every(({ body }) => !survey.scene.bodies[body].axes),
  );
  const across = quarterTurn(survey.up);
  const gaps = spans
    .filter(({ from, to }) => survey.isUpright(unit(sub(start.point(to), start.point(from)))))
    .map(({ from }) => 0.48 * Math.abs(dot(sub(start.point(from), survey.centre(index)(start)), across)));
  const rooms = [...(inRow ? [] : lengths), ...gaps].filter((room) => room > 1e-3 * survey.size);
  return Math.max(Math.min(...rooms), 0.025 * survey.size);
}

function particleShape(survey: Survey, body: Body, index: number): Shape {
  const touching = touchingRadius(survey, index);
  const radius = touching ?? particleRadius(survey, body);
  const slide = survey.slideOf(index);
  const held =
    body.partners.length > 0 ||
    survey.scene.spans.some(({ bodies }) => bodies.includes(index)) ||
    [...survey.scene.springs, ...survey.scene.bonds.filter((bond) => bond.kind === "constraint")].some(
      ({ grips }) => grips.some((grip) => grip.body === index),
    );
  const slides = slide && (held || slide.guide.rough || !survey.isUpright(slide.along));

  const sprung = survey.scene.springs.some((spring) => !spring.from);
  const half = touching ?? Math.min((sprung ? 3.6 : 1.7) * radius, roomOf(survey, index));
  if (survey.scene.spatial || !(body.likeness === "block" || (slides && !isRound(body))))
    return { kind: "ball", radius: body.likeness === "disc" ? half : Math.min(radius, half) };
  const along = slide && !survey.isUpright(slide.along) ? slide.along : quarterTurn(survey.up);
  return { kind: "block", outline: rectangle(along, [-half, half], 0.72 * half) };
}

/** The wedge or plank under a particle that slides on another. */
function carrierShape(survey: Survey, guide: Guide, along: Vec, [carrier, rider]: Shape[]): Shape {
  const parent = survey.scene.bodies[survey.scene.bodies[guide.body].parent ?? 0];
  const { up } = survey;
  const side = survey.restingSide(along);
  const path = survey.over((now) => sub(now.point(guide.point), now.point(parent.position)));
  const margin = (Math.abs(dot(along, up)) < 0.05 ? 3.2 : 1.8) * outerRadius(rider);
  const [low, high] = rangeAlong(path, along);
  const level = dot(path[0], side) - reach(rider, times(side, -1));
  const depth = reach(carrier, times(up, -1));
  const lengths = [low - margin, high + margin];
  // A slope runs on to the floor if that is near.
  const toFloor = (-depth - level * dot(side, up)) / dot(along, up);
  if (Math.abs(toFloor - middle([low, high])) < 3 * Math.max(high - low + 2 * margin, survey.size))
    lengths.push(toFloor);
  const ends = rangeOf(lengths).map((length) => add(times(along, length), side, level));
  const heights = rangeAlong(ends, up);
  const floor = width(heights) > depth ? Math.min(-depth, heights[0]) : Math.min(-depth, heights[0] - depth);
  const feet = ends.map((end) => add(end, up, floor - dot(end, up)));
  return { kind: "block", outline: hull([...ends, ...feet]) };
}

// ---- Rigid bodies ----

/** A drum is as large as the circle that its cords leave, unless its inertia says that they are on an axle. */
function drumShape(survey: Survey, body: Body, index: number): Shape | undefined {
  const radii = survey.scene.spans.flatMap(({ from, to, bodies }) =>
    bodies.flatMap(
      (each, k) => (each === index && survey.windingRadius(index, k ? to : from, k ? from : to)) || [],
    ),
  );
  const radius = Math.max(...radii);
  const gyration = survey.gyration(body);
  if (radii.length === 0 || body.likeness === "bar") return undefined;
  return { kind: "disc", radius: gyration > 1.001 * radius ? Math.SQRT2 * gyration : radius };
}

function rollingShape(survey: Survey, body: Body): Shape | undefined {
  const touches = [
    ...(body.rollsAt ? [body.rollsAt] : []),
    ...body.forces.filter((force) => force.kind === "friction").map((force) => force.at),
  ];
  for (const ref of touches) {
    const local = survey.local(body, ref);
    const radius = survey.steadyLength((now) => norm(local(now)));
    const turnsInBody = ref === body.rollsAt || !survey.steady(local) || isRound(body);
    if (radius && turnsInBody) return { kind: "disc", radius };
  }
  if (!body.rollsAt) return undefined;
  const path = survey.over(survey.local(body, body.rollsAt));
  const along = width(rangeAlong(path, X)) >= width(rangeAlong(path, Y)) ? X : Y;
  const half = Math.max(Math.sqrt(3) * survey.gyration(body), ...rangeAlong(path, along).map(Math.abs));
  const thickness = Math.max(Math.abs(dot(path[0], quarterTurn(along))), 0.012 * survey.size);
  return { kind: "bar", outline: rectangle(along, [-half, half], thickness) };
}

function planeShape(survey: Survey, body: Body): Shape {
  const gyration = survey.gyration(body) || 0.15 * survey.size;
  const disc: Shape = { kind: "disc", radius: Math.SQRT2 * gyration };
  const half = Math.sqrt(3) * gyration; // of a uniform rod
  const points = body.points
    .map((ref) => survey.local(body, ref))
    .filter((local) => survey.steady(local))
    .map((local) => local(survey.clip.start))
    .filter((point) => norm(point) > 0.01 * gyration)
    .sort((a, b) => norm(b) - norm(a));
  const isBar = body.likeness === "bar";
  if (isRound(body)) return disc;

  const along = unit(points[0] ?? X);
  if (points.some((point) => norm(cross(point, along)) > 0.1 * norm(points[0]))) {
    const outline = hull([...points, ZERO]);
    const opposites = points.map((point) => times(point, -1));
    return { kind: "plate", outline: outline.includes(ZERO) ? hull([...points, ...opposites]) : outline };
  }
  if (body.likeness === "block")
    return { kind: "plate", outline: rectangle(X, [-1.5 * gyration, 1.5 * gyration], 0.87 * gyration) };
  if (!isBar && (points.length === 0 || norm(points[0]) > 1.7 * half)) return disc;
  const [back, front] = rangeAlong(points, along);
  const thickness = Math.min(0.012 * survey.size, 0.15 * half);
  const ends: [number, number] = [
    Math.min(back < 0 ? back : 0, back < -0.8 * half ? 0 : -half),
    Math.max(front, front > 0.8 * half ? 0 : half),
  ];
  return { kind: "bar", outline: rectangle(along, ends, thickness) };
}

function givenShape(survey: Survey, { kind, size, corners }: NonNullable<Body["shape"]>): Shape {
  const { start } = survey.clip;
  const sizes = start.point(size);
  const [first, second] = sizes;
  if (kind === "cylinder")
    return { kind: "solid", halves: [first, first, second / 2 || 0.02 * first], axis: 2 };
  if (kind === "ring") return { kind, radius: first };
  if (corners.length === 0) return { kind: survey.scene.spatial ? "sphere" : "disc", radius: first };
  if (survey.scene.spatial) return { kind: "solid", halves: times(sizes, 0.5) };
  if (kind === "rod")
    return {
      kind: "bar",
      outline: rectangle(X, [-first / 2, first / 2], 0.008 * Math.max(first, survey.size)),
    };
  return { kind: "plate", outline: corners.map((corner) => start.point(corner)) };
}

/** Blocks that slide along one line stand on one floor, so they all have the height of the lowest. */
function levelBlocks(survey: Survey, shapes: Shape[]): void {
  const blocks = shapes.flatMap((shape, index) => {
    const along = survey.slideOf(index)?.along;
    if (shape.kind !== "block" || !along || survey.isUpright(along)) return [];
    const side = survey.restingSide(along);
    const level = dot(survey.centre(index)(survey.clip.start), side);
    return [{ shape, side, level, half: reach(shape, side) }];
  });
  for (const { shape, side, level, half } of blocks) {
    const inLine = blocks.filter(
      (other) => distance(other.side, side) < 1e-3 && Math.abs(other.level - level) < 1e-3 * survey.size,
    );
    const least = Math.min(...inLine.map((other) => other.half));
    shape.outline = shape.outline.map((corner) => add(corner, side, (least / half - 1) * dot(corner, side)));
  }
}

export function shapesOf(survey: Survey): Shape[] {
  const { bodies, spatial } = survey.scene;
  const shapes = bodies.map((body, index) => {
    if (!body.axes) return particleShape(survey, body, index);
    if (body.shape) return givenShape(survey, body.shape);
    return spatial
      ? spatialShape(survey, body, index)
      : (rollingShape(survey, body) ?? drumShape(survey, body, index) ?? planeShape(survey, body));
  });
  levelBlocks(survey, shapes);
  bodies.forEach(({ parent }, index) => {
    const slide = survey.slideOf(index);
    if (parent === undefined || !slide || !ridesOnParticle(survey, index)) return;
    shapes[parent] = carrierShape(survey, slide.guide, slide.along, [shapes[parent], shapes[index]]);
  });
  return shapes;
}

/** Whether a body slides on top of a particle, whose shape is then its guide. */
export function ridesOnParticle(survey: Survey, index: number): boolean {
  const { bodies, spatial } = survey.scene;
  const { parent } = bodies[index];
  const slide = survey.slideOf(index);
  return (
    !spatial && parent !== undefined && !bodies[parent].axes && !!slide && !survey.isUpright(slide.along)
  );
}
