// A run's events: as a list, and as marks on the plots.
import { type Marks, palette } from "./chart/spec";
import { type Clip, unpackDoubles } from "./clip";
import type { Events, Friction, Report } from "./data";
import { type Child, button, card, html, note, table } from "./dom";
import { axisTitle, formatCount, formatTime } from "./format";
import type { Player } from "./player";
import { type Range, rangeOf, width } from "./vector";

/** The run has a frame at each of these, however many events there are. */
const [FIRST_LISTED, LAST_LISTED] = [200, 50];
const MOST_TOTALS = 12;
const ROWS_IN_VIEW = 17;

const WORDS: Record<Events["kind"], string> = {
  stick: "sticks",
  slip: "slips",
  reverse: "reverses",
  impact: "impact",
  close: "closes",
  open: "lifts off",
  event: "event",
  slide: "slides along its switch",
  leave: "leaves its switch",
};

type Event = Pick<Events, "part" | "kind"> & { t: number };
const wordsFor = ({ part, kind }: Pick<Events, "part" | "kind">): string =>
  kind === "event" ? part : `${part} ${WORDS[kind]}`;

function inOrder(lists: Events[]): Event[] {
  return lists
    .flatMap(({ part, kind, times }) => Array.from(unpackDoubles(times), (t) => ({ t, part, kind })))
    .sort((a, b) => a.t - b.t);
}

/** Without the pairs of shapes that never press on one another. */
export const frictionsThatAct = (report: Report, clip: Clip): Friction[] =>
  report.frictions.filter(({ isPair, staticLimit }) => !isPair || rangeOf(clip.trace(staticLimit).y)[1] > 0);

/** From the frames if they hold every switch, and otherwise from the events, as far as all those were kept. */
export function stuckPeriods(report: Report, clip: Clip, friction: Friction): Range[] {
  if (report.framesAtEvents) return clip.periods(friction.stuck).filter((range) => width(range) > 0);
  if (friction.isPair) return [];
  const end = report.eventsGrouped ?? clip.span[1];
  const periods: Range[] = [];
  let since = clip.start.value(friction.stuck) > 0.5 ? clip.span[0] : undefined;
  for (const { t, kind } of inOrder(report.events.filter(({ part }) => part === friction.name))) {
    if (t > end) break;
    if (kind === "stick") since ??= t;
    if (since === undefined || (kind !== "slip" && kind !== "open")) continue;
    periods.push([since, t]);
    since = undefined;
  }
  return since === undefined ? periods : [...periods, [since, end]];
}

/** Where the marks of events say nothing of the run. */
export function groupedMarks(report: Report, clip: Clip): Marks[] {
  if (report.eventsGrouped === null) return [];
  const ranges: Range[] = [[report.eventsGrouped, clip.span[1]]];
  return [{ name: "too many events to mark each", colour: "c4", axis: "x", ranges }];
}

export function timeMarks(report: Report, clip: Clip): Marks[] {
  const marks: Marks[] = [];
  const frictions = frictionsThatAct(report, clip);
  const shaded = frictions.length <= 3 ? frictions : [];
  for (const [index, friction] of shaded.entries()) {
    const ranges = stuckPeriods(report, clip, friction);
    const colour = index === 0 ? "muted" : palette(index + 3);
    if (ranges.length > 0) marks.push({ name: `${friction.name} stuck`, colour, axis: "x", ranges });
  }
  const byName = new Map<string, Range[]>();
  for (const events of report.events) {
    if (events.kind === "stick" && marks.some(({ name }) => name === `${events.part} stuck`)) continue;
    const name = report.events.length > 5 ? WORDS[events.kind] : wordsFor(events);
    const lines = Array.from(unpackDoubles(events.times), (t): Range => [t, t]);
    byName.set(name, [...(byName.get(name) ?? []), ...lines]);
  }
  for (const [name, ranges] of byName)
    marks.push({ name, colour: palette(marks.length + 2), axis: "x", ranges });
  if (report.parting !== null) {
    const ranges: Range[] = [[report.parting, clip.span[1]]];
    marks.push({ name: "a more accurate run differs", colour: palette(3), axis: "x", ranges });
  }
  return [...marks, ...groupedMarks(report, clip)];
}

function totalsOf(report: Report, count: number): string {
  const totals = new Map<string, number>();
  for (const events of report.events) {
    const name = report.events.length > MOST_TOTALS ? WORDS[events.kind] : wordsFor(events);
    totals.set(name, (totals.get(name) ?? 0) + events.count);
  }
  return `${formatCount(count)} in all (${[...totals].map(([name, n]) => `${name}: ${formatCount(n)}`).join("; ")}).`;
}

export function eventCard(report: Report, player: Player): Child {
  const count = report.events.reduce((sum, events) => sum + events.count, 0);
  if (count === 0) return undefined;
  const rowOf = (event: Event): Child[] => {
    const time = formatTime(event.t);
    return [wordsFor(event), button(time, `Go to t = ${time}`, () => player.seek(event.t))];
  };
  const all = inOrder(report.events);
  const first = all.slice(0, FIRST_LISTED);
  const last = report.eventsGrouped === null ? all.slice(Math.max(FIRST_LISTED, count - LAST_LISTED)) : [];
  const skipped = count - first.length - last.length;
  const gap = skipped > 0 ? [[html("i", {}, `${formatCount(skipped)} more`), ""]] : [];
  const list = table(
    ["", axisTitle("t", report.hasUnits ? "s" : "")],
    [...first.map(rowOf), ...gap, ...last.map(rowOf)],
  );
  list.classList.add("events");
  return card(
    "Events",
    [],
    count > 8 && note(totalsOf(report, count) + (count > ROWS_IN_VIEW ? " The list scrolls." : "")),
    list,
  );
}
