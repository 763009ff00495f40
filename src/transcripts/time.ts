import { numberOf } from '../core/fields.ts';

export const DATE_ORDERS = ['day-first', 'month-first'] as const;
type DateOrder = (typeof DATE_ORDERS)[number];

const DAY = 86_400_000;
/** 1970 in a spreadsheet's count of days. */
const SPREADSHEET_EPOCH = 25_569;

const ZONED = /(?:Z|UTC|GMT|:\d\d(?:\.\d+)? ?[+-]\d\d:?\d\d)$/i;

function fromCount(count: number): number {
  if (count > SPREADSHEET_EPOCH && count < 100_000) return Math.round((count - SPREADSHEET_EPOCH) * DAY);
  if (count > 1e14) return fromCount(count / 1000);
  return count < 1e11 ? count * 1000 : count;
}

function fromText(text: string): number | undefined {
  if (!/\d{4}/.test(text)) return undefined;
  return numberOf(Date.parse(ZONED.test(text) ? text : `${text.replace(/(\d)T(\d)/, '$1 $2')} UTC`));
}

/**
 * Milliseconds since 1970, from a date (in UTC unless it says otherwise) or a count of days, seconds or less.
 * A date such as 03/04/2025 is undefined unless `order` settles it.
 */
export function instantOf(value: unknown, order?: DateOrder): number | undefined {
  const count = numberOf(value);
  if (count !== undefined) return fromCount(count);
  if (typeof value !== 'string') return undefined;
  const [, a, b, year, clock] = /^(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d)\b(.*)/.exec(value.trim()) ?? [];
  if (!year) return fromText(value.trim());
  const read = (month?: string, day?: string) => fromText(`${year.padStart(4, '20')}/${month}/${day}${clock}`);
  const [dayFirst, monthFirst] = [read(b, a), read(a, b)];
  if (order) return order === 'day-first' ? dayFirst : monthFirst;
  return dayFirst && monthFirst && dayFirst !== monthFirst ? undefined : (dayFirst ?? monthFirst);
}

/** ISO 8601. A small number is an offset into a recording, and no time. */
export function timeOf(value: unknown): string | undefined {
  const instant = instantOf(value);
  return instant !== undefined && instant > 365 * DAY ? new Date(instant).toISOString() : undefined;
}

/** When a conversation began. A text with no zone, or a spreadsheet's count of days, is somebody's local time. */
export function startOf(value: unknown): { started_at?: string; zoneless?: true } {
  const started_at = timeOf(value);
  const count = numberOf(value);
  const isLocal = count === undefined ? !ZONED.test(String(value).trim()) : count < 100_000;
  return { started_at, ...(started_at && isLocal && { zoneless: true }) };
}
