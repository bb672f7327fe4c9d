// The playground: it joins the editor, the engine, the report, the questions and storage.
import type { Checked, Reported } from "../engine/types";
import { Dragging } from "./dragging";
import { Editor } from "./editor/editor";
import { Tuner, type Values } from "./editor/tuner";
import { showGallery } from "./gallery";
import { showHelp } from "./help";
import { Keeper } from "./keeping/keeper";
import { listenToDrops, readFiles } from "./keeping/opening";
import { saveModel, showSharing } from "./keeping/share";
import { Layout } from "./layout";
import { Picture } from "./picture";
import { Questions } from "./questions/panel";
import { formatNumber, html, rounded, sentence, withUnit } from "./report";
import { type Draft, type Gesture, Live } from "./running/live";
import { Sliders } from "./sliders";
import { Notices, action, textField } from "./widgets";
import { type Attached, type Work, newWork } from "./work";

const TYPING_DELAY = 200; // ms

let draft: Draft = { work: newWork("", ""), gesture: {} };

const notices = new Notices();
const keeper = new Keeper(notices, open);
const editor = new Editor({ changed: edited, valueOf });
const tuner = new Tuner(editor);
const sliders = new Sliders(tuner);
const dragging = new Dragging(tuner, () => draft);
const live = new Live({ checked, ran, progress: (progress) => picture.showProgress(progress) });
const picture = new Picture({
  dragged: (drag) => dragging.follow(drag),
  stop: () => live.stop(),
  again: () => live.again(),
});
const questions = new Questions({
  work: () => draft.work,
  setValues,
  append,
  remove: detach,
});
const nameField = textField({ class: "title", "aria-label": "Name of the model", maxlength: "100" });
const chooser = html("input", { type: "file", multiple: "", hidden: "" });

const layout = new Layout({
  toolbar: [
    action("Gallery", () => showGallery(keeper), "primary"),
    action("Open", () => chooser.click()),
    action("Save", () => saveModel(draft.work, notices)),
    action("Share", () => showSharing(draft.work)),
    action("Help", showHelp),
    chooser,
    html("span", { class: "invitation" }, "Change the text, move a slider, or drag a body."),
  ],
  notices: notices.element,
  model: [html("div", { class: "row" }, nameField, keeper.element), editor.view.dom, editor.messages],
  sliders: [picture.ghostSwitch, sliders.element],
  beside: html("div", { class: "row" }, editor.undoButton, editor.redoButton),
  panes: [picture.element, questions.element],
});

// ---- From a change to a run ----

function run(work: Work, gesture: Gesture, delay = 0): void {
  draft = { work, gesture };
  sliders.showSettings(work.settings);
  questions.changed(work);
  live.request(draft, delay);
}

function open(work: Work): void {
  live.cancel();
  editor.open(work);
  for (const part of [picture, sliders, questions]) part.clear();
  showName(work.name);
  // The editor has its own line ends.
  run({ ...work, text: editor.doc.toString() }, {});
}

function change(parts: Partial<Work>, gesture: Gesture = {}, delay = 0): void {
  run({ ...draft.work, ...parts }, gesture, delay);
  keeper.changed(draft.work);
}

function edited(gesture: Gesture, isTyped: boolean): void {
  change({ text: editor.doc.toString(), settings: editor.settings }, gesture, isTyped ? TYPING_DELAY : 0);
}

// ---- From a run to the page ----

/** Places in an earlier text are of no use. */
function checked(about: Draft, { model, diagnostics }: Checked): void {
  if (about !== draft) return;
  editor.showDiagnostics(diagnostics);
  if (!model) return sliders.enable();
  tuner.read(model);
  sliders.show();
  questions.showModel(model, draft.work);
}

