import { percent } from '../core/words.ts';
import type { Rate, Rates } from '../issues/rates.ts';
import { type Screen, table } from './layout.ts';

const LATEST = 8;

const row = (name: string, { judged, failed, rate, interval }: Rate): string[] => [
  name,
  `${failed} of ${judged}`,
  percent(rate),
  interval.map((end) => percent(end)).join(' to '),
];

/** How often an issue came up in judged production conversations, in the latest weeks and versions. */
export function rateTables(rates: Rates | null | undefined, screen: Screen): string[][] {
  const headings = ['conversations', 'rate', '95% interval'];
  const weeks = rates?.by_week.slice(-LATEST).map((own) => row(own.week, own)) ?? [];
  const versions = rates?.by_version.slice(-LATEST).map((own) => row(own.version, own)) ?? [];
  return [table(['week of', ...headings], weeks, screen), table(['version', ...headings], versions, screen)];
}
