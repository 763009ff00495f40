import { plural } from '../../core/words.ts';
import type { Wording } from '../report.ts';
import { proofHeadline } from './prove.ts';

export const words: Wording<'recorded'> = ({ result, proof, pass_k, held, trials }, { plan }) => {
  const rows = Object.entries(pass_k).map(([arm, values]) => [
    arm,
    ...values.map((value) => value?.toFixed(3) ?? 'n/a'),
  ]);
  const columns = ['arm', ...(Object.values(pass_k)[0] ?? []).map((_, index) => `pass^${index + 1}`)];
  const figures = `${held} of ${plural(trials, 'recorded trial')} passed, over ${plural(plan.cases.length, 'task')}`;
  const alone = {
    fail: `Failed: ${figures}.`,
    pass: `Passed: ${figures}.`,
    inconclusive: `Inconclusive: ${figures}, and the rest have no reward.`,
  };
  return {
    headline: proof ? proofHeadline(proof, plan.settings) : alone[result],
    sections: [{ title: 'The chance that k trials of a task all pass', table: { columns, rows } }],
    details: { pass_k },
  };
};
