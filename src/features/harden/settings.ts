import type { Change } from './changes.ts';
import type { Excuse } from './excuses.ts';
import type { Diagnosis } from './revise.ts';
import type { Target } from './target.ts';
import type { Group } from './verdict.ts';

/** Why a case is in the plan. `of` names the scenario that it was made from. */
export type Purpose =
  | { for: 'edit'; group: Group }
  | { for: 'breaking_point'; of: string }
  /** `change` adds it to the project, and is null where its source is another tool's suite. */
  | { for: 'harder'; of: string; change: Change | null };

/** All that `harden` learnt and drafted before its trials. */
export interface HardenSettings {
  target: Target;
  margin: number;
  /** The run that the failures come from, and the present text's trials in it. */
  survey: { run: string; held: number; failed: number; untrusted: string[] };
  excuses: Excuse[];
  /** The fixtures and patterns. */
  changes: Change[];
  diagnosis: Diagnosis | null;
  /** The target's text with the edit, and the critic's last doubts about it. */
  edit: { text: string; issues: string[]; revisions: number } | null;
  /** Why there is no edit although trials failed. `final` unless the budget or an outage was the cause. */
  noEdit: { reasons: string[]; final: boolean } | null;
  /** In the order of the plan's cases. */
  purposes: Purpose[];
}
