// What a command printed and wrote, as it is best read on a page.
import type { CommandResult } from "../../engine/types";
import { toBase64 } from "../keeping/format";
import {
  type Child,
  type Step,
  derivationCard,
  download,
  formatNumber,
  formatUnit,
  html,
  note,
  table,
} from "../report";
import { action } from "../widgets";

const MOST_SHOWN = 50_000; // characters
const MOST_TYPESET = 24_000;
const MOST_FIGURE_BYTES = 8 << 20;
const FIGURES: Record<string, string> = { svg: "image/svg+xml", png: "image/png" };

interface Value {
  value: number | null | (number | null)[];
  unit: string;
}

function saveButton(name: string, content: BlobPart): HTMLElement {
  const file = new Blob([content], { type: "application/octet-stream" });
  return action(`Save ${name}`, () => download(file, name));
}

function printed(text: string, style = ""): Child[] {
  const isCut = text.length > MOST_SHOWN;
  return [
    text && html("pre", { class: style, tabindex: 0 }, text.slice(0, MOST_SHOWN).trimEnd()),
    isCut && note("This is only the beginning."),
  ];
}

/** The plain output of `eval` and `solve` is bare numbers. Their JSON has the names and the units. */
function values(json: string): Child[] {
  const { found = {}, results = [] } = JSON.parse(json) as {
    found?: Record<string, Value>;
    results?: (Value & { expression: string })[];
  };
  const number = (value: number | null): string => (value === null ? "no value" : formatNumber(value, 8));
  const rows = [...Object.entries(found), ...results.map((each) => [each.expression, each] as const)];
  const cells = rows.map(([name, { value, unit }]) => [
    html("code", {}, name),
    Array.isArray(value) ? `(${value.flat().map(number).join(", ")})` : number(value),
    formatUnit(unit),
  ]);
  return [html("div", { class: "values" }, table(["Quantity", "Value", "Unit"], cells))];
}

/** The Markdown of `derive` has headings, paragraphs and displayed formulas, with an empty line between. */
function formulas(markdown: string): Child[] {
  if (markdown.length > MOST_TYPESET) return [...printed(markdown), saveButton("derivation.md", markdown)];
  const items: Step[] = [{ title: "", lines: [] }];
  for (const block of markdown.trim().split("\n\n")) {
    const { lines } = items[items.length - 1];
    if (block.startsWith("## ")) items.push({ title: block.slice(3), lines: [] });
    else if (block.startsWith("$$")) lines.push({ latex: block.slice(2, -2).trim() });
    else lines.push({ text: block.replace(/\\([^\p{L}\p{N}\s])/gu, "$1") });
  }
  return [derivationCard({ items, notes: [] })];
}

function written(name: string, bytes: Uint8Array): Child[] {
  const type = FIGURES[name.slice(-3).toLowerCase()];
  // As an image, a figure can run no script.
  const figure =
    type &&
    bytes.length < MOST_FIGURE_BYTES &&
    html("img", { src: `data:${type};base64,${toBase64(bytes)}`, alt: name });
  const rows = /\.csv$/i.test(name)
    ? printed(new TextDecoder().decode(bytes.subarray(0, 2 * MOST_SHOWN)))
    : [];
  return [figure, ...rows, saveButton(name, bytes)];
}

export interface Presentation {
  /** To add to the command. */
  flags: string[];
  show(result: CommandResult): Child[];
}

export function presentationOf(words: string[]): Presentation {
  const [command] = words;
  const isPlain = words.some((word) => /^(--(json|help|format|verify)\b|-h$)/.test(word));
  const plain = (text: string): Child[] => [
    ...printed(text),
    text.length > MOST_SHOWN && saveButton("answer.txt", text),
  ];
  let [flags, read]: [string[], typeof plain] = [[], plain];
  if (!isPlain && (command === "eval" || command === "solve")) [flags, read] = [["--json"], values];
  if (!isPlain && command === "derive") [flags, read] = [["--format", "markdown"], formulas];
  return {
    flags,
    show: ({ status, stdout, stderr, files }) => [
      ...printed(stderr, status === 0 ? "warning" : "error"),
      ...(stdout ? read(stdout) : []),
      ...Object.entries(files).flatMap(([name, bytes]) => written(name, bytes)),
    ],
  };
}
