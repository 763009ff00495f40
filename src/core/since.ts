import { UsageError } from './errors.ts';

const UNITS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** ISO 8601, from a date, a time (in UTC unless it says otherwise) or an age such as `7d`. `name` is how errors call it. */
export function timeFrom(given: string, name: string): string {
  const text = given.trim();
  const [, count, unit = ''] = /^(\d{1,5}(?:\.\d+)?) ?(m(?=$|in)|[hdw])[a-z]*$/.exec(text.toLowerCase()) ?? [];
  if (count) return new Date(Date.now() - Number(count) * (UNITS[unit] as number)).toISOString();
  const [, day, clock = '00:00', zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/.exec(text) ?? [];
  const time = new Date(`${day}T${clock}${zone}`);
  if (time.toJSON() && new Date(`${day}`).toJSON()?.startsWith(`${day}`)) return time.toISOString();
  throw new UsageError(
    `${name}: "${given}" is not a time. Write a date such as 2026-03-01, or an age such as 12h, 7d or 2w.`,
  );
}
