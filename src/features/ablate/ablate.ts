import { z } from 'zod';
import type { Ledger } from '../../core/ledger.ts';
import type { Plan } from '../../core/plan.ts';
import type { Part } from '../../project/packs/ablation.ts';
import { ofWholeRun, scoresOf, scoringSettings, unknownDirections } from '../../runs/comparison/scores.ts';
import { ANY, type Facts, type Feature } from '../../runs/feature.ts';
import { type Effect, effectOf } from '../../stats/effect.ts';
import { type AblateOptions, planAblation } from './plan.ts';

type Removed = Omit<Part, 'without'> & { arm: string };

const settings = scoringSettings.extend({ by: z.enum(['skill', 'section']), parts: z.array(z.custom<Removed>()) });
export type AblateSettings = z.infer<typeof settings>;

export interface AblateFacts extends Facts {
  /** The largest effect first. */
  ranked: (Removed & Effect)[];
  unknownDirections: string[];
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

/** It measures, so it never fails. */
export const ablate: Feature<AblateOptions, AblateSettings, AblateFacts> = {
  settings,
  plan: planAblation,

  reps: (_planned, { ledger, plan }) =>
    ofWholeRun('decided', ledger, plan, () =>
      plan.settings.parts.every((part) => effectOfPart(part, ledger, plan).verdict !== 'unknown'),
    )
      ? 0
      : ANY,

  async conclude({ ledger, plan, rows }) {
    const { parts } = plan.settings;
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
