/** A record that another program wrote, whose fields are read one by one and never trusted to be there. */
export type Fields = Record<string, unknown>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

export function recordsOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

/** The first value that is text or a number, as text. */
export function stringOf(...values: unknown[]): string | undefined {
  const found = values.find((value) => typeof value === 'number' || (typeof value === 'string' && value !== ''));
  return found === undefined ? undefined : String(found);
}

/** The first value that is a number, or text that spells one. */
export function numberOf(...values: unknown[]): number | undefined {
  return values
    .map((value) => (typeof value === 'string' && value.trim() ? Number(value.normalize('NFKC')) : value))
    .find((value): value is number => Number.isFinite(value));
}

/** Undoes the JSON encoding, sometimes double, in which exporters wrap values. Other text is returned as it is. */
export function decoded(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{"]/.test(value)) return value;
  try {
    return decoded(JSON.parse(value));
  } catch {
    return value;
  }
}

const MAX_DEPTH = 200;

/** The value, unless it is nested so deeply that code which walks it could run out of stack. Then it throws. */
export function shallow<T>(value: T, what: string): T {
  const seen = new Set<unknown>();
  const isNew = (own: unknown): own is object =>
    typeof own === 'object' && own !== null && seen.size < seen.add(own).size;
  for (let depth = 0, level = [value as unknown].filter(isNew); level.length > 0; depth++) {
    if (depth === MAX_DEPTH) throw new Error(`${what} is nested more than ${MAX_DEPTH} levels deep`);
    level = level.flatMap((own) => Object.values(own).filter(isNew));
  }
  return value;
}

/** Every string inside a JSON value. */
export function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value ? Object.values(value).flatMap(stringsIn) : [];
}
