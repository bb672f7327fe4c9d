// The page as a whole.
import { equilibriumCards, modeCards, potentialChart } from "./balance";
import { chartCard } from "./chart/chart";
import { Clip } from "./clip";
import type { Report } from "./data";
import { type Child, card, html, note } from "./dom";
import { freeBodyCard } from "./free_body";
import { Player, transport } from "./player";
import { plotCards, portrait, profile, siUnit } from "./plots";
import { Stage } from "./scene/stage";
import { derivationCard, eventCard, heading, messages, sourceCard, titleOf } from "./text";

function mechanism(report: Report, player: Player): Child[] {
  const stage = new Stage(report.scene, player, siUnit(report, "m"));
  const notes = [
    report.scene.spatial && "Drag, or use the arrow keys, to turn the view.",
    stage.drawnApart && "Bodies that would overlap are drawn apart.",
    !player.clip.resolved && "The motion is faster than the frames, so these are separate instants.",
  ].filter(Boolean);
  const animation = card("Animation", [], stage.sheet.element, notes.length > 0 && note(notes.join(" ")));
  return [animation, freeBodyCard(report, player, stage)];
}

/** A model without bodies is a point that moves among its coordinates. */
function configurationSpace(report: Report, player: Player): Child[] {
  const { coordinates, velocities } = report;
  const title = "Configuration space";
  if (coordinates.length === 0) return [];
  if (coordinates.length > 2) return [chartCard(profile(report, player.clip, title), player)];
  const upright = coordinates[1] ?? velocities[0];
  const plane = portrait(
    player.clip,
    coordinates.length > 1 ? title : "Phase plane",
    coordinates[0],
    upright,
    [upright],
  );
  return [chartCard(potentialChart(report, title) ?? plane, player)];
}

function section(title: string, ...content: Child[]): HTMLElement {
  return html("section", {}, html("h2", {}, title), ...content);
}

function show(report: Report): void {
  const player = new Player(new Clip(report.run));
  const hasBodies = report.scene.bodies.length > 0;
  const cards = (style: string, ...children: Child[]): HTMLElement =>
    html("div", { class: style }, ...children);
  document.title = titleOf(report);
  document.body.append(
    html(
      "main",
      {},
      heading(report),
      messages(report),
      html(
        "div",
        {},
        transport(player, siUnit(report, "s")),
        cards("motion", ...(hasBodies ? mechanism : configurationSpace)(report, player)),
        section("Plots", cards("cards", ...plotCards(report, player), eventCard(report, player))),
      ),
      section(
        "The mathematics",
        cards("column", sourceCard(report), derivationCard(report)),
        cards("cards pairs", ...equilibriumCards(report, player, hasBodies), ...modeCards(report)),
      ),
      html(
        "footer",
        {},
        `Made by qdot ${report.version}, from a run of ${report.steps.toLocaleString("en")} steps.`,
      ),
    ),
  );
  const goToLinkedTime = (): void => {
    const t = Number(/^#t=(.+)$/.exec(location.hash)?.[1]);
    if (Number.isFinite(t)) player.seek(t);
  };
  window.addEventListener("hashchange", goToLinkedTime);
  goToLinkedTime();
}

show(JSON.parse(document.getElementById("data")?.textContent ?? "") as Report);
