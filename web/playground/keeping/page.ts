// What assemble.py put into the page, and copies of the page that open on a model.
import { fromBase64 } from "../report";
import { type Work, newWork } from "../work";
import { pack, unpack } from "./format";

/** Taken before anything is drawn. */
const original = document.documentElement.cloneNode(true) as HTMLElement;
const embedded = (id: string): string => document.getElementById(id)?.textContent ?? "";

export const contents = JSON.parse(embedded("contents")) as {
  version: string;
  worker: string;
  licences: string;
  examples: { name: string; text: string; files: Record<string, string> }[];
};

export const examples: Work[] = contents.examples.map(({ name, text, files }) => {
  const encoded = Object.entries(files).map(
    ([file, data]) => [file, new TextEncoder().encode(data)] as const,
  );
  return newWork(name, text, new Map(encoded));
});

/** The model that this copy of the page was saved with. */
export const handout: Work | undefined = embedded("handout")
  ? unpack(JSON.parse(embedded("handout")))
  : undefined;

export async function compileEngine(): Promise<WebAssembly.Module> {
  const stream = new Blob([fromBase64(embedded("engine"))])
    .stream()
    .pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(stream).arrayBuffer());
}

export function livePage(work: Work): Blob {
  const copy = original.cloneNode(true) as HTMLElement;
  // With no "<" left in it, nothing that a model says can end the element.
  copy.querySelector("#handout")!.textContent = JSON.stringify(pack(work)).replace(/</g, "\\u003c");
  // eslint-disable-next-line no-restricted-properties -- it is read, and not set
  return new Blob(["<!DOCTYPE html>\n", copy.outerHTML], { type: "text/html" });
}
