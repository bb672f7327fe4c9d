// What holds the bodies to their paths: links, hinges, slopes, rails and hoops.
import type { Instant } from "../clip";
import type { Guide, Link } from "../data";
import {
  type Vec,
  add,
  cross,
  distance,
  dot,
  flat,
  hull,
  mean,
  norm,
  quarterTurn,
  rangeOf,
  ring,
  sub,
  times,
  unit,
} from "../vector";
import { beltTravel, drawBelt } from "./belts";
import type { Pen } from "./pen";
import { type Plan, type Prop, propThrough } from "./prop";
import { holds, outerRadius, reach, ridesOnParticle } from "./shapes";
import type { Moving } from "./survey";
import { bracket, ground, pin } from "./symbols";

/** A hinge to the ground, held from above unless what it carries stands on it. */
export function hingeProp(plan: Plan, centre: Moving<Vec>, end: Moving<Vec>): Prop {
  const { survey } = plan;
  const lean = mean(survey.over((now) => unit(sub(end(now), centre(now)))));
  const away = times(survey.up, dot(lean, survey.up) < -0.2 ? 1 : -1);
  return propThrough(
    (now) => [centre(now)],
    (pen, [place]) => bracket(pen, add(place, [0, 0, -20]), unit(flat(pen.camera.direction(away)))),
  );
}

export function rodProp(from: Moving<Vec>, to: Moving<Vec>): Prop {
  return propThrough(
    (now) => [from(now), to(now)],
    (pen, ends) => pen.line(ends, "rod"),
  );
}

export function pinProp(at: Moving<Vec>): Prop {
  return propThrough(
    (now) => [at(now)],
    (pen, [place]) => pin(pen, place),
  );
}

/** A surface through points of the scene, hatched on the side away from `facing`. */
export function drawSurface(pen: Pen, places: Vec[], facing: Vec): void {
  const across = quarterTurn(sub(places[1], places[0]));
  ground(pen, places, dot(across, pen.camera.direction(facing)) > 0 ? -1 : 1);
}

/** The ends of a line, beyond the whole travel of its body. */
function lineEnds(plan: Plan, guide: Guide, margin: number): Moving<Vec[]> {
  const { survey } = plan;
  const base = survey.placed(guide.base, guide.body);
  const point = survey.placed(guide.point, guide.body);
  const along: Moving<Vec> = (now) => unit(now.point(guide.tangent));
  const lengthTo = (to: Moving<Vec>): number[] =>
    survey.throughout((now) => dot(sub(to(now), base(now)), along(now)));
  const [low, high] = rangeOf(lengthTo(point));
  const turns = !survey.steadyDirection(guide.tangent);
  // A body that hardly moves still has a guide that can be seen.
  if (!turns) margin = Math.max(margin, (0.7 * survey.size - (high - low)) / 2);
  const lengths = rangeOf([
    low - margin,
    high + margin,
    ...(turns ? [0] : (plan.anchors[guide.body] ?? []).flatMap(lengthTo)),
  ]);
  if (turns && low > 0) lengths[0] = 0;
  return (now) => {
    const foot = add(point(now), along(now), -dot(sub(point(now), base(now)), along(now)));
    return lengths.map((length) => add(foot, along(now), length));
  };
}

/** A table ends short of the pulley, so that the weight hangs clear, and holds the pulley on a strut. */
function tableProp(plan: Plan, guide: Guide, surface: Vec[], side: Vec): Prop | undefined {
  const { survey } = plan;
  const edge = plan.edges.get(guide.body);
  if (!edge) return undefined;
  const [near, far] = [...surface].sort((a, b) => distance(a, edge.hub) - distance(b, edge.hub));
  const start = survey.centre(guide.body)(survey.clip.start);
  const along = times(unit(sub(near, far)), Math.sign(dot(sub(edge.hub, start), sub(near, far))));
  const level = quarterTurn(survey.up);
  const hangs = survey.isUpright(survey.slideOf(edge.weight)?.along ?? survey.up);
  const clearance = outerRadius(plan.shapes[edge.weight]) / Math.abs(dot(along, level));
  const toWeight = dot(sub(survey.centre(edge.weight)(survey.clip.start), near), level) / dot(along, level);
  const toHub = dot(sub(edge.hub, near), along);
  const corner = add(near, along, hangs ? Math.min(toWeight - clearance, toHub - edge.radius) : toHub);
  const back = dot(sub(corner, far), along) > dot(sub(corner, near), along) ? far : near;
  const drop = Math.max(0.4 * survey.size, dot(sub(corner, back), survey.up));
  const outline = [back, corner, ...(hangs ? [add(corner, survey.up, -drop)] : [])];
  return propThrough(
    () => outline,
    (pen, places) => {
      drawSurface(pen, places, side);
      pen.line([places[1], pen.at(edge.hub)], "rod");
    },
  );
}