function ran(about: Draft, result: Reported): void {
  const { report, diagnostics } = result;
  if (report) picture.show(report, about.gesture);
  const error = diagnostics.find(({ severity }) => severity === "error");
  const fault =
    error && sentence(`${error.range ? `Line ${error.line}: ` : ""}${error.text}`).replace(/`/g, "");
  picture.showFault(fault ?? "", !report);
  checked(about, result);
  dragging.ran(about, !!report);
}

function valueOf(wanted: string): string {
  const input = tuner.isReady ? tuner.inputs.find(({ name }) => name === wanted) : undefined;
  if (typeof input?.value !== "number") return "";
  const amount = withUnit(formatNumber(input.value, 6), input.siUnit);
  return input.kind === "param" ? `It is ${amount}.` : `It starts at ${amount}.`;
}

function setValues(inSi: Values): boolean {
  if (!tuner.isReady) return false;
  const named = tuner.inputs.filter(({ name }) => inSi.has(name));
  tuner.set(new Map(named.map(({ name, factor }) => [name, rounded(inSi.get(name)! / factor, 10)])), {});
  return true;
}

// ---- Names and files ----

function showName(name: string): void {
  nameField.value = name;
  document.title = `${name} – qdot`;
}

function append(statement: (freeName: (wanted: string) => string) => string): void {
  const { text } = draft.work;
  const freeName = (wanted: string): string => {
    let name = wanted;
    for (let n = 2; new RegExp(`\\b${name}\\b`).test(text); n++) name = wanted + n;
    return name;
  };
  editor.change({
    from: text.length,
    insert: `${text.endsWith("\n") ? "\n" : "\n\n"}${statement(freeName)}`,
  });
  layout.show("model");
}

/** Says what became of some files, and offers them back. */
function changeFiles(files: Attached, loss: string): void {
  const earlier = draft.work.files;
  change({ files });
  const undo = (): void => {
    change({ files: new Map([...draft.work.files, ...earlier]) });
    notices.clear("work");
  };
  if (loss) notices.say("work", loss, action("Take it back", undo));
}

function detach(name: string): void {
  changeFiles(new Map([...draft.work.files].filter(([other]) => other !== name)), `${name} was removed.`);
}

async function take(chosen: File[]): Promise<void> {
  const { models, files, complaints } = await readFiles(chosen, draft.work);
  for (const model of models) keeper.openNew(model);
  if (models.length === 0 && files.size > 0) {
    const replaced = [...files.keys()].filter((name) => draft.work.files.has(name)).join(", ");
    changeFiles(new Map([...draft.work.files, ...files]), replaced && `${replaced} was replaced.`);
    layout.show("questions");
  }
  if (complaints.length > 0) notices.say("work", complaints.join(" "));
}

// ---- Events ----

/** A field takes what was typed in it when it is left, which a key for saving or reloading does not do. */
function commitField(): void {
  const field = document.activeElement;
  if (!(field instanceof HTMLInputElement) || field.type !== "text") return;
  field.blur();
  field.focus();
}

// It captures, to come before the keeper saves.
addEventListener("beforeunload", commitField, { capture: true });
nameField.addEventListener("change", () => {
  showName(nameField.value.trim() || draft.work.name);
  change({ name: nameField.value }, draft.gesture);
});
chooser.addEventListener("change", () => {
  void take([...(chooser.files ?? [])]);
  chooser.value = "";
});
listenToDrops((files) => void take(files));

// The editor has these keys already. Other fields of text keep their own undoing.
addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.altKey || !(event.ctrlKey || event.metaKey)) return;
  const key = event.key.toLowerCase();
  const hasOwnHistory = (event.target as Element).closest("dialog, .questions input, .title, .cm-editor");
  if (key === "s") {
    commitField();
    saveModel(draft.work, notices);
  } else if (key === "o") chooser.click();
  else if (hasOwnHistory) return;
  else if (key === "y" || (key === "z" && event.shiftKey)) editor.redo();
  else if (key === "z") editor.undo();
  else return;
  event.preventDefault();
});

void keeper.restore();
