// Numbers, units and names, as they are read.

const raise = (digits: string): string =>
  digits.replace(/./g, (digit) => "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"["-0123456789".indexOf(digit)]);
export const withMinus = (text: string): string => text.replace("-", "−");
export const powerOfTen = (exponent: number): string => `10${raise(String(exponent))}`;
export const rounded = (value: number, digits: number): number => Number(value.toPrecision(digits));

/** To so many significant digits, less any trailing zeros. `size` decides whether it takes a power of ten. */
export function formatNumber(value: number, digits = 4, size = Math.abs(value)): string {
  const shown = rounded(value, digits);
  if (shown === 0) return "0";
  if (size >= 1e-3 && size < 1e6 && Math.abs(shown) >= 1e-6) return withMinus(String(shown));
  const [mantissa, exponent] = shown.toExponential().split("e");
  const power = powerOfTen(Number(exponent));
  return withMinus(mantissa === "1" ? power : `${mantissa}×${power}`);
}

/** To the decimal place that suits values up to `size`. */
export function formatLike(value: number, size: number, digits = 4): string {
  if (Math.abs(value) <= size * 10 ** -(digits + 1)) value = 0;
  if (!(size >= 1e-3 && size < 1e6)) return formatNumber(value, digits, size);
  const text = value.toFixed(Math.max(0, digits - 1 - Math.floor(Math.log10(size))));
  return withMinus(Number(text) === 0 ? text.replace("-", "") : text);
}

/** With its trailing zeros, so that a changing number keeps its length. */
export const formatSteady = (value: number, digits = 4): string =>
  formatLike(value, Math.abs(rounded(value, digits)), digits);

/** To six digits, and to the millisecond. */
export const formatTime = (t: number): string =>
  formatNumber(t, Math.min(Math.max(6, Math.floor(Math.log10(Math.abs(t))) + 4), 12));

export const formatCount = (count: number): string => count.toLocaleString("en");

export function formatUnit(unit: string): string {
  return unit.replace(/\*/g, "·").replace(/\^(-?\d+)(?![\d.])/g, (_, digits: string) => raise(digits));
}

export const formatName = (name: string): string => name.replace(/''/g, "″").replace(/'/g, "′");
export const withUnit = (text: string, unit: string): string => (unit ? `${text} ${formatUnit(unit)}` : text);

export const sentence = (text: string): string =>
  text.replace(/^(?!qdot)./, (letter) => letter.toUpperCase()).replace(/[^.?!]$/, "$&.");

export function axisTitle(name: string, unit: string): string {
  return unit ? `${formatName(name)} [${formatUnit(unit)}]` : formatName(name);
}

/** 1, 2, 5 and 10 times the power of ten at or below a value. */
const roundNumbersAbout = (value: number): number[] =>
  [1, 2, 5, 10].map((step) => Number(`${step}e${Math.floor(Math.log10(value))}`));

export const roundBelow = (value: number): number =>
  roundNumbersAbout(value).reduce((best, each) => (each <= value ? each : best));

export const roundAbove = (value: number): number =>
  roundNumbersAbout(value).reduceRight((best, each) => (each >= value ? each : best));