/** Whether anything of the mechanism passes below a surface, which then cannot be solid ground. */
function isCrossed({ survey }: Plan, [first, last]: Vec[], side: Vec): boolean {
  const along = sub(last, first);
  const reach = 0.3 * survey.size * norm(along);
  return survey.over(survey.pointsAt).some((points) =>
    points.some((point) => {
      const offset = sub(point, first);
      return (
        dot(offset, side) < -0.02 * survey.size &&
        dot(offset, along) > -reach &&
        dot(offset, along) < dot(along, along) + reach
      );
    }),
  );
}

function slopeProps(plan: Plan, guide: Guide, along: Vec): Prop[] {
  const { survey } = plan;
  const { start } = survey.clip;
  const shape = plan.shapes[guide.body];
  const body = survey.scene.bodies[guide.body];
  const side = survey.restingSide(along);
  const depth = body.rollsAt ? 0 : reach(shape, times(side, -1));
  const ends = lineEnds(plan, guide, outerRadius(shape) + 0.06 * survey.size);
  const surface: Moving<Vec[]> = (now) => ends(now).map((end) => add(end, side, -depth));
  const isNamed = survey.scene.surfaces.some(({ through, normal }) =>
    surface(start).every(
      (end) => Math.abs(dot(sub(end, start.point(through)), start.point(normal))) < 1e-3 * survey.size,
    ),
  );
  if (isNamed) return [];
  const table = tableProp(plan, guide, surface(start), side);
  if (table) return [table];
  const { beltSpeed } = guide;
  const isInLinkage = survey.scene.links.length + survey.scene.pins.length > 0;
  if (beltSpeed === undefined && isInLinkage && isCrossed(plan, surface(start), side))
    return [propThrough(body.rollsAt ? surface : ends, (pen, places) => pen.line(places, "rail"))];
  const travel = beltSpeed === undefined ? undefined : beltTravel(plan, (now) => now.value(beltSpeed));
  return [
    propThrough(surface, (pen, places, now) => {
      if (travel) drawBelt(pen, places, side, travel(now) * pen.camera.scale);
      else drawSurface(pen, places, side);
    }),
  ];
}

function lineProps(plan: Plan, guide: Guide): Prop[] {
  const { survey } = plan;
  const { scene } = survey;
  const body = guide.body >= 0 ? scene.bodies[guide.body] : undefined;
  const along = survey.steadyDirection(guide.tangent);
  const ends = lineEnds(plan, guide, (along ? 0.14 : 0.08) * survey.size);
  const rail = (style: string): Prop => propThrough(ends, (pen, places) => pen.line(places, style));
  if (!along) {
    const base = survey.placed(guide.base, guide.body);
    const sprung = scene.springs.some(({ grips }) => grips.some((grip) => grip.body === guide.body));
    const onBar = body?.parent !== undefined && plan.shapes[body.parent].kind === "bar";
    const hinge = guide.grounded ? [hingeProp(plan, base, survey.placed(guide.point, guide.body))] : [];
    return [...hinge, ...(onBar || (sprung && !guide.rough) ? [] : [rail("rail")]), pinProp(base)];
  }
  const isOnCord = scene.spans.some(({ bodies }) => bodies.includes(guide.body));
  if (!body || scene.spatial) return isOnCord && survey.isUpright(along) ? [] : [rail("rail")];
  if (ridesOnParticle(survey, guide.body)) return [];
  if (survey.isUpright(along) && body.rollsAt) {
    const point = survey.placed(guide.point, guide.body);
    const highest = (points: Vec[]): Vec => points[Number(dot(sub(points[1], points[0]), survey.up) > 0)];
    return [
      propThrough(
        (now) => [point(now), highest(ends(now))],
        (pen, places) => pen.line(places, "cord"),
      ),
    ];
  }
  if (survey.isUpright(along) && !guide.rough) {
    const hangs = [
      ...scene.spans.flatMap(({ bodies }) => bodies),
      ...scene.springs.flatMap(({ grips }) => grips.map((grip) => grip.body)),
    ];
    return plan.shapes[guide.body].kind === "block" || hangs.includes(guide.body) ? [] : [rail("faint path")];
  }
  return guide.grounded === false ? [rail("rail")] : slopeProps(plan, guide, along);
}

function hoopProp(plan: Plan, guide: Guide): Prop {
  const base = plan.survey.placed(guide.base, guide.body);
  const arms = (now: Instant): [Vec, Vec] => [
    sub(now.point(guide.point), now.point(guide.base)),
    now.point(guide.tangent),
  ];
  return propThrough(
    (now) => ring(base(now), ...arms(now)),
    (pen, places) => {
      for (let i = 0; i < 64; i += 8) pen.line(places.slice(i, i + 9), "rail");
    },
  );
}

