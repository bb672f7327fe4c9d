// A slider and a field for each param and start value.
import type { Input } from "../engine/types";
import type { Tuner } from "./editor/tuner";
import { formatName, formatUnit, html, note, replace, roundAbove, rounded } from "./report";
import type { Gesture } from "./running/live";
import { action, textField } from "./widgets";
import type { Settings } from "./work";

const MOST_ROWS = 40;
const HALF_TURNS: Record<string, number> = { deg: 180, "°": 180, rad: 3.14, rev: 0.5 };

/** A round range about the value. A param keeps its sign, since most are masses, lengths and coefficients. */
function rangeFor(
  { kind, unit, structural }: Input,
  value: number,
): { min: number; max: number; step: number } {
  const size = Math.abs(value);
  const half = Object.hasOwn(HALF_TURNS, unit) ? HALF_TURNS[unit] : 0;
  let reach = size > 0 ? roundAbove(2 * size) : kind === "velocity" ? 5 : 1;
  if (size < half) reach = kind === "param" && size < half / 2 ? half / 2 : half;
  const isCount = structural && Number.isInteger(value);
  const step = isCount
    ? 1
    : size < half && half > 90
      ? 1
      : rounded(10 ** Math.floor(Math.log10(reach / 100)), 1);
  const isSigned = kind !== "param" || value === 0;
  return { min: value < 0 || isSigned ? -reach : 0, max: reach, step };
}

/** A decimal comma is read too, unless it might group thousands. NaN for anything else. */
function parseNumber(text: string): number {
  const plain = text.trim().replace(/[−–]/g, "-");
  const pointed = /[1-9]\d*,\d{3}$/.test(plain) ? plain : plain.replace(",", ".");
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(pointed) ? Number(pointed) : NaN;
}

class Row {
  readonly element: HTMLElement;
  private readonly slider: HTMLInputElement;
  private readonly field: HTMLInputElement;
  private gesture: Gesture = {};
  private value?: number;

  constructor(
    private input: Input,
    tuner: Tuner,
  ) {
    const { name, unit } = input;
    const slider = (this.slider = html("input", { type: "range", "aria-label": name }));
    const field = (this.field = textField({ "aria-label": unit ? `${name} in ${unit}` : name }));
    const set = (value: number, gesture: Gesture): void => tuner.set(new Map([[name, value]]), gesture);

    for (const start of ["pointerdown", "blur"]) slider.addEventListener(start, () => (this.gesture = {}));
    slider.addEventListener("input", () => {
      this.write(rounded(slider.valueAsNumber, 12));
      set(this.value!, this.gesture);
    });
    // Let go at an end, it reaches further.
    slider.addEventListener("change", () => {
      if (this.value && Math.abs(this.value) >= Number(slider.max) && !Object.hasOwn(HALF_TURNS, unit))
        this.fit();
    });
    field.addEventListener("input", () => field.setCustomValidity(""));
    field.addEventListener("change", () => {
      const value = parseNumber(field.value);
      if (!Number.isFinite(value)) {
        field.setCustomValidity(
          `Write a number${unit && ` of ${unit}`}, such as 2.5. A formula goes in the text.`,
        );
        return void field.reportValidity();
      }
      this.write(value);
      this.fit();
      set(value, {});
    });
    const label = html("span", { class: "name", title: name }, formatName(name));
    this.element = html("div", { class: "input" }, label, slider, field, html("span", {}, formatUnit(unit)));
  }

  show(input: Input, isConstrained: boolean): void {
    this.input = input;
    const mayMove = input.guess && isConstrained;
    this.element.classList.toggle("guess", mayMove);
    this.field.title = mayMove ? "A guess, which the constraints may move" : "";
    const value = input.value === null ? undefined : rounded(input.value / input.factor, 7);
    const isPlaced = this.slider.max !== "";
    if (value === this.value && isPlaced) return;
    this.write(value);
    const { min, max, step } = this.slider;
    const fits = value !== undefined && value >= Number(min) && value <= Number(max);
    if (isPlaced && fits && (value === 0 || Math.abs(value) >= Number(step)))
      this.slider.valueAsNumber = value;
    else this.fit();
  }

  private write(value?: number): void {
    this.value = value;
    this.field.value = String(value ?? "");
    this.field.setCustomValidity("");
    this.slider.ariaValueText = `${value ?? "no value"} ${this.input.unit}`;
  }

  private fit(): void {
    Object.assign(this.slider, rangeFor(this.input, this.value ?? 1));
    this.slider.valueAsNumber = this.value ?? 0;
  }
}

export class Sliders {
  private readonly groups = html("fieldset", { class: "inputs" });
  private readonly overrides = html("div", { class: "overrides" });
  private readonly filter = textField({
    "aria-label": "Find a name",
    placeholder: "Find a name",
    hidden: "",
  });
  readonly element = html("div", {}, this.filter, this.groups, this.overrides);
  private readonly headings = [html("h3", {}, "Parameters"), html("h3", {}, "Start")];
  private readonly remark = note("");
  private rows = new Map<string, Row>();
  private settings = "";

  constructor(private readonly tuner: Tuner) {
    this.filter.addEventListener("input", () => this.show());
  }

  clear(): void {
    this.rows.clear();
    this.filter.value = "";
    this.filter.hidden = true;
    this.groups.replaceChildren();
  }

  /** Shows the tuner's inputs. A row that stays keeps its range and the focus. */
  show(): void {
    const { inputs } = this.tuner;
    this.filter.hidden = inputs.length <= MOST_ROWS;
    const found = inputs.filter(({ name }) => this.filter.hidden || name.includes(this.filter.value.trim()));
    const earlier = this.rows;
    this.rows = new Map();
    const rowOf = (input: Input): HTMLElement => {
      const key = [input.kind, input.name, input.unit].join(" ");
      const row = earlier.get(key) ?? new Row(input, this.tuner);
      this.rows.set(key, row);
      row.show(input, this.tuner.isConstrained);
      return row.element;
    };
    const shown = found.slice(0, MOST_ROWS);
    const groups = this.headings.flatMap((heading, isStart) => {
      const rows = shown.filter(({ kind }) => (kind !== "param") === !!isStart).map(rowOf);
      return rows.length > 0 ? [heading, ...rows] : [];
    });
    this.remark.textContent = `These are the first ${MOST_ROWS} of ${found.length}.`;
    replace(this.groups, ...groups, found.length > MOST_ROWS && this.remark);
    this.enable();
  }

  /** They work only while the places of their values are known. */
  enable(): void {
    this.groups.disabled = !this.tuner.isReady;
  }

  showSettings(settings: Settings): void {
    const listed = [...settings].slice(0, 5 * MOST_ROWS);
    if (this.settings === JSON.stringify(listed)) return;
    this.settings = JSON.stringify(listed);
    const chips = listed.map(([name, value]) => {
      const chip = action(`${name} = ${value} ×`, () => this.tuner.unset(name));
      chip.ariaLabel = chip.title = `Take ${name} from the text again`;
      return chip;
    });
    replace(this.overrides, chips.length > 0 && "Set beside the text:", ...chips);
  }
}
