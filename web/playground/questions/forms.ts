// Forms for the usual questions. Each only writes the words of a command.
import type { Model } from "../../engine/types";
import { html, rounded } from "../report";
import { textField } from "../widgets";
import { splitList } from "./line";

export interface Sheet {
  name: string;
  columns: string[];
}

/** What a form offers, and starts with. */
export interface Subject {
  model?: Model;
  sheets: Sheet[];
}

export interface Form {
  title: string;
  help: string;
  /** Adds its fields, and returns the way to read them. */
  build(fields: Fields, subject: Subject): () => string[];
}

const MOST_NAMES = 200;

const namesOf = ({ model }: Subject, ...kinds: string[]): string[] =>
  (model?.inputs ?? [])
    .flatMap(({ kind, name }) => (kinds.includes(kind) ? [name] : []))
    .slice(0, MOST_NAMES);
const inputsOf = (subject: Subject): string[] => namesOf(subject, "param", "coord", "velocity", "state");
/** A rotation is no input, so a model that has only those offers a rate. */
const firstCoordinate = (subject: Subject): string =>
  namesOf(subject, "coord")[0] ?? namesOf(subject, "velocity", "state")[0] ?? "";
const option = (flag: string, value: string): string[] => (value ? [flag, value] : []);

export class Fields {
  readonly element = html("div", { class: "fields" });

  constructor(private readonly subject: Subject) {}

  text(label: string, value = "", placeholder = ""): HTMLInputElement {
    return this.add(label, textField({ value, placeholder }));
  }

  /** A choice is its own value, or a pair of a value and a text. */
  menu(label: string, choices: (string | [string, string])[]): HTMLSelectElement {
    return this.add(label, offer(html("select"), choices));
  }

  checks(label: string, names: string[]): () => string[] {
    const boxes = names.map((value) => html("input", { type: "checkbox", value }));
    const labels = boxes.map((box) => html("label", {}, box, box.value));
    this.element.append(html("fieldset", {}, html("legend", {}, label), ...labels));
    return () => boxes.filter((box) => box.checked).map((box) => box.value);
  }

  /** A menu whose choice is a flag, and a field for the value of those flags that take one. */
  flag(
    label: string,
    choices: [flag: string, text: string, value?: string, hint?: string][],
  ): () => string[] {
    const menu = this.menu(
      label,
      choices.map(([flag, text]) => [flag, text]),
    );
    const field = this.text("");
    const follow = (): void => {
      const [, text, value, hint] = choices[menu.selectedIndex];
      field.parentElement!.hidden = value === undefined;
      Object.assign(field, { value: value ?? "", placeholder: hint ?? "", ariaLabel: text });
    };
    menu.addEventListener("input", follow);
    follow();
    return () =>
      field.parentElement!.hidden ? [menu.value].filter(Boolean) : [menu.value, field.value.trim()];
  }

  when(): () => string[] {
    const { model } = this.subject;
    const rough = model?.parts.find(({ kind, name }) => kind === "friction" && name);
    const condition = rough ? `${rough.name}.stuck` : `${firstCoordinate(this.subject)} < 0`;
    return this.flag("When", [
      ["--at", "at the time", `${model?.duration ?? 1}${model?.hasUnits ? " s" : ""}`],
      ["--until", "as soon as", condition],
      ["", "at the start"],
      ["--equilibrium", "in equilibrium"],
      ["--steady", "in steady motion"],
    ]);
  }

  /** An input, and a range from half its value to twice that. */
  range(label: string, none?: string): () => { name: string; range: string; unit: string } {
    const menu = this.menu(label, [
      ...(none ? [["", none] as [string, string]] : []),
      ...inputsOf(this.subject),
    ]);
    const ends = [this.text("From"), this.text("To")];
    const chosen = (): Model["inputs"][number] | undefined =>
      this.subject.model?.inputs.find(({ name }) => name === menu.value);
    const follow = (): void => {
      const { value, factor = 1, unit = "" } = chosen() ?? {};
      const bounds = value ? [value / factor / 2, (2 * value) / factor].sort((a, b) => a - b) : [0, 1];
      ends.forEach((end, k) => {
        end.value = `${rounded(bounds[k], 3)} ${unit}`.trim();
        end.parentElement!.hidden = !menu.value;
      });
    };
    menu.addEventListener("input", follow);
    follow();
    return () => {
      const { unit = "", siUnit = "" } = chosen() ?? {};
      // Beside a slider, a bare number is in the slider's unit.
      const bounds = ends.map(({ value }) =>
        value
          .trim()
          .replace(/^[-+]?[\d.]+(e[-+]?\d+)?$/i, `$& ${unit}`)
          .trim(),
      );
      return { name: menu.value, range: bounds.join(":"), unit: unit === siUnit ? "" : unit };
    };
  }

  private add<Control extends HTMLElement>(label: string, control: Control): Control {
    if (label) control.ariaLabel = label;
    this.element.append(html("label", {}, html("span", {}, label), control));
    return control;
  }
}

