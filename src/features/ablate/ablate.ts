import type { Ledger } from '../../core/ledger.ts';
import type { Plan } from '../../core/plan.ts';
import type { Section } from '../../core/report.ts';
import { listOf, plural, points, signed } from '../../core/words.ts';
import type { Part } from '../../project/packs/ablation.ts';
import { ofWholeRun, type Scoring, scoresOf, unknownDirections } from '../../runs/comparison/scores.ts';
import type { Rule } from '../../runs/feature.ts';
import { type Effect, effectOf } from '../../stats/effect.ts';

type Removed = Omit<Part, 'without'> & { arm: string };

export interface AblateSettings extends Scoring {
  by: 'skill' | 'section';
  parts: Removed[];
}

export interface AblateDetails {
  by: AblateSettings['by'];
  /** The largest effect first. */
  parts: (Removed & Omit<Effect, 'differences'>)[];
}

function effectOfPart({ arm }: Removed, ledger: Ledger, plan: Plan<AblateSettings>): Effect {
  const suite = plan.cases.map((planned) => scoresOf(planned, ledger, plan, arm));
  return effectOf(suite, plan.settings.parts.length, plan.settings);
}

function wordsFor({ verdict, bound, differences }: Effect): string {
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

function rankingOf(ranked: (Removed & Effect)[]): Section {
  const rows = ranked.map((part) => [
    part.arm,
    part.name,
    String(part.tokens),
    signed(part.effect),
    part.interval?.map(signed).join(' to ') ?? '',
    wordsFor(part),
  ]);
  const lines = ['Each arm lacks one part. The effect is what that part adds to the hold rate.'];
  if (ranked.some(({ verdict }) => verdict === 'unknown'))
    lines.push('"unknown" is too little data. It does not mean safe to delete.');
  return {
    title: 'Parts',
    lines,
    table: { columns: ['arm', 'part', 'tokens', 'effect', 'interval', 'verdict'], rows },
  };
}

/** It measures, so it never fails. */
export const ablateRule: Rule<AblateSettings, AblateDetails> = {
  enough: (_planned, ledger, plan) =>
    ofWholeRun('decided', ledger, plan, () =>
      plan.settings.parts.every((part) => effectOfPart(part, ledger, plan).verdict !== 'unknown'),
    ),

  async conclude(ledger, plan, rows) {
    const { by, parts } = plan.settings;
    // An arm that saw the part after all would make it look needless.
    const tainted = new Set<string>();
    for await (const { arm, contaminated } of rows()) if (contaminated) tainted.add(arm);
    const ranked = parts
      .map((part): Removed & Effect => {
        const effect = effectOfPart(part, ledger, plan);
        const doubted = effect.verdict === 'no_effect' && (tainted.has(part.arm) || tainted.has('M'));
        return { ...part, ...effect, verdict: doubted ? 'unknown' : effect.verdict };
      })
      .sort((a, b) => (b.effect ?? -2) - (a.effect ?? -2) || b.tokens - a.tokens);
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
    const measured =
      ranked.some(({ verdict }) => verdict === 'carries_weight' || verdict === 'harms') ||
      plan.cases.some((planned) => ledger.values(planned, 'M').includes(1));
    return {
      result: 'pass',
      untrusted: measured ? [] : ['The whole pack held in no trial, so taking a part out could not show its worth.'],
      headline: `Of ${plural(parts.length, by)}: ${counts.join(', ')}.`,
      comparisons: ranked.flatMap(({ arm, differences }) =>
        differences
          .filter(({ metric, verdict }) => metric === 'held' || verdict !== 'undecided')
          .map((each) => ({ base: 'M', candidate: arm, ...each })),
      ),
      sections: [rankingOf(ranked)],
      details: { by, parts: ranked.map(({ differences: _, ...part }) => part) },
      warnings: unknownDirections(ledger, plan),
    };
  },
};
