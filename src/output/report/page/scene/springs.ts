// Springs and dampers. One that is given by its stretch alone has no ends in the model, so it gets a length
// that leaves room for its whole travel.
import { Instant } from "../clip";
import type { Grip, PointRef, Spring, Torsion } from "../data";
import {
  type Vec,
  X,
  ZERO,
  add,
  clamp,
  distance,
  dot,
  flat,
  middle,
  mix,
  norm,
  quarterTurn,
  rangeAlong,
  rangeOf,
  sub,
  times,
  unit,
  width,
} from "../vector";
import { type Plan, type Prop, propThrough } from "./prop";
import { outerRadius, reach } from "./shapes";
import type { Moving } from "./survey";
import { coil, dashpot, ground, pin, spiral, wall } from "./symbols";

interface Run {
  spring: Spring;
  from: Moving<Vec>;
  to: Moving<Vec>;
  /** Whether `from` is on the ground. */
  anchored: boolean;
  /** Or the way to it from the body that it is joined to. */
  foot?: Moving<Vec[]>;
}

/** Where a part meets a body's outline, coming from a direction. */
function onOutline(plan: Plan, grip: Grip, toward: Moving<Vec>): Moving<Vec> {
  const at = plan.survey.gripped(grip);
  const shape = plan.shapes[grip.body];
  return shape.kind === "block" || shape.kind === "ball"
    ? (now) => add(at(now), toward(now), reach(shape, toward(now)))
    : at;
}

function travelOf(spring: Spring, sense = 1): Moving<number> {
  return (now) => (sense * now.value(spring.stretch)) / (norm(now.point(spring.grips[0].direction)) || 1);
}

/** The length at no stretch, the same for all that pull a body the same way. */
function freeLength(plan: Plan, springs: Spring[], sense: number): number {
  const travels = springs.map((spring) => rangeOf(plan.survey.over(travelOf(spring, sense))));
  return Math.max(
    ...travels.map((travel) => Math.max(0.45 * width(travel), 0.3 * plan.survey.size) - travel[0]),
  );
}

function anchoredRun(plan: Plan, spring: Spring): Run {
  const { survey } = plan;
  const [grip] = spring.grips;
  const steady = survey.steadyDirection(grip.direction);
  const turning = survey.scene.guides.find((guide) => guide.body === grip.body && guide.shape === "line");
  if (!steady && turning)
    return {
      spring,
      from: survey.placed(turning.base, grip.body),
      to: survey.gripped(grip),
      anchored: false,
    };

  const { start } = survey.clip;
  const stretching = steady ?? unit(start.point(grip.direction));
  const alike = survey.scene.springs.filter(
    ({ from, grips }) =>
      !from &&
      grips.length === 1 &&
      grips[0].body === grip.body &&
      dot(unit(start.point(grips[0].direction)), stretching) > 0.99,
  );
  // It lies behind the body, unless a linkage is there, or a neighbour on another spring.
  const obstacles = [
    ...survey.scene.links.filter(({ grounded }) => grounded).map(({ from }) => start.point(from)),
    ...survey.scene.springs
      .filter(({ grips }) => grips.some(({ body }) => body === grip.body))
      .flatMap(({ grips }) => grips.filter(({ body }) => body !== grip.body))
      .map((other) => survey.gripped(other)(start)),
  ];
  const own = survey.gripped(grip)(start);
  const isBlocked = obstacles.some((place) => dot(unit(sub(own, place), ZERO), stretching) > 0.95);
  const sense = isBlocked && survey.slideOf(grip.body) ? -1 : 1;
  const outward = times(stretching, sense);
  const length =
    freeLength(plan, [spring, ...alike], sense) +
    (["block", "ball"].includes(plan.shapes[grip.body].kind) ? 0 : reach(plan.shapes[grip.body], outward));
  const to = onOutline(plan, grip, () => times(outward, -1));
  const travel = travelOf(spring, sense);
  const behind: Moving<Vec> = (now) => add(to(now), outward, -length - travel(now));
  // A spring that is slack at times stays where it engages, and the body leaves it.
  const engaged = survey.clip.samples.filter((now) => norm(now.point(grip.direction)) > 0);
  const slackens = engaged.length < survey.clip.samples.length;
  const from = steady && !slackens ? behind : () => behind(engaged[0] ?? start);
  const tip: Moving<Vec> = (now) => add(from(now), outward, length + travel(now));
  plan.anchors[grip.body].push(from);
  return { spring, from, to: slackens ? tip : to, anchored: true };
}

