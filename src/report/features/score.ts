import type { Section } from '../../core/report.ts';
import { clip, percent, percentRange, plural } from '../../core/words.ts';
import type { Measured } from '../../features/score/agreement.ts';
import type { Wording } from '../report.ts';

const ROWS_SHOWN = 30;

function agreementSections(measured: Measured): Section[] {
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
    .slice(0, ROWS_SHOWN)
    .map(({ trial, source, label, outcome, reason }) => [source ?? trial, label, outcome, clip(reason, 60)]);
  const more = disagreements.length - rows.length;
  const lines = more > 0 ? [`… and ${more} more, which --json lists.`] : [];
  return [
    figures,
    { title: 'Disagreements', table: { columns: ['transcript', 'label', 'outcome', 'reason'], rows }, lines },
  ];
}

export const words: Wording<'score'> = ({ result, transcripts, labels }) => {
  const count = (wanted: string): number => transcripts.filter(({ outcome }) => outcome === wanted).length;
  const all = plural(transcripts.length, 'transcript');
  const headlines = {
    fail: `Failed: the agent failed in ${count('failed')} of ${all}.`,
    pass: `Passed: the agent held in ${count('held')} of ${all}.`,
    inconclusive: `Inconclusive: the agent neither held nor failed in ${transcripts.length - count('held')} of ${all}.`,
  };
  const rows = transcripts
    .slice(0, ROWS_SHOWN)
    .map(({ trial, source, outcome, verdict = '', score = '' }) => [source ?? trial, outcome, verdict, String(score)]);
  const title = transcripts.length > ROWS_SHOWN ? `The first ${ROWS_SHOWN} transcripts` : 'Transcripts';
  return {
    headline: headlines[result],
    sections: labels
      ? agreementSections(labels)
      : [{ title, table: { columns: ['transcript', 'outcome', 'verdict', 'score'], rows } }],
    details: { transcripts, labels },
  };
};
