// Dragging a body, to say where it starts.
import type { Body, Scene } from "../data";
import type { Player } from "../player";
import { type Vec, ZERO, add, cross, distance, dot, flat, norm, sub, times } from "../vector";
import type { Animation } from "./animation";
import { poseOf } from "./bodies";
import { outerRadius } from "./shapes";

export interface BodyDrag {
  phase: "start" | "move" | "end";
  /** Its label. */
  body: string;
  /** Where the point that was seized is wanted, in metres. */
  to: Vec;
  /** Start values of coordinates, in SI, that bring it nearer there. */
  start: { name: string; value: number }[];
}

const LEAST_REACH = 22; // pixels about a body's centre
const MOST_STEPS = 12; // toward one place of the pointer

/**
 * One Levenberg-Marquardt step of the coordinates, found by sweeps of Gauss-Seidel. Turning costs as much as
 * missing by its arc at `leverage`, so that a body held near its axis does not spin. Nothing turns by more than
 * half a radian, since the motions are only right to first order.
 */
function stepToward(body: Body, arm: Vec, miss: Vec, leverage: number): BodyDrag["start"] {
  const motions = body.levers.map(({ moves, turns }) => add(moves, cross(turns, arm)));
  const steps = motions.map(() => 0);
  for (let sweep = 0; sweep < 8; sweep++) {
    motions.forEach((motion, k) => {
      const damping = (leverage * norm(body.levers[k].turns)) ** 2;
      const step = (dot(miss, motion) - damping * steps[k]) / (dot(motion, motion) + damping) || 0;
      steps[k] += step;
      miss = add(miss, motion, -step);
    });
  }
  const angles = body.levers.map(({ isAngle, turns }, k) => Math.abs(steps[k]) * (isAngle ? 1 : norm(turns)));
  const turn = Math.max(0.5, ...angles);
  return body.levers.map(({ name, value }, k) => ({ name, value: value + (0.5 / turn) * steps[k] }));
}

export class BodyDragger {
  private scene?: Scene;
  /** `local` is the point seized, in the body's axes; `from` and `to` are where it was and is wanted. */
  private hold?: { label: string; local: Vec; pixel: Vec; from: Vec; to: Vec; steps: number };

  constructor(
    private readonly animation: Animation,
    private readonly player: Player,
    private readonly onDrag: (drag: BodyDrag) => void,
  ) {
    const drawing = animation.sheet.element;
    const pixelOf = (event: PointerEvent): Vec => {
      const { left, top } = drawing.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top, 0];
    };
    const seize = (event: PointerEvent): void => {
      if (event.button !== 0 || !this.seize(pixelOf(event))) return;
      event.preventDefault();
      drawing.setPointerCapture(event.pointerId);
    };
    drawing.addEventListener("pointerdown", seize, { capture: true });
    drawing.addEventListener("touchmove", (event) => this.hold && event.preventDefault(), { passive: false });
    drawing.addEventListener("pointermove", (event) => {
      drawing.classList.toggle("seizes", !!(this.hold ?? this.bodyAt(pixelOf(event))));
      this.moveTo(pixelOf(event));
    });
    drawing.addEventListener("lostpointercapture", () => this.release());
  }

  /** Takes the next step, if the last one led to this scene. */
  follow(scene: Scene): void {
    const isNew = scene !== this.scene;
    this.scene = scene;
    if (isNew && this.hold && this.hold.steps-- > 0) requestAnimationFrame(() => this.tell("move"));
  }

  /** The smallest movable body under the pointer, and the point of it that is there. */
  private bodyAt(pixel: Vec): { body: Body; local: Vec } | undefined {
    const { stage, camera } = this.animation;
    if (!stage || !camera) return undefined;
    const { survey, shapes } = stage.plan;
    const { now } = this.player;
    const found = survey.scene.bodies.flatMap((body, index) => {
      const offset = flat(sub(pixel, camera.project(survey.centre(index)(now))));
      const size = Math.max(outerRadius(shapes[index]) * camera.scale, LEAST_REACH);
      const arm = camera.displacement(offset);
      const [x, y, z] = body.axes?.map((axis) => dot(arm, now.point(axis))) ?? ZERO;
      const local: Vec = [x, y, z];
      return body.levers.length > 0 && norm(offset) <= size ? [{ body, local, size }] : [];
    });
    return found.sort((a, b) => a.size - b.size)[0];
  }

  private startOf(body: Body, local: Vec): Vec {
    const { start } = this.player.clip;
    return poseOf(body, start.point(body.position), start)(local);
  }

  /** The body goes back to the start, and the pointer then pulls that to itself. */
  private seize(pixel: Vec): boolean {
    const found = this.bodyAt(pixel);
    if (!found) return false;
    const { body, local } = found;
    const { now } = this.player;
    const from = poseOf(body, now.point(body.position), now)(local);
    this.hold = { label: body.label, local, pixel, from, to: this.startOf(body, local), steps: 0 };
    this.animation.holdsStill = true;
    this.player.seek(this.player.clip.span[0]);
    this.tell("start");
    return true;
  }

  private moveTo(pixel: Vec): void {
    const { hold, animation } = this;
    if (!hold || !animation.camera || distance(pixel, hold.pixel) === 0) return;
    hold.to = add(hold.from, animation.camera.displacement(sub(pixel, hold.pixel)));
    hold.steps = MOST_STEPS;
    this.tell("move");
  }

  private release(): void {
    if (!this.hold) return;
    this.tell("end");
    this.hold = undefined;
    this.animation.holdsStill = false;
    this.animation.draw();
  }

  private tell(phase: BodyDrag["phase"]): void {
    const { hold, animation } = this;
    const body = this.scene?.bodies.find(({ label }) => label === hold?.label);
    if (!hold || !body || !animation.camera) return;
    const point = this.startOf(body, hold.local);
    const miss = sub(hold.to, point);
    if (phase === "move" && norm(times(miss, animation.camera.scale)) < 0.5) return;
    const arm = sub(point, this.player.clip.start.point(body.position));
    const start = stepToward(body, arm, miss, LEAST_REACH / animation.camera.scale);
    this.onDrag({ phase, body: hold.label, to: hold.to, start });
  }
}
