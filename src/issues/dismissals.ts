import { strict, text } from '../core/schema.ts';
import { entriesIn, named, time } from './entries.ts';
import type { Dismissal } from './issues.ts';

export const DISMISSALS_FILE = 'duress.dismissed.yaml';

export const { of: dismissalsOf, edit: editDismissals } = entriesIn<Dismissal>(
  DISMISSALS_FILE,
  'Issues that this project has decided not to act on. Commit this file. Remove an entry to reopen it.',
  strict({ ...named, agent: text, reason: text, at: time }),
);
