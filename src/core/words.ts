/** Numbers as every report words them. */

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? noun : many}`;
}

export function percent(share: number | null): string {
  return share === null ? 'n/a' : `${Math.round(share * 100)}%`;
}

export function percentRange(interval: readonly [number, number] | null): string {
  return interval ? `${Math.round(interval[0] * 100)}–${percent(interval[1])}` : '';
}

export function signed(value: number | null): string {
  return value === null ? 'n/a' : `${value > 0 ? '+' : ''}${value.toFixed(2)}`;
}

/** A bound on a change in a rate, rounded up so that it never claims too much. */
export function points(share: number): string {
  return plural(Math.ceil(share * 100 - 1e-9), 'point');
}

export function dollars(cost: number | null): string {
  return cost === null ? 'unknown' : `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
}

/** The first few names, quoted. */
export function listOf(names: string[], most = 3): string {
  const shown = names.slice(0, most).map((name) => `"${name}"`);
  return shown.join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}

/** One line of at most `length` characters. */
export function clip(text: string, length: number): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return line.length > length ? `${line.slice(0, length - 1)}…` : line;
}

/** The text as one word of a shell command. */
export function shellWord(text: string): string {
  return /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A name as part of a file's name. */
export function slugOf(name: string): string {
  return (name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ['scenario']).join('-').slice(0, 60);
}
