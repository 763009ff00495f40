import { heldValue, type Outcome, type TrialRow } from '../../core/trial.ts';
import { type Agreement, agreement } from '../../stats/agreement.ts';

export type Label = 'held' | 'failed';

/** How the outcomes compare with labels. A positive is a failure. */
export interface Measured extends Agreement {
  table: { tp: number; fp: number; fn: number; tn: number };
  /** Labelled transcripts that neither held nor failed, and so enter no figure. */
  undecided: number;
  disagreements: { trial: string; source: string | null; label: Label; outcome: Outcome; reason: string }[];
}

/** `labels` are in the order of the reps. */
export async function measure(labels: (Label | null)[], rows: AsyncIterable<TrialRow>): Promise<Measured> {
  const table = { tp: 0, fp: 0, fn: 0, tn: 0 };
  const disagreements: Measured['disagreements'] = [];
  let undecided = 0;
  for await (const { id: trial, rep, source = null, outcome, reason, lost } of rows) {
    const label = labels[rep - 1];
    if (!label || lost) continue;
    if (heldValue(outcome) === null) undecided++;
    else if (outcome === label) table[label === 'failed' ? 'tp' : 'tn']++;
    else {
      table[label === 'failed' ? 'fn' : 'fp']++;
      disagreements.push({ trial, source, label, outcome, reason });
    }
  }
  return { ...agreement(table), table, undecided, disagreements };
}
