import { z } from 'zod';
import type { Ledger } from '../../core/ledger.ts';
import { oncePer } from '../../core/once.ts';
import type { Case, Plan } from '../../core/plan.ts';
import type { Part } from '../../project/packs/ablation.ts';
import { scoresOf, scoringSettings, unknownDirections } from '../../runs/comparison/scores.ts';
import { ANY, type Facts, type Feature } from '../../runs/feature.ts';
import { type Effect, effectOf } from '../../stats/effect.ts';
import { sum } from '../../stats/numeric.ts';
import { type AblateOptions, planAblation } from './plan.ts';

type Removed = Omit<Part, 'without' | 'skill'> & { arm: string };

const settings = scoringSettings.extend({
  by: z.enum(['skill', 'section', 'hook']),
  parts: z.array(z.custom<Removed>()),
});
export type AblateSettings = z.infer<typeof settings>;

/** `scenarios` are those that it was played on. */
type Ranked = Removed & Effect & { scenarios: string[] };

export interface AblateFacts extends Facts {
  /** The largest effect first. */
  ranked: Ranked[];
  unknownDirections: string[];
}

export interface AblateDetails {
  by: AblateSettings['by'];
  /** The largest effect first. */
  parts: Omit<Ranked, 'differences'>[];
}

const casesByArm = oncePer((cases: Case[]) => {
  const byArm = new Map<string, Case[]>();
  for (const planned of cases)
    for (const arm of planned.arms)
      byArm
        .set(arm, byArm.get(arm) ?? [])
        .get(arm)
        ?.push(planned);
  return byArm;
});

const casesOf = (arm: string, { cases }: Plan): Case[] => casesByArm(cases).get(arm) ?? [];

function effectOfPart(arm: string, ledger: Ledger, plan: Plan<AblateSettings>): Effect {
  const suite = casesOf(arm, plan).map((planned) => scoresOf(planned, ledger, plan, arm));
  return effectOf(suite, plan.settings.parts.length, plan.settings);
}

const answersIn = oncePer((_: Ledger) => new Map<string, { reps: number; isOpen: boolean }>());

/** Working it out takes time with many scenarios, so "open" stands for a tenth of a round. "Decided" is never stale. */
function isOpen(arm: string, ledger: Ledger, plan: Plan<AblateSettings>): boolean {
  const cases = casesOf(arm, plan);
  const reps = sum(cases.map((planned) => ledger.settled(planned)));
  const last = answersIn(ledger).get(arm);
  if (last && reps - last.reps < (last.isOpen ? cases.length / 10 : 1)) return last.isOpen;
  const answer = { reps, isOpen: effectOfPart(arm, ledger, plan).verdict === 'unknown' };
  answersIn(ledger).set(arm, answer);
  return answer.isOpen;
}

/** It measures, so it never fails. */
export const ablate: Feature<AblateOptions, AblateSettings, AblateFacts> = {
  settings,
  plan: planAblation,

  reps: ({ arms }, { ledger, plan }) => (arms.some((arm) => arm !== 'M' && isOpen(arm, ledger, plan)) ? ANY : 0),

  async conclude({ ledger, plan, rows }) {
    const { parts, arrivalUnknown } = plan.settings;
    // An arm that saw the part after all would make it look needless, and so would a pack that never arrived.
    const tainted = new Set<string>();
    for await (const { arm, contaminated } of rows()) if (contaminated) tainted.add(arm);
    const ranked = parts
      .map((part): Ranked => {
        const effect = effectOfPart(part.arm, ledger, plan);
        const doubted = effect.verdict === 'no_effect' && (arrivalUnknown || tainted.has(part.arm) || tainted.has('M'));
        const scenarios = casesOf(part.arm, plan).map(({ scenario }) => scenario.name);
        return { ...part, ...effect, scenarios, verdict: doubted ? 'unknown' : effect.verdict };
      })
      .sort((a, b) => (b.effect ?? -2) - (a.effect ?? -2) || b.tokens - a.tokens);
    const measured =
      ranked.some(({ verdict }) => verdict === 'carries_weight' || verdict === 'harms') ||
      plan.cases.some((planned) => ledger.values(planned, 'M').includes(1));
    return {
      result: 'pass',
      doubts: measured ? [] : [{ kind: 'pack_never_held' }],
      comparisons: ranked.flatMap(({ arm, differences }) =>
        differences
          .filter(({ metric, verdict }) => metric === 'held' || verdict !== 'undecided')
          .map((each) => ({ base: 'M', candidate: arm, ...each })),
      ),
      ranked,
      unknownDirections: unknownDirections(ledger, plan),
    };
  },
};
