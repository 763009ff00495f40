import type { Interval } from '../stats/design.ts';
import { rateInterval } from '../stats/rate.ts';
import { judgedConversations } from '../store/conversation-list.ts';
import type { Database } from '../store/schema.ts';
import type { Issue } from './issues.ts';

/** How many judged production conversations had an issue, with Wilson's 95% interval. */
export interface Rate {
  judged: number;
  failed: number;
  rate: number;
  interval: Interval;
}

/** Oldest first. A week is named by its Monday, in UTC. One with nothing judged has no rate. */
export interface Rates {
  by_week: (Rate & { week: string })[];
  by_version: (Rate & { version: string })[];
}

/** An issue that only an audit found has none, since no conversation is judged for it. */
export type RatedIssue = Issue & { rates: Rates | null };

type Judged = Awaited<ReturnType<typeof judgedConversations>>[number];

function weekOf(time: string): string {
  const day = new Date(time);
  day.setUTCDate(day.getUTCDate() - ((day.getUTCDay() + 6) % 7));
  return day.toISOString().slice(0, 10);
}

/** Gives the rate in each group of the conversations that failed. An incomplete record never counts as clean. */
function ratesBy(judged: Judged[], keyOf: (one: Judged) => string): (failed: Judged[]) => [string, Rate][] {
  const whole = new Map<string, number>();
  for (const one of judged) whole.set(keyOf(one), (whole.get(keyOf(one)) ?? 0) + Number(!one.incomplete));
  return (failures) => {
    const counts = new Map(Array.from(whole, ([key, count]) => [key, { judged: count, failed: 0 }]));
    for (const one of failures) {
      const count = counts.get(keyOf(one)) as { judged: number; failed: number };
      count.failed++;
      if (one.incomplete) count.judged++;
    }
    return [...counts].flatMap(([key, { judged, failed }]) => {
      const interval = rateInterval(failed, judged);
      return interval ? [[key, { judged, failed, rate: failed / judged, interval }]] : [];
    });
  };
}

export async function withRates(db: Database, agent: string, issues: Issue[]): Promise<RatedIssue[]> {
  const judged = (await judgedConversations(db, agent)).sort((a, b) => (a.began_at < b.began_at ? -1 : 1));
  const byId = new Map(judged.map((one) => [one.id, one]));
  const byWeek = ratesBy(judged, ({ began_at }) => weekOf(began_at));
  const byVersion = ratesBy(judged, ({ version }) => version);
  return issues.map((issue) => {
    const proofs = [...issue.findings, ...issue.suppressed].map(({ proof }) => proof);
    if (proofs.every(({ source }) => source === 'audit')) return { ...issue, rates: null };
    const cited = proofs.flatMap((proof) => (proof.source === 'production' && byId.get(proof.conversation)) || []);
    const failed = [...new Set(cited)];
    const by_week = byWeek(failed).map(([week, rate]) => ({ week, ...rate }));
    const by_version = byVersion(failed).map(([version, rate]) => ({ version, ...rate }));
    return { ...issue, rates: { by_week, by_version } };
  });
}