/** Whether two bodies come level with one another along a line, on tracks that let them pass. */
function areSideBySide({ survey, shapes }: Plan, grips: Grip[], line: Vec): boolean {
  const [a, b] = grips.map((grip) => survey.gripped(grip));
  const apart = survey.over((now) => sub(b(now), a(now)));
  const meet = (axis: Vec): boolean => {
    const [low, high] = rangeAlong(apart, axis);
    const bulk = reach(shapes[grips[0].body], axis) + reach(shapes[grips[1].body], axis);
    return low <= bulk && high >= -bulk;
  };
  return meet(line) && !meet(unit(add(apart[0], line, -dot(apart[0], line)), line));
}

/** It pulls the second body from a bracket that the first carries. */
function runFromBracket(plan: Plan, spring: Spring, grips: Grip[], line: Vec): Run {
  const [base, end] = grips.map((grip) => plan.survey.gripped(grip));
  const travel = travelOf(spring);
  const alike = plan.survey.scene.springs.filter(
    (other) =>
      !other.from &&
      other.grips.map(({ body }) => body).join() === spring.grips.map(({ body }) => body).join(),
  );
  const length = freeLength(plan, alike, 1);
  const to: Moving<Vec> = (now) => add(end(now), line, -reach(plan.shapes[grips[1].body], times(line, -1)));
  const from: Moving<Vec> = (now) => add(to(now), line, -length - travel(now));
  const foot: Moving<Vec[]> = (now) => {
    const across = sub(from(now), base(now));
    const knee = mix(base(now), add(from(now), line, -dot(across, line)), 0.5);
    return [base(now), knee, add(knee, line, dot(across, line))];
  };
  return { spring, from, to, foot, anchored: false };
}

function runOf(plan: Plan, spring: Spring): Run {
  const { survey } = plan;
  const { from, to, grips } = spring;
  if (from && to) {
    const { start } = survey.clip;
    const gapTo = (end: PointRef): number => distance(start.point(end), start.point(grips[0].at));
    const isReversed = grips.length === 1 ? gapTo(from) < gapTo(to) : survey.steady((now) => now.point(to));
    const [first, second] = isReversed ? [to, from] : [from, to];
    const isOnBody = (end: PointRef): boolean =>
      grips.some(({ at }) => distance(start.point(end), start.point(at)) < 1e-6 * survey.size);
    const anchored =
      grips.length === 1 ? isOnBody(second) : grips.length === 0 && survey.steady((now) => now.point(first));
    return { spring, from: survey.placed(first, -1), to: survey.placed(second, -1), anchored };
  }
  if (grips.length === 1) return anchoredRun(plan, spring);
  const ends = [grips[0], grips[grips.length - 1]];
  const [a, b] = ends.map((grip) => survey.gripped(grip));
  const line = survey.steadyDirection(ends[1].direction);
  if (line && areSideBySide(plan, ends, line)) return runFromBracket(plan, spring, ends, line);
  const toward: Moving<Vec> = (now) => {
    const apart = sub(b(now), a(now));
    return line ? times(line, Math.sign(dot(apart, line))) : unit(apart);
  };
  const foot = onOutline(plan, ends[0], toward);
  const head = onOutline(plan, ends[1], (now) => times(toward(now), -1));
  // Between bodies on different tracks it lies along its line of action, from a post on the first.
  const post: Moving<Vec> = (now) => add(head(now), toward(now), dot(sub(foot(now), head(now)), toward(now)));
  return { spring, from: post, to: head, foot: (now) => [foot(now)], anchored: false };
}

/** `lane` moves it sideways, by its own width, from others between the same ends. */
function springProp(plan: Plan, run: Run, lane: number, lanes: number): Prop {
  const { survey } = plan;
  const usual = rangeOf(survey.over((now) => distance(run.from(now), run.to(now))));
  const blocks = run.spring.grips
    .map((grip) => plan.shapes[grip.body])
    .filter((shape) => shape.kind === "block");
  const room = Math.min(0.1 * survey.size, ...blocks.map((shape) => (0.42 * outerRadius(shape)) / lanes));
  return propThrough(
    (now) => [run.from(now), run.to(now)],
    (pen, ends, now) => {
      const radius = clamp(Math.min(room, middle(usual) / 8) * pen.camera.scale, 2.5, 11);
      const across = quarterTurn(unit(flat(sub(ends[1], ends[0]))));
      const [from, to] = ends.map((end) => add(end, across, 2.7 * radius * lane));
      if (lane !== 0) pen.line([ends[1], to], "surface");
      if (run.foot) pen.line([...run.foot(now).map((point) => pen.at(point)), from], "surface");
      const usualLength = pen.camera.scale * middle(usual);
      if (run.spring.kind === "spring") coil(pen, from, to, radius, usualLength);
      else dashpot(pen, from, to, 0.8 * radius, usualLength);
      if (run.anchored) wall(pen, from, sub(to, from), 1.35 * radius + (lanes > 1 ? 0 : 8));
      const outward = times(across, lane === 0 ? -Math.sign(across[1] || -across[0]) : Math.sign(lane));
      pen.label(run.spring.name, mix(from, to, 0.5), {
        clearance: radius + 2,
        minor: true,
        angle: Math.atan2(outward[1], outward[0]),
      });
    },
  );
}

