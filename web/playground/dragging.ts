// Writing a dragged body's start into the text.
import type { Tuner, Values } from "./editor/tuner";
import { type BodyDrag, rounded } from "./report";
import type { Draft, Gesture } from "./running/live";

interface Drag {
  /** The values that led to each draft, and the last of them with which the model ran. */
  tried: WeakMap<Draft, Values>;
  sound: Values;
  isOver: boolean;
}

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
      return input ? [{ ...input, wanted: value }] : [];
    });
    if (phase === "start") {
      const sound = new Map(
        known.map(({ name, value, factor }) => [name, rounded((value ?? 0) / factor, 15)]),
      );
      this.drag = { tried: new WeakMap(), sound, isOver: false };
    } else if (phase === "move") {
      this.set(new Map(known.map(({ name, wanted, factor }) => [name, rounded(wanted / factor, 4)])));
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
    if (!this.drag || !this.tuner.isReady || values.size === 0) return;
    // A pointer does not keep to the constraints, so they must be free to move what it gives.
    this.tuner.set(values, this.drag, this.tuner.isConstrained);
    this.drag.tried.set(this.current(), values);
  }
}
