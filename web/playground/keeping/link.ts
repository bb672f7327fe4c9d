// A work in an address's fragment, which a browser sends to no server: #v1.DATA
import { fromBase64 } from "../report";
import type { Work } from "../work";
import { NewerVersion, VERSION, pack, toBase64, unpack } from "./format";

const MOST_BYTES = 32 << 20; // once unpacked

export const isLink = (fragment: string): boolean => /^#v\d+\./.test(fragment);

/** The zlib format ends in a checksum, so a link that was cut short is never taken for a shorter model. */
export async function fragmentOf(work: Work): Promise<string> {
  const stream = new Blob([JSON.stringify(pack(work))])
    .stream()
    .pipeThrough(new CompressionStream("deflate"));
  const data = toBase64(new Uint8Array(await new Response(stream).arrayBuffer()));
  return `#v${VERSION}.${data.replace(/\+/g, "-").replace(/\//g, "_").replace(/=/g, "")}`;
}

async function inflate(bytes: Uint8Array): Promise<string> {
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  const pieces: Uint8Array[] = [];
  for (let size = 0; size <= MOST_BYTES; size += pieces[pieces.length - 1].length) {
    const { value } = await reader.read();
    if (!value) return new Blob(pieces).text();
    pieces.push(value);
  }
  throw new RangeError(`This link holds more than ${MOST_BYTES >> 20} MB, and was not opened.`);
}

/** Throws an error whose message is for the user. */
export async function workIn(fragment: string): Promise<Work> {
  const [, version, data] = /^#v(\d+)\.([\w-]*)/.exec(fragment) ?? [];
  try {
    if (Number(version) > VERSION) throw new NewerVersion();
    return unpack(JSON.parse(await inflate(fromBase64(data.replace(/-/g, "+").replace(/_/g, "/")))));
  } catch (error) {
    if (error instanceof RangeError) throw error;
    throw new Error(
      error instanceof NewerVersion
        ? "This link was made by a newer playground, and this one cannot read it."
        : "This link is damaged, or was cut short. Ask for it again.",
    );
  }
}
