// Giving params and start values new values, by rewriting the text.
//
// The engine says where each value stands in a text that it has read. Until it has read a newer one, which it
// cannot while a value is out of range, every new value is worked into that one.
import { ChangeSet, type ChangeSpec, type Text } from "@codemirror/state";

import { changeOf } from "../../engine/places";
import type { Input, Model } from "../../engine/types";
import type { Gesture } from "../running/live";
import type { Editor } from "./editor";

/** By name, each in its input's own unit unless it is said to be SI. */
export type Values = ReadonlyMap<string, number>;

interface Base {
  doc: Text;
  wanted: Map<string, { value: number; isGuess: boolean }>;
  applied: ChangeSet;
  result: Text;
}

/** Turns the `=` before a value, or before the vector that it opens, into `~`. */
function loosening(doc: Text, at: number): ChangeSpec {
  const sign = /=[\s(]*$/.exec(doc.sliceString(doc.lineAt(at).from, at));
  return sign ? { from: at - sign[0].length, to: at - sign[0].length + 1, insert: "~" } : [];
}

export class Tuner {
  inputs: Input[] = [];
  /** Whether constraints may move a start value that is a guess. */
  isConstrained = false;
  private base?: Base;

  constructor(private readonly editor: Editor) {}

  /** False from a change by hand until the text has been read as a model. */
  get isReady(): boolean {
    return this.base?.result === this.editor.doc;
  }

  /** Takes the model of the text as it is now. */
  read({ inputs, parts }: Model): void {
    const { doc } = this.editor;
    this.inputs = inputs;
    this.isConstrained = parts.some(({ kind }) => kind === "constraint");
    this.base = { doc, wanted: new Map(), applied: ChangeSet.empty(doc.length), result: doc };
  }

  /** Guesses are written with `~`. */
  set(values: Values, gesture: Gesture, isGuess = false): void {
    const { base, editor } = this;
    if (!base || !this.isReady) return;
    const settings = new Map(editor.settings);
    for (const [name, value] of values) base.wanted.set(name, { value, isGuess });
    const changes = this.inputs.flatMap((input): ChangeSpec[] => {
      const { place, name, unit } = input;
      const wanted = base.wanted.get(name);
      if (!wanted) return [];
      if (!place || settings.has(name)) {
        if (values.has(name)) settings.set(name, `${wanted.value} ${unit}`.trimEnd());
        return [];
      }
      const lead = wanted.isGuess ? place.lead.replace("=", "~") : place.lead;
      const change = changeOf({ ...input, place: { ...place, lead } }, wanted.value) ?? [];
      return wanted.isGuess && !lead ? [loosening(base.doc, place.from), change] : [change];
    });
    const applied = ChangeSet.of(changes, base.doc.length);
    editor.change(base.applied.invert(base.doc).compose(applied), settings, gesture);
    base.applied = applied;
    base.result = editor.doc;
  }

  /** The input takes its value from the text again. */
  unset(name: string): void {
    this.editor.change([], new Map([...this.editor.settings].filter(([other]) => other !== name)));
  }
}
