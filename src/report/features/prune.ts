import { listOf, plural } from '../../core/words.ts';
import type { Pruned } from '../../features/prune/prune.ts';
import { page, safe } from '../layout.ts';

const REASONS = { running: 'still running', cited: 'cited by an open issue', needed: 'needed by a run that stays' };

export function terminalPrune({ dry_run, agent, removed, kept }: Pruned): string {
  const [remove, keep] = dry_run ? ['Would remove', 'Would keep'] : ['Removed', 'Kept'];
  const runs = `${plural(removed.runs.length, 'run')} (${plural(removed.trials, 'trial')})`;
  const lines = [
    `${remove} ${runs} and ${plural(removed.conversations, 'conversation')}${agent ? ` of ${agent}` : ''}.`,
    removed.runs.length > 0 && `  ${listOf(removed.runs, 10)}`,
    ...Object.entries(REASONS).map(([reason, words]) => {
      const ids = kept.runs.filter(({ why }) => why === reason).map(({ id }) => id);
      return ids.length > 0 && `${keep} ${plural(ids.length, 'run')} ${words}: ${listOf(ids, 10)}.`;
    }),
    kept.conversations > 0 && `${keep} ${plural(kept.conversations, 'conversation')} ${REASONS.cited}.`,
  ];
  return page([lines.filter((line) => line !== false).map(safe)]);
}
