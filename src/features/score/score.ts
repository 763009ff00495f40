import { z } from 'zod';
import type { Gate, Outcome } from '../../core/trial.ts';
import type { Facts, Feature } from '../../runs/feature.ts';
import { type Measured, measure } from './agreement.ts';
import { planScore, type ScoreOptions } from './plan.ts';

/** `labels` are in the order of the transcripts. */
const settings = z.object({ labels: z.array(z.enum(['held', 'failed']).nullable()).optional() });

export interface ScoreFacts extends Facts {
  transcripts: ({ trial: string; source: string | null; outcome: Outcome } & Partial<Gate>)[];
  labels?: Measured;
}

/** Each supplied transcript stands alone: one that failed fails the run. */
export const score: Feature<ScoreOptions & { scenario: string }, z.infer<typeof settings>, ScoreFacts> = {
  settings,
  plan: planScore,

  async conclude({ plan, ledger, rows }) {
    const transcripts: ScoreFacts['transcripts'] = [];
    for await (const row of rows()) {
      const { id, source = null, outcome, gate } = row;
      if (!ledger.isRetried(row)) transcripts.push({ trial: id, source, outcome, ...gate });
    }
    const outcomes = new Set(transcripts.map(({ outcome }) => outcome));
    const result = outcomes.has('failed')
      ? 'fail'
      : outcomes.size === 1 && outcomes.has('held')
        ? 'pass'
        : 'inconclusive';
    return { result, transcripts, labels: plan.settings.labels && (await measure(plan.settings.labels, rows())) };
  },
};