/** A body rolls on the surface of a curve, and is threaded on any other. */
function curveProp(plan: Plan, guide: Guide): Prop[] {
  const { scene, clip } = plan.survey;
  const path = guide.path ?? [];
  const body = guide.body >= 0 ? scene.bodies[guide.body] : undefined;
  if (path.length < 2) return [];
  if (!body?.rollsAt)
    return [
      propThrough(
        () => path,
        (pen, places) => pen.line(places, "rail"),
      ),
    ];

  const touch = clip.start.point(body.rollsAt);
  const gaps = path.slice(1).map((point) => distance(point, touch));
  const nearest = gaps.indexOf(Math.min(...gaps));
  const heading = sub(path[nearest + 1], path[nearest]);
  const toBody =
    plan.shapes[guide.body].kind === "disc" ? sub(clip.start.point(body.position), touch) : plan.survey.up;
  const side = cross(heading, toBody)[2] > 0 ? 1 : -1;
  return norm(heading) > 0
    ? [
        propThrough(
          () => path,
          (pen, places) => ground(pen, places, side),
        ),
      ]
    : [];
}

export function guideProps(plan: Plan): Prop[] {
  return plan.survey.scene.guides.flatMap((guide) => {
    if (guide.shape === "line") return lineProps(plan, guide);
    return guide.shape === "hoop" ? [hoopProp(plan, guide)] : curveProp(plan, guide);
  });
}

/** In a frame without bodies, arms that turn about one hinge are one piece. */
function pieceProp(arms: Link[]): Prop {
  return propThrough(
    (now) => hull([arms[0].from, ...arms.map((arm) => arm.to)].map((ref) => now.point(ref))),
    (pen, places) => pen.polygon(places, "body"),
  );
}

/** A rotor is held from beyond its rim: from above if weights hang from it. */
function mountProps(plan: Plan): Prop[] {
  const { survey } = plan;
  const { start } = survey.clip;
  const onStruts = [...plan.edges.values()].map(({ drum }) => drum);
  const mounts = survey
    .rotors()
    .filter((body) => !onStruts.includes(body))
    .map((body) => {
      const hub = survey.centre(body)(start);
      const loads = [
        ...survey.scene.spans
          .filter(({ bodies }) => bodies.includes(body))
          .flatMap(({ from, to }) => [from, to]),
        ...survey.scene.bodies
          .filter(({ partners }) => partners.includes(body))
          .map(({ position }) => position),
      ];
      const bearsWeights = loads.some((ref) => dot(unit(sub(start.point(ref), hub)), survey.up) < -0.7);
      const shape = plan.shapes[body];
      return {
        hub,
        radius: "radius" in shape ? shape.radius : 0,
        away: times(survey.up, bearsWeights ? 1 : -1),
      };
    });
  return [...mounts, ...plan.mounts].map(({ hub, radius, away }) =>
    propThrough(
      () => [hub, add(hub, away, 1.3 * radius)],
      (pen, [place]) =>
        bracket(pen, place, pen.camera.direction(away), Math.max(15, radius * pen.camera.scale + 9)),
    ),
  );
}

/** The rods and hinges, which go under the bodies, and the pins, which go over them. */
export function linkProps(plan: Plan): { under: Prop[]; over: Prop[]; rods: Prop[] } {
  const { survey } = plan;
  const under = mountProps(plan);
  const over: Prop[] = [];
  const rods: Prop[] = [];
  for (const link of survey.scene.links) {
    const [from, to] = [link.from, link.to].map((ref) => survey.placed(ref, link.body));
    if (link.grounded) under.unshift(hingeProp(plan, from, to));
    const arms = survey.scene.links.filter((other) => other.from.join() === link.from.join());
    const body = survey.scene.bodies[link.body];
    const shape = plan.shapes[link.body];
    const needsNoRod = body?.shape
      ? holds(shape, survey.local(body, link.from)(survey.clip.start))
      : survey.scene.spatial && body?.axes && (!link.grounded || shape.kind === "frame");
    if (needsNoRod) {
      if (link.grounded || body.parent !== undefined) over.push(pinProp(from));
      continue;
    }
    rods.push(rodProp(from, to));
    if (survey.scene.bodies.length > 0 || arms.length === 1)
      (link.body < 0 ? over : under).push(rodProp(from, to));
    else if (link === arms[0]) under.push(pieceProp(arms));
    const parent = survey.scene.bodies[link.body]?.parent;
    if (parent === undefined || plan.shapes[parent].kind !== "ball") over.push(pinProp(from));
  }
  const pins = [
    ...survey.scene.pins.map(({ at, grounded }) => ({ place: survey.placed(at, -1), grounded })),
    ...survey.rotors().map((body) => ({ place: survey.centre(body), grounded: false })),
  ];
  for (const { place, grounded } of pins) {
    if (grounded) over.push(hingeProp(plan, place, (now) => add(place(now), survey.up)));
    over.push(pinProp(place));
  }
  return { under, over, rods };
}
