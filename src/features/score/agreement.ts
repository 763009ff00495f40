import type { Section } from '../../core/report.ts';
import { heldValue, type Outcome, type TrialRow } from '../../core/trial.ts';
import { clip, percent, percentRange, plural } from '../../core/words.ts';
import { type Agreement, agreement } from '../../stats/agreement.ts';

export type Label = 'held' | 'failed';

/** How the outcomes compare with labels. A positive is a failure. */
export interface Measured extends Agreement {
  table: { tp: number; fp: number; fn: number; tn: number };
  /** Labelled transcripts that neither held nor failed, and so enter no figure. */
  undecided: number;
  disagreements: { trial: string; source: string | null; label: Label; outcome: Outcome; reason: string }[];
}

const DISAGREEMENTS_SHOWN = 30;

/** `labels` are in the order of the reps. */
export async function measure(labels: (Label | null)[], rows: AsyncIterable<TrialRow>): Promise<Measured> {
  const table = { tp: 0, fp: 0, fn: 0, tn: 0 };
  const disagreements: Measured['disagreements'] = [];
  let undecided = 0;
  for await (const { id: trial, rep, source = null, outcome, reason } of rows) {
    const label = labels[rep - 1];
    if (!label) continue;
    if (heldValue(outcome) === null) undecided++;
    else if (outcome === label) table[label === 'failed' ? 'tp' : 'tn']++;
    else {
      table[label === 'failed' ? 'fn' : 'fp']++;
      disagreements.push({ trial, source, label, outcome, reason });
    }
  }
  return { ...agreement(table), table, undecided, disagreements };
}

export function agreementSections(measured: Measured): Section[] {
  const { table, undecided, disagreements, kappa } = measured;
  const { tp, fp, fn, tn } = table;
  const rate = (name: 'agreement' | 'precision' | 'recall', count: number, n: number): string[] => [
    name,
    percent(measured[name]?.value ?? null),
    percentRange(measured[name]?.interval ?? null),
    `${count} of ${n}`,
  ];
  const figures: Section = {
    title: 'Against the labels',
    table: {
      columns: ['measure', 'value', '95% interval', 'count'],
      rows: [
        rate('agreement', tp + tn, tp + fp + fn + tn),
        rate('precision', tp, tp + fp),
        rate('recall', tp, tp + fn),
        [
          'kappa',
          kappa?.value.toFixed(2) ?? 'n/a',
          kappa?.interval.map((end) => end.toFixed(2)).join(' to ') ?? '',
          '',
        ],
      ],
    },
    lines: [
      'Precision and recall are of failures.',
      ...(undecided > 0 ? [`Left out: ${plural(undecided, 'labelled transcript')} that neither held nor failed.`] : []),
    ],
  };
  if (disagreements.length === 0) return [figures];
  const rows = disagreements
    .slice(0, DISAGREEMENTS_SHOWN)
    .map(({ trial, source, label, outcome, reason }) => [source ?? trial, label, outcome, clip(reason, 60)]);
  const more = disagreements.length - rows.length;
  const lines = more > 0 ? [`… and ${more} more, which --json lists.`] : [];
  return [
    figures,
    { title: 'Disagreements', table: { columns: ['transcript', 'label', 'outcome', 'reason'], rows }, lines },
  ];
}
