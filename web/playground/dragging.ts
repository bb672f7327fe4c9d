// Writing a dragged body's start into the text.
import type { Tuner, Values } from "./editor/tuner";
import { type BodyDrag, rounded } from "./report";
import type { Draft, Gesture } from "./running/live";

interface Drag {
  /** The values that led to each draft, and the last of them with which the model ran. */
  tried: WeakMap<Draft, Values>;
  sound: Values;
  /** The coordinates that it has changed. The others keep their text, which may be a formula. */
  moved: Set<string>;
  isOver: boolean;
}

/** A step that is this much smaller than the largest is rounding error. */
const LEAST_SHARE = 1e-9;

export class Dragging {
  private drag?: Drag & Gesture;
  private failed?: Draft;

  constructor(
    private readonly tuner: Tuner,
    private readonly current: () => Draft,
  ) {}

  follow({ phase, start }: BodyDrag): void {
    const known = start.flatMap(({ name, value }) => {
      const input = this.tuner.inputs.find((each) => each.name === name && each.kind === "coord");
      return input ? [{ ...input, value: input.value ?? 0, wanted: value }] : [];
    });
    const present = new Map(known.map(({ name, value, factor }) => [name, rounded(value / factor, 15)]));
    if (phase === "start") {
      this.drag = { tried: new WeakMap(), sound: present, moved: new Set(), isOver: false };
    } else if (this.drag && phase === "move") {
      const { moved } = this.drag;
      const least = LEAST_SHARE * Math.max(...known.map(({ value, wanted }) => Math.abs(wanted - value)));
      for (const { name, value, wanted, factor } of known) {
        const written = rounded(wanted / factor, 4);
        const differs = Math.abs(wanted - value) > least && written !== rounded(value / factor, 4);
        // A constraint may have to move any of them.
        if (differs || this.tuner.isConstrained) moved.add(name);
        if (moved.has(name)) present.set(name, written);
      }
      this.set(present);
    } else if (this.drag) {
      this.drag.isOver = true;
      if (this.failed === this.current()) this.set(this.drag.sound);
    }
  }

  /** A body that is let go where it cannot be, as inside a floor, goes back to where it last could. */
  ran(draft: Draft, isSound: boolean): void {
    const { drag } = this;
    const values = drag?.tried.get(draft);
    if (!drag || !values || values === drag.sound) return;
    if (isSound) drag.sound = values;
    else this.failed = draft;
    if (!isSound && drag.isOver && draft === this.current()) this.set(drag.sound);
  }

  private set(values: Values): void {
    const changed = new Map([...values].filter(([name]) => this.drag?.moved.has(name)));
    if (!this.drag || !this.tuner.isReady || changed.size === 0) return;
    // A pointer does not keep to the constraints, so they must be free to move what it gives.
    this.tuner.set(changed, this.drag, this.tuner.isConstrained);
    this.drag.tried.set(this.current(), values);
  }
}
