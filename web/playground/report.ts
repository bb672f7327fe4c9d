// All that the playground takes from the report's page.
export { download } from "../../src/output/report/page/chart/save";
export { Clip, fromBase64 } from "../../src/output/report/page/clip";
export type { Report, Step } from "../../src/output/report/page/data";
export { derivationCard } from "../../src/output/report/page/derivation";
export { type Child, html, note, replace, table, withCode } from "../../src/output/report/page/dom";
export {
  formatName,
  formatNumber,
  formatUnit,
  roundAbove,
  rounded,
  sentence,
  withUnit,
} from "../../src/output/report/page/format";
export { Player } from "../../src/output/report/page/player";
export { Animation } from "../../src/output/report/page/scene/animation";
export { Stage, hasPicture } from "../../src/output/report/page/scene/stage";
export { type BodyDrag, ReportView } from "../../src/output/report/page/view";
