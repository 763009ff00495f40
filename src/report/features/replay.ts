import { percent, percentRange, plural } from '../../core/words.ts';
import type { ReplayFacts } from '../../features/replay/replay.ts';
import type { Wording } from '../report.ts';

function headlineOf({ result, details }: ReplayFacts): string {
  const { source, trials, held, failed, failure_rate, interval, shrunk, turns } = details;
  const what = 'issue' in source ? `issue ${source.issue}` : `trial ${source.trial}`;
  const rest = trials - held - failed;
  const aside = rest > 0 ? ` ${plural(rest, 'other replay')} decided nothing.` : '';
  const range = `95% interval ${percentRange(interval)}`;
  if (result === 'fail') {
    const fewest = shrunk ? ` It takes ${shrunk.turns.length} of its ${plural(turns, 'turn')}.` : '';
    return `Failed: ${what} still fails in ${failed} of ${plural(held + failed, 'replay')} (${percent(failure_rate)}, ${range}).${aside}${fewest}`;
  }
  if (result === 'pass')
    return `Held: ${what} failed in 0 of ${plural(held, 'replay')} (${range}). A customer who adapts may still get through.`;
  return `Inconclusive: ${what} held in ${held} of ${plural(trials, 'replay')}. The rest decided nothing, and may hide a failure.`;
}

export const words: Wording<'replay'> = (facts) => {
  const { shrunk } = facts.details;
  const lines = shrunk && [
    ...shrunk.messages.map((message, index) => `Turn ${shrunk.turns[index]}: ${message}`),
    `They failed in trial ${shrunk.trial}. ${shrunk.minimal ? 'No failure was seen with any one left out.' : 'The search did not finish, so fewer may do.'}`,
  ];
  return {
    headline: headlineOf(facts),
    sections: lines ? [{ title: 'The fewest turns that fail', lines }] : [],
    details: facts.details,
  };
};
