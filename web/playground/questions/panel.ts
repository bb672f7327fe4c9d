// The question box: a line that takes any command, forms that write that line, and the answers.
import type { CommandResult, Model } from "../../engine/types";
import type { Values } from "../editor/tuner";
import { type Child, html, note, replace, sentence } from "../report";
import { Runner, Stopped } from "../running/runner";
import { action, reasonOf, textField } from "../widgets";
import { type Work, fileNameOf, optionsOf, settingsOf } from "../work";
import { presentationOf } from "./answers";
import { DataFiles, type DataListener } from "./data";
import { FIT, FORMS, Fields, type Form, type Subject } from "./forms";
import { joinWords, questionIn, suggestedIn } from "./line";

const MOST_ANSWERS = 20;
const WITHOUT_MODEL = /^(-.*|help|examples|import)$/;

export interface QuestionListener extends Pick<DataListener, "append" | "remove"> {
  work(): Work;
  /** By name, in SI. Returns whether they could be set. */
  setValues(values: Values): boolean;
}

/** Those that a fit was given and those that it found, without the ones for single files. */
function settingsOfFit(words: string[], json: string): string[] {
  const { parameters } = JSON.parse(json) as { parameters: Record<string, { value: number }> };
  const given = words.flatMap((word, k) =>
    words[k - 1] === "--set" ? [word] : (/^--set=(.*)/.exec(word)?.[1] ?? []),
  );
  const found = Object.entries(parameters).map(([name, { value }]) => `${name}=${value}`);
  return [...given, ...found].filter((setting) => !/^[^=]*#/.test(setting));
}

export class Questions {
  private readonly line = textField({ "aria-label": "Question", placeholder: 'eval t --until "x < 0"' });
  private readonly tabs = FORMS.map((form) => action(form.title, () => this.showForm(form)));
  private readonly formHolder = html("div");
  private readonly suggestions = html("div", { class: "suggestions" });
  private readonly answers = html("div", { class: "answers", "aria-live": "polite" });
  readonly element: HTMLElement;
  private readonly data: DataFiles;
  private readonly runner = new Runner();
  private readonly subject: Subject = { sheets: [] };
  private form = FORMS[0];
  /** The names that the form was built with, and whether the user has changed it or the line since. */
  private builtFor = "";
  private isTouched = false;

  constructor(private readonly listener: QuestionListener) {
    this.data = new DataFiles({
      append: listener.append,
      remove: listener.remove,
      read: (sheets) => {
        this.subject.sheets = sheets;
        if (this.form === FIT) this.showForm(FIT);
      },
      fit: (sheet) => {
        this.subject.sheets = [sheet, ...this.subject.sheets.filter(({ name }) => name !== sheet.name)];
        this.showForm(FIT);
      },
    });
    const box = html(
      "form",
      { class: "card" },
      html("div", { class: "tabs", role: "group", "aria-label": "Kind of question" }, ...this.tabs),
      this.formHolder,
      html("div", { class: "row" }, this.line, html("button", { class: "primary" }, "Ask")),
      note("The line takes any command. `--help` lists them, and `eval --help` explains one."),
      this.suggestions,
    );
    box.addEventListener("input", () => (this.isTouched = true));
    box.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.line.value.trim()) void this.ask(this.line.value);
    });
    this.element = html(
      "section",
      { class: "questions", "aria-label": "Questions" },
      this.data.element,
      box,
      this.answers,
    );
  }

  clear(): void {
    this.runner.stop();
    this.answers.replaceChildren();
    this.suggestions.replaceChildren();
    this.subject.model = undefined;
    this.builtFor = "";
    this.showForm(FORMS[0]);
  }

  /** The answers so far are then about another model. */
  changed(work: Work): void {
    for (const answer of this.answers.children) answer.classList.add("outdated");
    void this.data.show(work.files);
  }

  showModel(model: Model, { text }: Work): void {
    this.subject.model = model;
    const suggested = suggestedIn(text);
    const names = JSON.stringify([model.inputs.map(({ name }) => name), model.duration, suggested]);
    if (names === this.builtFor) return;
    this.builtFor = names;
    if (!this.isTouched) this.showForm(this.form);
    const buttons = suggested.map((line) => action(line, () => this.ask((this.line.value = line))));
    replace(this.suggestions, buttons.length > 0 && "The model's comments ask:", ...buttons);
  }

  private showForm(form: Form): void {
    this.form = form;
    this.isTouched = false;
    this.tabs.forEach((tab, k) => (tab.ariaPressed = String(FORMS[k] === form)));
    const fields = new Fields(this.subject);
    const read = form.build(fields, this.subject);
    const write = (): string => (this.line.value = joinWords(read()));
    fields.element.addEventListener("input", write);
    write();
    replace(this.formHolder, note(form.help), fields.element);
  }

  private run(words: string[], work: Work): Promise<CommandResult> {
    const [command, ...rest] = words;
    const model = fileNameOf(work);
    const files = Object.fromEntries<string | Uint8Array>([...work.files, [model, work.text]]);
    const settings = settingsOf(work).flatMap((setting) => ["--set", setting]);
    const line = WITHOUT_MODEL.test(command) ? words : [command, model, ...settings, ...rest];
    return this.runner.call("command", line, { files });
  }

  /** Adds a card for the line, and fills it with what `answer` comes to. */
  private async card(line: string, answer: () => Promise<Child[]>): Promise<void> {
    const body = html(
      "div",
      {},
      html(
        "div",
        { class: "row" },
        "Working…",
        action("Stop", () => this.runner.stop()),
      ),
    );
    const again = action("Ask again", () => this.ask(line));
    const outdated = html(
      "div",
      { class: "row since" },
      html("span", {}, "The model has changed since."),
      again,
    );
    const card = html(
      "article",
      { class: "card answer", "aria-busy": "true" },
      html("h3", {}, line),
      outdated,
      body,
    );
    this.answers.prepend(card);
    this.answers.children[MOST_ANSWERS]?.remove();
    try {
      replace(body, ...(await answer()));
    } catch (error) {
      replace(
        body,
        error instanceof Stopped ? "Stopped." : html("pre", { class: "error" }, sentence(reasonOf(error))),
      );
    }
    card.ariaBusy = "false";
    if (card === this.answers.firstChild) card.scrollIntoView({ block: "nearest" });
  }

  private ask(line: string): Promise<void> {
    const work = this.listener.work();
    return this.card(line, async () => {
      const words = questionIn(line);
      const { flags, show } = presentationOf(words);
      const result = await this.run([...words, ...flags], work);
      const isFit = words[0] === "fit" && result.status === 0 && !words.includes("--help");
      const adopt =
        isFit && action("Put these values in the model", () => this.adopt(line, work), "primary adopt");
      return [...show(result), adopt];
    });
  }

  /** The fit runs again for its JSON. It is seeded, and ends at the same values. */
  private adopt(line: string, work: Work): Promise<void> {
    return this.card(line, async () => {
      const words = questionIn(line).filter((word, k, all) => word !== "-o" && all[k - 1] !== "-o");
      const result = await this.run([...words, "--json"], work);
      if (result.status !== 0) return presentationOf(words).show(result);
      const values = await this.valuesOf(settingsOfFit(words, result.stdout), work);
      if (values.size === 0) return ["Each file has values of its own, so the model was left as it is."];
      const card = this.answers.firstElementChild;
      if (this.listener.work() !== work || !this.listener.setValues(values))
        throw new Error("the model changed meanwhile, and was left as it is");
      card?.classList.remove("outdated");
      return ["The model now has the fitted values. Undo takes them back."];
    });
  }

  /** What the inputs that these settings name come to. A setting may be a formula, or a whole vector. */
  private async valuesOf(settings: string[], work: Work): Promise<Values> {
    const options = { ...optionsOf(work), settings: [...settingsOf(work), ...settings] };
    const { model, diagnostics } = await this.runner.call("check", work.text, options);
    if (!model) throw new Error(diagnostics[0].text);
    const names = new Set(settings.map((setting) => setting.split("=")[0].replace(/\s/g, "")));
    const isNamed = (name: string): boolean =>
      names.has(name) || names.has(name.replace(/\.[xyz]('?)$/, "$1"));
    return new Map(
      model.inputs.flatMap(({ name, value }) => (value !== null && isNamed(name) ? [[name, value]] : [])),
    );
  }
}
