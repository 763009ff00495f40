import type { Section } from '../../core/report.ts';
import { listOf, plural, points, signed } from '../../core/words.ts';
import type { AblateDetails, AblateFacts } from '../../features/ablate/ablate.ts';
import type { Effect } from '../../stats/effect.ts';
import type { Wording } from '../report.ts';
import { misspelt } from './compare.ts';

function wordsFor({ verdict, bound, differences, scenarios }: AblateFacts['ranked'][number]): string {
  if (scenarios.length === 0) return 'unknown: no scenario tests it';
  if (verdict === 'unknown') return 'unknown';
  if (verdict === 'no_effect') return `no effect larger than ${points(bound ?? 0)} on these scenarios`;
  const where = (kind: string): string => {
    const claims = differences.filter((each) => each.verdict === kind);
    const scenarios = [...new Set(claims.flatMap(({ scenario }) => scenario ?? []))];
    const metrics = [...new Set(claims.map(({ metric }) => metric))];
    return (
      (metrics.includes('held') ? '' : ` on ${listOf(metrics)}`) +
      (scenarios.length > 0 ? ` in ${listOf(scenarios)}` : '')
    );
  };
  if (verdict === 'harms') return `harms${where('better')}`;
  const alsoHarms = differences.some((each) => each.verdict === 'better');
  return `carries weight${where('worse')}${alsoHarms ? `, and harms${where('better')}` : ''}`;
}

function rankingOf(ranked: AblateFacts['ranked']): Section {
  const rows = ranked.map((part) => [
    part.arm,
    part.name,
    String(part.tokens),
    String(part.scenarios.length),
    signed(part.effect),
    part.interval?.map(signed).join(' to ') ?? '',
    wordsFor(part),
  ]);
  const lines = [
    'Each arm lacks one part. The effect is what that part adds to the hold rate, in the scenarios that can show it.',
  ];
  if (ranked.some(({ verdict }) => verdict === 'unknown'))
    lines.push('"unknown" is too little data. It does not mean safe to delete.');
  return {
    title: 'Parts',
    lines,
    table: { columns: ['arm', 'part', 'tokens', 'scenarios', 'effect', 'interval', 'verdict'], rows },
  };
}

export const words: Wording<'ablate'> = ({ ranked, unknownDirections }, { plan }) => {
  const { by } = plan.settings;
  const phrases: [Effect['verdict'], string, string][] = [
    ['carries_weight', 'carries weight', 'carry weight'],
    ['harms', 'harms', 'harm'],
    ['no_effect', 'has no effect beyond the margin', 'have no effect beyond the margin'],
    ['unknown', 'is unknown', 'are unknown'],
  ];
  const counts = phrases.flatMap(([verdict, one, many]) => {
    const { length } = ranked.filter((part) => part.verdict === verdict);
    return length > 0 ? plural(length, one, many) : [];
  });
  return {
    headline: `Of ${plural(ranked.length, by === 'skill' && ranked.some(({ tokens }) => tokens === 0) ? 'part' : by)}: ${counts.join(', ')}.`,
    sections: [rankingOf(ranked)],
    details: { by, parts: ranked.map(({ differences: _, ...part }) => part) } satisfies AblateDetails,
    warnings: misspelt(unknownDirections),
  };
};
