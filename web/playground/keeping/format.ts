// A work as JSON, for storage, links and live pages. docs/start/playground.md describes it.
import { fromBase64 } from "../report";
import { type Attached, type Work, plainFileName } from "../work";

export const VERSION = 1;

type Strings = Record<string, string>;

export interface Packed {
  version: number;
  name: string;
  text: string;
  settings: Strings;
  /** In base 64. */
  files: Strings;
}

export class NewerVersion extends Error {}

export function toBase64(bytes: Uint8Array): string {
  const pieces: string[] = [];
  for (let at = 0; at < bytes.length; at += 8192)
    pieces.push(String.fromCharCode(...bytes.subarray(at, at + 8192)));
  return btoa(pieces.join(""));
}

export const packFiles = (files: Attached): Strings =>
  Object.fromEntries([...files].map(([name, bytes]) => [name, toBase64(bytes)]));

export const pack = ({ name, text, settings, files }: Work): Packed => ({
  version: VERSION,
  name,
  text,
  settings: Object.fromEntries(settings),
  files: packFiles(files),
});

function checked(value: unknown): string {
  if (typeof value !== "string") throw new TypeError("it is not a model");
  return value;
}

/** Throws unless it is a work of this version. */
export function unpack(json: unknown): Work {
  const { version, name, text, settings, files } = Object(json) as Partial<Packed>;
  if (Number(version) > VERSION) throw new NewerVersion();
  if (version !== VERSION) throw new TypeError("it has no version");
  const entries = (strings: Strings = {}): [string, string][] =>
    Object.entries(strings).map(([key, value]) => [key, checked(value)]);
  return {
    name: checked(name).slice(0, 100),
    text: checked(text),
    settings: new Map(entries(settings)),
    files: new Map(entries(files).map(([file, bytes]) => [plainFileName(file), fromBase64(bytes)])),
  };
}
