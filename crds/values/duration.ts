const MILLIS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h)/gy;

/** Go keeps a duration in 63 bits of nanoseconds. */
const LONGEST = 2 ** 63 / 1e6;

/** Whether Go would parse `text` as a duration, such as `1h30m` or `1.5m`. */
export function isDuration(text: string): boolean {
  return parse(text) !== undefined;
}

export function durationToMillis(text: string): number {
  const millis = parse(text);
  if (millis === undefined) {
    throw new RangeError(`${JSON.stringify(text)} is not a duration, such as 1h30m`);
  }
  return millis;
}

function parse(text: string): number | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  const terms = [...unsigned.matchAll(TERM)];
  if (terms.length === 0 || terms.map(([term]) => term).join('') !== unsigned) return undefined;
  const total = terms.reduce((sum, [, n, unit = '']) => sum + Number(n) * (MILLIS[unit] ?? 0), 0);
  if (total > LONGEST) return undefined;
  return text.startsWith('-') ? -total : total;
}
