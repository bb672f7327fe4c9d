// The free-body diagram of one body at the player's time, and the table of its forces.
import type { Instant } from "../clip";
import type { Report } from "../data";
import { Menu, card, html, note, replace, row, scroller } from "../dom";
import { axisTitle, formatLike } from "../format";
import type { Player } from "../player";
import { siUnit } from "../plots";
import type { Viewpoint } from "../scene/camera";
import { Sheet } from "../scene/pen";
import type { Stage } from "../scene/stage";
import { type Vec, ZERO, add, norm } from "../vector";
import { type Subject, drawDiagram } from "./diagram";
import { Loading, ROUNDING, styleOf, titleOf } from "./loading";

const MOST_IDLE_ROWS = 8; // with more forces, those that are zero for now are left out

export class FreeBody {
  readonly element: HTMLElement;
  private readonly sheet = new Sheet("free-body", "Free-body diagram", () => {
    this.table.style.minHeight = "";
    this.draw();
  });
  private readonly menu = new Menu("Body", () => {
    this.table.style.minHeight = "";
    this.choose();
    this.draw();
  });
  private readonly headings = html("thead");
  private readonly rows = html("tbody");
  private readonly table = html(
    "div",
    {},
    scroller(html("table", { class: "forces" }, this.headings, this.rows)),
    note("With the inertia force −ma, they sum to zero."),
  );
  private readonly doubts = html("div", { class: "doubts" });
  private readonly lengthened = note("Hollow arrows are drawn longer than to scale.");
  private shown?: { report: Report; stage: Stage; choices: number[] };
  private subject?: Subject;
  private isTableOnScreen = true;

  constructor(
    private readonly player: Player,
    private readonly viewpoint: Viewpoint,
  ) {
    this.element = card(
      "Free body",
      [this.menu.element],
      this.sheet.element,
      this.table,
      this.doubts,
      this.lengthened,
    );
    // Rows come and go as the run plays. The table keeps the most room that it has needed, so the page stays still.
    const keepRoom = (): string => (this.table.style.minHeight = `${this.table.offsetHeight}px`);
    new ResizeObserver(() => requestAnimationFrame(keepRoom)).observe(this.rows);
    new IntersectionObserver((changes) => {
      this.isTableOnScreen = changes[changes.length - 1].isIntersecting;
    }).observe(this.table);
    viewpoint.control(this.sheet.element);
    viewpoint.listeners.push(() => this.draw());
    player.follow(() => this.draw());
  }

  /** It is drawn when the player next moves. */
  show(report: Report, stage: Stage | undefined): void {
    const { bodies, spatial } = report.scene;
    const choices = [...bodies.keys()].filter((i) => bodies[i].forces.length + bodies[i].couples.length > 0);
    this.shown = stage && choices.length > 0 ? { report, stage, choices } : undefined;
    this.element.hidden = !this.shown;
    const moving = choices.findIndex((index) => !bodies[index].fixed);
    this.menu.offer(
      choices.map((index) => bodies[index].label),
      Math.max(moving, 0),
    );
    this.menu.element.hidden = choices.length < 2;
    const title = choices.length === 1 ? `Free body: ${bodies[choices[0]].label}` : "Free body";
    this.element.querySelector("h3")?.replaceChildren(title);
    const columns = [...["x", "y", "z"].slice(0, spatial ? 3 : 2), "size"];
    replace(this.headings, row(["", ...columns.map((name) => axisTitle(name, siUnit(report, "N")))], "th"));
    this.choose();
  }

  private choose(): void {
    this.subject = undefined;
    if (!this.shown) return;
    const { report, stage, choices } = this.shown;
    const index = choices[this.menu.index];
    const loading = new Loading(report.scene.bodies[index], this.player.clip, stage.plan.survey.size);
    const [forceUnit, momentUnit] = ["N", "N*m"].map((unit) => siUnit(report, unit));
    this.subject = { loading, shape: stage.plan.shapes[index], forceUnit, momentUnit };
    const reasons = new Set(
      [...loading.forces, ...loading.couples].flatMap((each) => each.undetermined ?? []),
    );
    replace(
      this.doubts,
      loading.forces.length + loading.couples.length === 0 && note("No lasting force acts on it."),
      ...[...reasons].map((reason) => note(`Where marked “?”, the true force is not determined: ${reason}.`)),
    );
  }

  /** Each force has four digits of its own, as far as the rounding of the largest allows. */
  private tabulate({ loading }: Subject, now: Instant): void {
    const largest = loading.largestAt(now);
    const cells = (vector: Vec, size: number): string[] =>
      [...vector.slice(0, this.viewpoint.vertical ? 3 : 2), norm(vector)].map((value) =>
        Math.abs(value) > ROUNDING * largest ? formatLike(value, size) : "0",
      );
    const forces = loading.forces.length > MOST_IDLE_ROWS ? loading.forcesAt(now) : loading.forces;
    const rows = forces.map((force) => {
      const vector = now.point(force.vector);
      const name = html("span", { class: `swatch ${styleOf(force)}` }, titleOf(force, loading.forces, now));
      return row([name, ...cells(vector, norm(vector))]);
    });
    const sum = loading.forces.reduce((total, force) => add(total, now.point(force.vector)), ZERO);
    this.table.hidden = loading.forces.length === 0;
    replace(this.rows, ...rows, row(["sum", ...cells(sum, largest).slice(0, -1), ""]));
  }

  private draw(): void {
    const { subject, sheet } = this;
    if (!subject) return;
    if (this.isTableOnScreen || this.table.hidden || !this.player.playing)
      this.tabulate(subject, this.player.now);
    if (!sheet.size) return;
    const { pen, anyLengthened } = drawDiagram(subject, this.player.now, this.viewpoint, sheet.size);
    this.lengthened.style.visibility = anyLengthened ? "" : "hidden";
    sheet.show(pen);
  }
}
