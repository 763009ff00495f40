import { listOf, plural } from '../../core/words.ts';
import type { Forgotten } from '../../features/forget/forget.ts';
import { page, safe } from '../layout.ts';

export function terminalForget({ dry_run, removed, near, files, store, wiped }: Forgotten): string {
  const { conversations, findings, runs, versions, others } = removed;
  const counts = [
    plural(conversations.length, 'conversation'),
    plural(findings, 'finding'),
    plural(runs.length, 'run'),
    plural(versions + others, 'other record'),
  ];
  const lines = [
    `${dry_run ? 'Would remove' : 'Removed'} ${counts.join(', ')}.`,
    conversations.length > 0 && `  Conversations: ${listOf(conversations, 10)}`,
    runs.length > 0 && `  Runs that quote them: ${listOf(runs, 10)}`,
    near.length > 0 &&
      `These stay, since they hold the text only within a longer word or number, or with other accents: ${listOf(near, 10)}.`,
    files.length > 0 &&
      `Of your files, Duress changes only the corrections. These may still hold it: ${listOf(files, 20)}.`,
    wiped === false &&
      'The free pages still hold it, since another program is reading the store or holds a transaction open, or this role does not own it. Run this again when it can.',
    wiped &&
      store === 'postgres' &&
      "PostgreSQL's write-ahead log, statistics, replicas and backups may still hold it.",
  ];
  return page([lines.filter((line) => typeof line === 'string').map(safe)]);
}
