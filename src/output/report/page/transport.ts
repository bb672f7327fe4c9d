// The controls that move a player: its button, slider and speed, and the keyboard.
import { Menu, button, html, setAttributes, svg } from "./dom";
import { formatNumber, formatSteady, formatTime, rounded, withUnit } from "./format";
import { type Player, usualSpeed } from "./player";

const SPEED_SHARES = [2, 1, 0.5, 0.2, 0.1, 0.02];

export function playButton(player: Player): HTMLButtonElement {
  const icon = svg("path");
  const element = button(svg("svg", { viewBox: "0 0 16 16" }, icon), "Play", () => player.toggle());
  element.className = "play";
  player.follow(() => {
    icon.setAttribute("d", player.playing ? "M3 2h4v12H3zM9 2h4v12H9z" : "M4 2l10 6-10 6z");
    element.ariaLabel = element.title = player.playing ? "Pause" : "Play";
  });
  return element;
}

export class Transport {
  readonly element: HTMLElement;
  private readonly slider = html("input", { type: "range", step: "any", "aria-label": "Time" });
  private readonly speedMenu = new Menu("Speed", (index) => (this.player.chosenSpeed = this.speeds[index]));
  private speeds: number[] = [];
  private timeUnit = "";

  constructor(private readonly player: Player) {
    const { slider } = this;
    const clock = html("span", { class: "clock" });
    slider.addEventListener("input", () => player.seek(slider.valueAsNumber));
    player.follow(({ t }) => {
      slider.valueAsNumber = t;
      slider.ariaValueText = withUnit(player.playing ? formatSteady(t) : formatTime(t), this.timeUnit);
      clock.textContent = `t = ${slider.ariaValueText}`;
    });
    this.element = html(
      "div",
      { class: "transport" },
      playButton(player),
      slider,
      clock,
      this.speedMenu.element,
    );
  }

  /** The bar stays at the top while `below` scrolls by. What takes the focus there must not lie under it. */
  keepClear(below: HTMLElement): void {
    below.addEventListener("focusin", ({ target }) => {
      if (!(target instanceof Element) || this.element.contains(target) || !target.matches(":focus-visible"))
        return;
      const isUnder = target.getBoundingClientRect().top < this.element.getBoundingClientRect().bottom;
      if (isUnder) target.scrollIntoView({ block: "center" });
    });
  }

  /** Suits the controls to the player's clip. */
  show(timeUnit: string): void {
    const { clip, speed } = this.player;
    const round = (value: number): number => rounded(value, 2);
    this.timeUnit = timeUnit;
    setAttributes(this.slider, { min: clip.span[0], max: clip.span[1] });
    const speeds = [1, speed, ...SPEED_SHARES.map((share) => share * usualSpeed(clip))].map(round);
    this.speeds = [...new Set(speeds)].sort((a, b) => b - a);
    this.speedMenu.offer(this.speeds.map((each) => `${formatNumber(each)}×`));
    this.speedMenu.index = this.speeds.indexOf(round(speed));
  }
}

/**
 * Space plays and the arrows step, whatever was last clicked within `root`. A control that was reached by Tab
 * keeps the keys that operate it.
 */
export function listenToKeys(player: Player, root: HTMLElement, signal: AbortSignal): void {
  let tabbed = true;
  const onKey = (event: KeyboardEvent): void => {
    const { key, target } = event;
    if (key === "Tab") tabbed = true;
    if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey) return;
    if (!(target instanceof Element) || !(target === document.body || root.contains(target))) return;
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const keeps = (selector: string): boolean => tabbed && target.matches(selector);
    if (direction && !keeps(".overflows")) player.step(direction * (event.shiftKey ? 20 : 1));
    else if (key === " " && !keeps("button, select, summary")) player.toggle();
    else return;
    event.preventDefault();
    // A browser may work a clicked control by its keys even so.
    if (!tabbed && target instanceof HTMLElement) target.blur();
  };
  document.addEventListener("pointerdown", () => (tabbed = false), { signal, capture: true });
  document.addEventListener("keydown", onKey, { signal });
}
