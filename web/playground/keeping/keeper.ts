// Which work a tab shows, and saving it as it changes.
//
// An example, a link or a handout becomes a work of its own when it is first changed, so opening one overwrites
// nothing. The tab's entry in the history says what a reload shows.
import { html } from "../report";
import { type Notices, reasonOf } from "../widgets";
import type { Work } from "../work";
import { isLink, workIn } from "./link";
import { examples, handout } from "./page";
import { Shelf, type Slot, type Trouble, newSlot } from "./shelf";

const FIRST_EXAMPLE = "double_pendulum";
const SAVE_INTERVAL = 300; // ms

const TROUBLES: Record<Trouble, string> = {
  forbidden: "This browser forbids storage, so your work lasts only as long as this tab. Save it as a file.",
  full: "This browser's storage is full, so your changes are not being kept. Save a file, or delete models under Gallery.",
  files:
    "Your text is kept, but its files do not fit in this browser's storage. You will have to open them again.",
};

interface Entry {
  id?: string;
  example?: string;
}

export class Keeper {
  readonly shelf = new Shelf();
  /** Says whether the work is kept. */
  readonly element = html("span", { class: "kept" });
  private slot?: Slot;
  private unsaved?: Work;
  private trouble?: Trouble;

  constructor(
    private readonly notices: Notices,
    private readonly show: (work: Work) => void,
  ) {
    addEventListener("popstate", () => void this.restore());
    addEventListener("pagehide", () => this.flush());
    document.addEventListener("visibilitychange", () => this.flush());
    addEventListener("beforeunload", (event) => {
      this.flush();
      if (this.shelf.holdsUnstored) event.preventDefault();
    });
  }

  /** Opens what the address or the history names; or else the handout, the latest work or an example. */
  async restore(): Promise<void> {
    const { hash } = location;
    const { id, example } = (history.state ?? {}) as Entry;
    let complaint = "";
    if (isLink(hash)) {
      try {
        return this.open(await workIn(hash));
      } catch (error) {
        complaint = reasonOf(error);
      }
    }
    const named = (wanted?: string): Work | undefined => examples.find(({ name }) => name === wanted);
    if (!id || !this.openStored(id)) {
      const latest = this.shelf.list().works[0];
      if (named(example)) this.openExample(named(example)!);
      else if (handout) this.open(handout, {});
      else if (!latest || !this.openStored(latest.id)) this.openExample(named(FIRST_EXAMPLE) ?? examples[0]);
    }
    if (complaint) this.notices.say("work", complaint);
  }

  openExample(example: Work): void {
    this.open(example, { example: example.name });
  }

  openHandout(): void {
    if (handout) this.open(handout, {});
  }

  /** Opens it as a work of the user's own. */
  openNew(work: Work): void {
    this.open(work, {});
    this.changed(work);
  }

  openStored(id: string): boolean {
    this.flush();
    const found = this.shelf.load(id);
    if (!found) return false;
    this.open(found.work, { id }, found.slot);
    if (found.lost.length > 0)
      this.notices.say("work", `There was no room to keep ${found.lost.join(", ")}. Open it again.`);
    return true;
  }

  /** Returns the way to undo it. */
  remove(id: string): () => void {
    this.flush();
    const found = this.shelf.load(id);
    this.shelf.remove(id);
    if (id === this.slot?.id) this.element.textContent = "";
    // The open work follows the revision that an undo writes, or it would blame that on another tab.
    if (found && id === this.slot?.id && found.slot.revision === this.slot.revision) found.slot = this.slot;
    return () => found && this.tell(this.shelf.save(found.slot, found.work));
  }

  changed(work: Work): void {
    if (!this.unsaved) setTimeout(() => this.flush(), SAVE_INTERVAL);
    this.unsaved = work;
    // The first change is saved at once. When a reload or a step back has begun, it is too late to name the work.
    if (!this.slot) this.flush();
  }

  flush(): void {
    const { shelf, unsaved } = this;
    if (!unsaved) return;
    this.unsaved = undefined;
    if (this.slot && shelf.isTaken(this.slot)) {
      shelf.release(this.slot.id);
      this.slot = undefined;
      this.notices.say(
        "work",
        "Another tab has changed this model too. Both versions are kept, under Gallery.",
      );
    }
    if (!this.slot) {
      this.slot = newSlot();
      this.remember({ id: this.slot.id });
    }
    const trouble = shelf.save(this.slot, unsaved);
    this.element.textContent =
      trouble === "files" ? "Files not kept" : trouble ? "Not kept" : "Kept in this browser";
    this.element.classList.toggle("failed", !!trouble);
    this.tell(trouble);
  }

  private tell(trouble?: Trouble): void {
    if (!trouble) this.notices.clear("storage");
    else if (trouble !== this.trouble) this.notices.say("storage", TROUBLES[trouble]);
    this.trouble = trouble;
  }

  /** Without an entry the address stays as it is. */
  private open(work: Work, entry?: Entry, slot?: Slot): void {
    // After a step in the history, the entry is no longer that of the work that is being left.
    const [state, address] = [history.state, location.href];
    this.flush();
    if (entry) this.remember(entry);
    else history.replaceState(state, "", address);
    this.slot = slot;
    this.trouble = undefined;
    this.element.textContent = "";
    this.notices.clear("work");
    this.show(work);
  }

  private remember(entry: Entry): void {
    history.replaceState(entry, "", location.href.split("#")[0]);
  }
}