function offer(menu: HTMLSelectElement, choices: (string | [string, string])[]): HTMLSelectElement {
  const pairs = choices.map((choice) => (typeof choice === "string" ? [choice, choice] : choice));
  menu.replaceChildren(...pairs.map(([value, text]) => html("option", { value }, text)));
  return menu;
}

/** The second is chosen, since the first is usually the time. */
export function offerColumns(menu: HTMLSelectElement, { columns }: Sheet): HTMLSelectElement {
  const choices = columns
    .slice(0, MOST_NAMES)
    .map((header, k): [string, string] => [`${k + 1}`, header || `column ${k + 1}`]);
  offer(menu, choices).selectedIndex = Math.min(1, choices.length - 1);
  return menu;
}

export const FIT: Form = {
  title: "Fit",
  help: "Which values match your measurements? Drop a data file on this page, or choose it with Open.",
  build(fields, subject) {
    const { sheets } = subject;
    if (sheets.length === 0) return () => [];
    const file = fields.menu(
      "Data",
      sheets.map(({ name }) => name),
    );
    const column = offerColumns(fields.menu("Its column", []), sheets[0]);
    file.addEventListener("input", () => offerColumns(column, sheets[file.selectedIndex]));
    const measured = fields.text("Is a measurement of", firstCoordinate(subject));
    const free = fields.checks("Values to fit", inputsOf(subject));
    return () => [
      ...["fit", file.value, "--match", `${measured.value.trim()}=${column.value}`],
      ...free().flatMap((name) => ["--free", name]),
      ...["-o", "fit.svg"],
    ];
  },
};

export const FORMS: Form[] = [
  {
    title: "Evaluate",
    help: "Where, how fast, with what force, and when? End a quantity in `-> cm` for that unit.",
    build(fields, subject) {
      const x = firstCoordinate(subject);
      const wanted = fields.text("Quantities", x ? `t, ${x}, ${x}'` : "t");
      const when = fields.when();
      return () => ["eval", ...splitList(wanted.value), ...when()];
    },
  },
  {
    title: "Solve",
    help: "What value makes something happen, or makes it best?",
    build(fields, subject) {
      const x = firstCoordinate(subject);
      const unknown = fields.range("Find");
      const aim = fields.flag("Aim", [
        ["--so-that", "so that", `${x} == 0`],
        ["--maximize", "to make greatest", x],
        ["--minimize", "to make least", x],
      ]);
      const when = fields.when();
      return () => {
        const { name, range, unit } = unknown();
        return ["solve", "--find", `${name}=${range}${unit && ` -> ${unit}`}`, ...aim(), ...when()];
      };
    },
  },
  {
    title: "Modes",
    help: "The frequencies, damping and shapes of small oscillations.",
    build(fields) {
      const about = fields.flag("About", [
        ["", "the nearest equilibrium"],
        ["--stable", "the nearest stable equilibrium"],
        ["--steady", "the steady motion"],
        ["--here", "the start"],
      ]);
      const friction = fields.flag("Dry friction", [
        ["", "locks where it is stuck"],
        ["--frictionless", "is left out"],
      ]);
      return () => ["modes", ...about(), ...friction()];
    },
  },
  {
    title: "Sweep",
    help: "How does a result depend on a param or a start value?",
    build(fields, subject) {
      const wanted = fields.text("Quantities", firstCoordinate(subject));
      const varied = fields.range("Vary");
      const count = fields.text("Runs", "50");
      const when = fields.when();
      const file = fields.menu("Show", [
        ["sweep.svg", "a figure"],
        ["sweep.csv", "a CSV file"],
      ]);
      return () => {
        const { name, range } = varied();
        const vary = `${name}=${range}:${count.value.trim()}`;
        return ["sweep", ...splitList(wanted.value), "--vary", vary, ...when(), "-o", file.value];
      };
    },
  },
  {
    title: "Periodic",
    help: "A motion that repeats, with its period and its stability.",
    build(fields, subject) {
      const wanted = fields.text("Over one period", `highest(${firstCoordinate(subject)})`);
      const period = fields.text("Period of the drive", "", "none, or 2*pi/w");
      const followed = fields.range("Follow as this changes", "nothing");
      return () => {
        const { name, range } = followed();
        const follow = name ? ["--follow", `${name}=${range}`, "-o", "branch.svg"] : [];
        return [
          "periodic",
          ...splitList(wanted.value),
          ...option("--period", period.value.trim()),
          ...follow,
        ];
      };
    },
  },
  {
    title: "Derive",
    help: "The equations of motion, or any result, in symbols.",
    build(fields, subject) {
      const x = firstCoordinate(subject);
      const what = fields.flag("Give", [
        ["", "the equations of motion"],
        ["--steps", "a worked solution"],
        ["--solved", "the accelerations"],
        ["--hamiltonian", "Hamilton's equations"],
        ["--about", "small oscillations about", `${x} = 0`],
      ]);
      const wanted = fields.text("Or formulas for", "", `${x}''`);
      const assumed = fields.text("Assuming", "", `${x}' > 0`);
      return () => [
        ...["derive", ...splitList(wanted.value), ...what()],
        ...splitList(assumed.value).flatMap((condition) => ["--assume", condition]),
      ];
    },
  },
  FIT,
];
