// Files that are chosen or dropped: models to open, and files for a model to use.
import { Runner } from "../running/runner";
import { type Attached, type Work, newWork, plainFileName } from "../work";

const MOST_MODEL_BYTES = 16 << 20;
const MOST_DATA_BYTES = 64 << 20;
const MODEL = /\.qdot(\.txt)?$/i; // Notepad adds .txt
const ROBOT = /\.urdf$/i;

export interface Opened {
  models: Work[];
  /** Data, and models that another includes. */
  files: Attached;
  complaints: string[];
}

async function importRobot(name: string, bytes: Uint8Array): Promise<string> {
  const runner = new Runner();
  const { status, stdout, stderr } = await runner
    .call("command", ["import", name], { files: { [name]: bytes } })
    .finally(() => runner.end());
  if (status !== 0) throw new Error(stderr.split("\n")[0]);
  return stdout;
}

async function read(file: File): Promise<{ name: string; bytes: Uint8Array; text?: string }> {
  const isModel = MODEL.test(file.name);
  const limit = isModel ? MOST_MODEL_BYTES : MOST_DATA_BYTES;
  if (file.size > limit) throw new Error(`${file.name} is over the limit of ${limit >> 20} MB.`);
  const buffer = await file
    .arrayBuffer()
    .catch(() => Promise.reject(new Error(`${file.name} cannot be read.`)));
  const [name, bytes] = [plainFileName(file.name), new Uint8Array(buffer)];
  if (ROBOT.test(name)) return { name, bytes, text: await importRobot(name, bytes) };
  try {
    return {
      name,
      bytes,
      text: isModel ? new TextDecoder("utf-8", { fatal: true }).decode(bytes) : undefined,
    };
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. Save it again with that encoding.`);
  }
}

export async function readFiles(chosen: File[], current: Work): Promise<Opened> {
  const results = await Promise.allSettled(chosen.map(read));
  const all = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  const includes = (text: string | undefined, name: string): boolean =>
    !!text?.match(/^\s*include\b.*/gm)?.some((line) => line.includes(`"${name}"`));
  const roots = all.filter(
    ({ name, text }) => text !== undefined && !all.some((other) => includes(other.text, name)),
  );
  const models = roots.filter(({ name }) => !includes(current.text, name));
  const files = new Map(all.filter((each) => !models.includes(each)).map(({ name, bytes }) => [name, bytes]));
  return {
    models: models.map(({ name, text }) =>
      newWork(name.replace(MODEL, "").replace(ROBOT, ""), text ?? "", files),
    ),
    files,
    complaints: results.flatMap((result) => (result.status === "rejected" ? [result.reason.message] : [])),
  };
}

/** Files dropped anywhere go to `take`, and never to the editor or the browser. */
export function listenToDrops(take: (files: File[]) => void): void {
  for (const type of ["dragover", "dragleave", "drop"] as const) {
    const listener = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") take([...event.dataTransfer.files]);
    };
    addEventListener(type, listener, { capture: true });
  }
}
