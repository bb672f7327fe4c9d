// From the scene's metres to the screen's pixels. The view is orthographic, so lengths keep one scale.
import {
  type Vec,
  X,
  Y,
  Z,
  ZERO,
  add,
  clamp,
  cross,
  distance,
  dot,
  middle,
  rangeAlong,
  rangeOf,
  sub,
  times,
  unit,
  width,
} from "../vector";

/** The direction of view, which the drawings of one scene share. */
export class Viewpoint {
  right = X;
  up = Y;
  readonly listeners: (() => void)[] = [];
  private azimuth = 0.6;
  private elevation = 0.35;

  /** `vertical` is given for a scene in space. */
  constructor(readonly vertical?: Vec) {
    this.turn(0, 0);
  }

  get toward(): Vec {
    return cross(this.right, this.up);
  }

  /** Two level directions, at right angles. */
  get ground(): [Vec, Vec] {
    const vertical = this.vertical ?? Z;
    const axis = Math.abs(vertical[0]) < 0.9 ? X : Y;
    const first = unit(add(axis, vertical, -dot(axis, vertical)));
    return [first, cross(vertical, first)];
  }

  turn(sideways: number, upward: number): void {
    if (!this.vertical) return;
    this.azimuth += sideways;
    this.elevation = clamp(this.elevation + upward, -Math.PI / 2, Math.PI / 2);
    const [first, second] = this.ground;
    this.right = add(times(first, Math.cos(this.azimuth)), second, Math.sin(this.azimuth));
    const away = cross(this.vertical, this.right);
    this.up = add(times(this.vertical, Math.cos(this.elevation)), away, Math.sin(this.elevation));
    for (const listener of this.listeners) listener();
  }

  /** Lets a drawing be turned by dragging it, or with the arrow keys. */
  control(drawing: SVGSVGElement): void {
    if (!this.vertical) return;
    drawing.tabIndex = 0;
    drawing.classList.add("turns");
    let last: PointerEvent | undefined;
    drawing.addEventListener("pointerdown", (event) => drawing.setPointerCapture((last = event).pointerId));
    drawing.addEventListener("lostpointercapture", () => (last = undefined));
    drawing.addEventListener("pointermove", (event) => {
      if (!last) return;
      this.turn((last.clientX - event.clientX) / 120, (event.clientY - last.clientY) / 120);
      last = event;
    });
    drawing.addEventListener("keydown", (event) => {
      const turn = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      if (!turn) return;
      event.preventDefault();
      this.turn(0.1 * turn[0], 0.1 * turn[1]);
    });
  }
}

export class Camera {
  /** The point `centre` of the scene appears at the pixel `middle`. */
  constructor(
    readonly viewpoint: Viewpoint,
    readonly scale = 1,
    readonly centre = ZERO,
    readonly pixel = ZERO,
  ) {}

  /** A direction on the screen, in the vector's own unit. */
  direction(v: Vec): Vec {
    const { right, up, toward } = this.viewpoint;
    return [dot(v, right), -dot(v, up), dot(v, toward)];
  }

  project(point: Vec): Vec {
    return add(this.pixel, this.direction(sub(point, this.centre)), this.scale);
  }
}

/** In space the scale suits every direction of view, so that turning does not change it. */
export function fitCamera(
  viewpoint: Viewpoint,
  points: Vec[],
  size: [number, number],
  margin: number,
): Camera {
  const [xs, ys, zs] = [X, Y, Z].map((axis) => rangeAlong(points, axis));
  const centre: Vec = [middle(xs), middle(ys), middle(zs)];
  const diameter = 2 * rangeOf(points.map((point) => distance(point, centre)))[1];
  const extents = viewpoint.vertical ? [0.92 * diameter, 0.92 * diameter] : [width(xs), width(ys)];
  const scale = Math.min(...extents.map((extent, k) => (size[k] - 2 * margin) / extent));
  return new Camera(viewpoint, Number.isFinite(scale) ? scale : 1, centre, [size[0] / 2, size[1] / 2, 0]);
}
