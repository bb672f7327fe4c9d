// The editor. It holds the text and the settings, with one history for both.
import { acceptCompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import {
  defaultKeymap,
  history,
  historyKeymap,
  invertedEffects,
  isolateHistory,
  redo,
  redoDepth,
  undo,
  undoDepth,
} from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import {
  Annotation,
  ChangeSet,
  type ChangeSpec,
  EditorState,
  StateEffect,
  StateField,
  type Text,
  type Transaction,
} from "@codemirror/state";
import {
  EditorView,
  type ViewUpdate,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  tooltips,
} from "@codemirror/view";

import type { Diagnostic } from "../../engine/types";
import { type Child, html, replace, sentence, withCode } from "../report";
import type { Gesture } from "../running/live";
import { action } from "../widgets";
import type { Settings, Work } from "../work";
import { assistance } from "./assist";
import { language } from "./syntax";

const TYPING_PAUSE = 2000; // ms, after which typing is a new gesture

const setSettings = StateEffect.define<Settings>();
const settingsField = StateField.define<Settings>({
  create: () => new Map(),
  update: (settings, { effects }) => effects.find((effect) => effect.is(setSettings))?.value ?? settings,
});
const undoableSettings = invertedEffects.of(({ effects, startState }) =>
  effects.some((effect) => effect.is(setSettings)) ? [setSettings.of(startState.field(settingsField))] : [],
);
const partOf = Annotation.define<Gesture>();

const wording = ({ text, hint }: Diagnostic): Child[] => [
  html("span", {}, ...withCode(sentence(text))),
  hint !== null && html("span", { class: "hint" }, ...withCode(sentence(hint))),
];

export interface EditorListener {
  changed(gesture: Gesture, isTyped: boolean): void;
  valueOf(name: string): string;
}

export class Editor {
  readonly view = new EditorView();
  readonly messages = html("ul", { class: "messages", "aria-label": "Messages", "aria-live": "polite" });
  readonly undoButton = action("Undo", () => this.undo());
  readonly redoButton = action("Redo", () => this.redo());
  /** The gesture of the last change. */
  private gesture: Gesture = {};
  private typedAt = -Infinity;
  private listed = "";

  constructor(private readonly listener: EditorListener) {}

  get doc(): Text {
    return this.view.state.doc;
  }

  get settings(): Settings {
    return this.view.state.field(settingsField);
  }

  open({ text, settings }: Work): void {
    const extensions = [
      settingsField.init(() => settings),
      undoableSettings,
      history(),
      language,
      assistance((name) => this.listener.valueOf(name)),
      lineNumbers(),
      highlightActiveLine(),
      highlightSpecialChars(),
      bracketMatching(),
      closeBrackets(),
      tooltips({ position: "fixed" }),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Model" }),
      keymap.of([{ key: "Tab", run: acceptCompletion }]),
      keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...searchKeymap, ...historyKeymap, ...lintKeymap]),
      EditorView.updateListener.of((update) => this.updated(update)),
    ];
    this.view.setState(EditorState.create({ doc: text, extensions }));
    this.view.scrollDOM.scrollTop = 0;
    this.gesture = {};
    this.showDiagnostics([]);
    this.showHistory();
  }

  undo(): void {
    undo(this.view);
  }

  redo(): void {
    redo(this.view);
  }

  /** All the changes of one gesture are undone together: each takes the last back, and makes their sum. */
  change(spec: ChangeSpec, settings = this.settings, gesture: Gesture = {}): void {
    const { state } = this.view;
    const taken: Transaction[] = [];
    if (gesture === this.gesture) undo({ state, dispatch: (transaction) => taken.push(transaction) });
    const again = taken[0]?.changes.invert(state.doc) ?? ChangeSet.empty(state.doc.length);
    const changes = again.compose(state.changes(spec));
    const effects: StateEffect<unknown>[] = [setSettings.of(settings)];
    changes.iterChangedRanges((_from, _to, from) => (effects[1] = EditorView.scrollIntoView(from)));
    const annotations = [isolateHistory.of("full"), partOf.of(gesture)];
    this.view.dispatch([...taken, (taken[0]?.state ?? state).update({ changes, effects, annotations })]);
  }

  /** They must be about the text as it is now. */
  showDiagnostics(found: Diagnostic[]): void {
    const listed = JSON.stringify(found);
    if (found.length === 0 && listed === this.listed) return;
    const within = (index: number): number => Math.min(index, this.doc.length);
    const marks = found.flatMap((each) => {
      const { range, severity, text: message } = each;
      const renderMessage = (): Node => html("div", {}, ...wording(each));
      return range
        ? [{ from: within(range.from), to: within(range.to), severity, message, renderMessage }]
        : [];
    });
    this.view.dispatch(setDiagnostics(this.view.state, marks));
    if (listed === this.listed) return;
    this.listed = listed;
    const item = (each: Diagnostic): HTMLElement => {
      const { severity, range, file, line } = each;
      const place = range
        ? action(`line ${line}`, () => this.goTo(within(range.from)), "link")
        : file !== null &&
          html("span", {}, file === "--set" ? "in a setting under the sliders" : `${file}, line ${line}`);
      const word = html("strong", {}, severity === "error" ? "Error" : "Warning");
      return html("li", { class: severity }, word, place, ...wording(each));
    };
    const cursor = this.view.state.selection.main.head;
    const seesCursor = this.view.hasFocus && this.isInSight(cursor);
    replace(this.messages, ...found.map(item));
    // The list takes its room from the editor.
    if (seesCursor) this.view.dispatch({ effects: EditorView.scrollIntoView(cursor) });
  }

  private isInSight(position: number): boolean {
    const { top, bottom } = this.view.scrollDOM.getBoundingClientRect();
    const place = this.view.coordsAtPos(position);
    return !!place && place.bottom > top && place.top < bottom;
  }

  private goTo(anchor: number): void {
    this.view.dispatch({ selection: { anchor }, scrollIntoView: true });
    this.view.focus();
  }

  private showHistory(): void {
    this.undoButton.disabled = undoDepth(this.view.state) === 0;
    this.redoButton.disabled = redoDepth(this.view.state) === 0;
  }

  private updated({ docChanged, startState, transactions }: ViewUpdate): void {
    if (!docChanged && startState.field(settingsField) === this.settings) return;
    const last = transactions[transactions.length - 1];
    const isTyped = last.isUserEvent("input") || last.isUserEvent("delete");
    const goesOn = isTyped && performance.now() - this.typedAt < TYPING_PAUSE;
    this.typedAt = isTyped ? performance.now() : -Infinity;
    if (!goesOn) this.gesture = last.annotation(partOf) ?? {};
    this.showHistory();
    this.listener.changed(this.gesture, isTyped);
  }
}
