// Working the playground as a user does. $QDOT_PLAYGROUND names the page if it is not build-web/qdot.html.
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { pathToFileURL } from "node:url";

import { watch } from "../output/report/browser.js";

export const PAGE = resolve(process.env.QDOT_PLAYGROUND ?? "build-web/qdot.html");
export const ADDRESS = pathToFileURL(PAGE).href;

/** Repeats a check until it passes. */
export async function eventually(check) {
  for (const end = Date.now() + 20_000; ; await pause(40)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

export class Tab {
  static async open(context, faults, address = ADDRESS) {
    const tab = Object.assign(new Tab(), { page: await context.newPage() });
    watch(tab.page, (fault) => faults.push(fault));
    await tab.page.goto(address);
    await tab.drawn();
    return tab;
  }

  drawn() {
    return this.page.locator(".picture .report:not([data-earlier])").waitFor({ state: "attached" });
  }

  /** Does something that opens another model, and waits for its picture. */
  async opens(act) {
    await this.page.evaluate(() =>
      document.querySelector(".picture .report")?.setAttribute("data-earlier", ""),
    );
    await act();
    await this.drawn();
  }

  /** Goes to a link's fragment, without loading the page again. */
  follow(link) {
    return this.page.evaluate((hash) => void (location.hash = hash), new URL(link).hash);
  }

  async reload() {
    await this.page.reload();
    await this.drawn();
  }

  click(name) {
    return this.page
      .locator(`button:is(:text-is("${name}"), [aria-label="${name}"]):visible`)
      .first()
      .click();
  }

  slider(name) {
    return this.page.locator(`.sliders [type=range][aria-label="${name}"]`);
  }

  /** Types a value into the field of that label. */
  async enter(label, value) {
    const field = this.page.locator(`[type=text][aria-label="${label}"]`);
    await eventually(async () => assert.ok(await field.isEnabled()));
    await field.press("Control+a");
    await this.page.keyboard.type(value);
    await this.page.keyboard.press("Enter");
  }

  async text() {
    return (await this.page.locator(".cm-line").allTextContents()).join("\n");
  }

  /** Waits until the editor's text, or that of some elements, matches. */
  shows(pattern, selector) {
    const read = async () =>
      selector ? (await this.page.locator(selector).allTextContents()).join("\n") : this.text();
    return eventually(async () => assert.match(await read(), pattern));
  }

  async typeAtEnd(text) {
    await this.page.locator(".cm-content").focus();
    await this.page.keyboard.press("Control+End");
    await this.page.keyboard.type(text);
  }

  /** Drops files, given by name as texts or as arrays of bytes, on the editor. */
  drop(files) {
    return this.page.locator(".cm-content").evaluate((editor, files) => {
      const transfer = new DataTransfer();
      for (const [name, content] of Object.entries(files))
        transfer.items.add(new File([Array.isArray(content) ? new Uint8Array(content) : content], name));
      const event = new Event("drop", { bubbles: true, cancelable: true });
      editor.dispatchEvent(Object.assign(event, { dataTransfer: transfer }));
    }, files);
  }

  async openExample(title) {
    await this.click("Gallery");
    await this.opens(() => this.page.locator(".examples b").getByText(title, { exact: true }).click());
  }

  /** Each of the user's models, as the gallery lists it. */
  async ownModels() {
    await this.click("Gallery");
    const items = this.page.locator(".own li", { hasText: "Delete" }).locator(".choice");
    const texts = await items.allTextContents();
    await this.page.keyboard.press("Escape");
    return texts;
  }

  /** Asks what the line holds, or this. */
  async ask(line) {
    if (line) await this.page.locator('[aria-label="Question"]').fill(line);
    await this.click("Ask");
    const answer = this.page.locator('.answer:first-child[aria-busy="false"]');
    await answer.waitFor();
    return answer;
  }

  /** The numbers that `eval` or `solve` answers with. */
  async numbers(line) {
    const answer = await this.ask(line);
    const cells = await answer.locator("td:nth-child(2)").allTextContents();
    assert.ok(cells.length > 0, await answer.textContent());
    return cells.map((cell) => Number(cell.normalize("NFKC").replace("×10", "e").replaceAll("−", "-")));
  }

  /** The name and the text of the file that a button, or an action, saves. Firefox tells a test nothing of downloads. */
  async saved(button) {
    await this.page.evaluate(() => {
      const create = URL.createObjectURL;
      URL.createObjectURL = (blob) => create((window.savedBlob = blob));
      HTMLAnchorElement.prototype.click = function () {
        window.savedName = this.download;
      };
    });
    await (typeof button === "string" ? this.click(button) : button());
    return this.page.evaluate(async () => ({ name: window.savedName, text: await window.savedBlob.text() }));
  }

  /** The middle of a body in the animation, on the screen. */
  placeOf(name) {
    return this.page
      .locator(`.picture .stage > g:not(.ghost) > [data-name="${name}"]`)
      .first()
      .evaluate((path) => {
        const { x, y, width, height } = path.getBoundingClientRect();
        return [x + width / 2, y + height / 2];
      });
  }
}
