/** Why a run cannot be trusted to pass. */
export type Doubt =
  | { kind: 'running' | 'interrupted' | 'budget' }
  | { kind: 'outage'; cause: string }
  /** A reason that was stored with the plan, in words. */
  | { kind: 'stated'; reason: string }
  | { kind: 'contaminated'; trial: string; text: string }
  /** Fewer than half the trials held or failed: in these scenarios, or with none in the whole run. */
  | { kind: 'thin'; scenarios: string[] }
  | { kind: 'fixtures_unjudged' | 'left_out'; count: number }
  | { kind: 'trigger_check'; scenario: string }
  | { kind: 'candidate_left_out'; scenario: string; more: number }
  | { kind: 'candidate_never_held' | 'pack_never_held' }
  | { kind: 'unjudged'; trials: string[] }
  | { kind: 'grave_aside'; trials: string[]; fault: string }
  | { kind: 'not_reached'; missed: number; played: number }
  | { kind: 'uncovered'; surfaces: string[] }
  | { kind: 'unvetted' }
  | { kind: 'few_drafts'; drafted: number; count: number; cause: string | null }
  | { kind: 'unplayed'; scenarios: string[] }
  /** A doubt about the run that this one rests on. */
  | { kind: 'earlier'; run: string; doubt: Doubt };