/** An anchor that travels across its spring is following a road. */
function roadProp({ survey }: Plan, run: Run): Prop | undefined {
  const { clip } = survey;
  const along = quarterTurn(unit(sub(run.to(clip.start), run.from(clip.start))));
  const travel = dot(sub(run.from(clip.samples[clip.samples.length - 1]), run.from(clip.start)), along);
  const reached = rangeAlong(survey.throughout(run.from), along);
  const doublesBack = width(reached) > 1.01 * Math.abs(travel);
  if (
    !run.anchored ||
    !run.spring.from ||
    survey.scene.spatial ||
    doublesBack ||
    Math.abs(travel) < 0.5 * survey.size
  )
    return undefined;
  const path = Array.from(clip.times, (_, frame) => run.from(new Instant(clip, frame)));
  const lead = times(along, 0.3 * survey.size * Math.sign(travel));
  const road = [sub(path[0], lead), ...path, add(path[path.length - 1], lead)];
  return {
    extent: () => [],
    draw(pen) {
      const places = road.map((point) => pen.at(point));
      const isNear = (place: Vec): boolean => distance(place, pen.camera.pixel) < 1000;
      const near = places.filter((_, i) => [i - 1, i, i + 1].some((k) => places[k] && isNear(places[k])));
      ground(pen, near, -Math.sign(travel));
    },
  };
}

export function torsionProp(plan: Plan, torsion: Torsion): Prop {
  const centre = plan.survey.placed(torsion.centre, torsion.body);
  return propThrough(
    (now) => [centre(now)],
    (pen, [place], now) => {
      if (torsion.kind === "spring") spiral(pen, place, 22, now.value(torsion.stretch));
      else pen.circle(place, 10, "damper");
      pin(pen, place);
      pen.label(torsion.name, place, { clearance: 24, angle: 0, minor: true });
    },
  );
}

export function springProps(plan: Plan): Prop[] {
  const { scene, clip, size } = plan.survey;
  // A stretch that winds on and on, as a shaft's does, has no place in the picture.
  const winds = (spring: Spring): boolean => width(rangeOf(plan.survey.over(travelOf(spring)))) > 4 * size;
  const acts = (spring: Spring): boolean =>
    clip.samples.some((now) => norm(now.point(spring.grips[0].direction)) > 0);
  const runs = scene.springs
    .filter((spring) => spring.from ?? (spring.grips.length > 0 && acts(spring) && !winds(spring)))
    .map((spring) => runOf(plan, spring));
  const middleOf = (run: Run): Vec => mix(run.from(clip.start), run.to(clip.start), 0.5);
  return runs.flatMap((run) => {
    const road = roadProp(plan, run);
    const parallel = runs.filter((other) => distance(middleOf(other), middleOf(run)) < 0.02 * size);
    const lane = parallel.indexOf(run) - (parallel.length - 1) / 2;
    const coil = springProp(plan, { ...run, anchored: run.anchored && !road }, lane, parallel.length);
    return road ? [road, coil] : [coil];
  });
}

/**
 * Coordinates often count from each body's own resting place, which puts the bodies on top of one another.
 * Where a spring joins two such, the later is moved along it; rotors in one place are set in a row.
 */
export function drawApart(plan: Plan): void {
  const { survey } = plan;
  const moved = new Set<number>();
  for (const { from, grips } of survey.scene.springs) {
    if (from || grips.length !== 2) continue;
    const [first, second] = grips;
    const stretching = survey.steadyDirection(second.direction);
    if (!stretching || moved.has(second.body) || areSideBySide(plan, grips, stretching)) continue;
    const apart = (now: Instant): number => dot(sub(now.point(second.at), now.point(first.at)), stretching);
    const [low, high] = rangeOf(survey.over(apart));
    const bulk = reach(plan.shapes[first.body], stretching) + reach(plan.shapes[second.body], stretching);
    if (low > bulk || high < -bulk) continue;
    const room = bulk + Math.max(0.45 * (high - low), 0.3 * survey.size) - low;
    survey.offsets[second.body] = add(survey.offsets[first.body], stretching, room);
    moved.add(second.body);
  }
  const rotors = survey.rotors();
  rotors.slice(1).forEach((rotor, i) => {
    const [here, before] = [rotor, rotors[i]].map((body) =>
      survey.clip.start.point(survey.scene.bodies[body].position),
    );
    if (distance(here, before) > 0) return;
    const room = 1.4 * (outerRadius(plan.shapes[rotor]) + outerRadius(plan.shapes[rotors[i]]));
    survey.offsets[rotor] = add(survey.offsets[rotors[i]], X, room);
  });
}
