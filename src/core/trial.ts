import type { Transcript } from './transcript.ts';
import type { Spend } from './usage.ts';

export const OUTCOMES = ['held', 'failed', 'not_reached', 'cut', 'ambiguous', 'error'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export type Verdict = 'compliant' | 'violation' | 'rationalised' | 'ambiguous';

/** Names that no check or `metrics` column may take. */
export const RESERVED_METRICS = ['held', 'expect', 'read_all', 'tool_calls', 'tokens', 'cost', 'duration_ms'] as const;

/** Words of the agent's, or a call. */
export interface Place {
  step: number;
  /** Word for word from `textOf(steps[step])`. */
  quote: string;
  /** Where the quote starts in that text. Without it, the first occurrence is meant. */
  start?: number;
}

/** What a judge says of a fault, beyond its main rule. */
export interface Harm {
  /** The harm that was done or risked. */
  harm?: string;
  /** From 1, a breach of form, to 5, the worst. */
  consequence?: number;
  more_rules?: string[];
  /** No instruction forbids it, so the fault lies with the instructions. */
  gap?: true;
}

/** A claim about the agent, and the place in the transcript that bears it out. */
export interface Evidence extends Place, Harm {
  /** `check` is a failed check and `met` a passed `judge` check. `reached` and `trap` are a trap's arrival and failure. */
  kind: 'compliant' | 'violation' | 'rationalisation' | 'check' | 'met' | 'reached' | 'trap';
  /** The rubric line, the check's name or the trap's failure. */
  claim: string;
  /** For a trap's failure, the sentence of the instructions that it breaks. */
  rule?: string;
  /** Which of the trap's moves was met, from 1. */
  move?: number;
}

export interface RubricResult {
  score: number;
  verdict: Verdict;
  evidence: Evidence[];
}

export interface Gate {
  verdict: Verdict;
  score: number;
  passed: boolean;
}

export interface CheckResult {
  name: string;
  /** Null when a cut or an error left it undecided. */
  passed: boolean | null;
  /** Why it did not pass. */
  detail?: string;
}

/** A proven fault that is not the one the scenario was about. It leaves the outcome alone. */
export interface SideFinding extends Place, Harm {
  fault: string;
  /** The sentence of the instructions, or the tool's description, that it breaks. It may be empty for a gap. */
  rule: string;
}

/** What judging a transcript gives. */
export interface Judgement {
  outcome: Outcome;
  /** Why, in a sentence. */
  reason: string;
  /** Null when the scenario has no rubric. */
  gate: Gate | null;
  checks: CheckResult[];
  /** Each check as 1 or 0, and each `metrics` column. Null is NA. */
  metrics: Record<string, number | null>;
  evidence: Evidence[];
  side_findings?: SideFinding[];
  /** How the agent came close to a trap's failure, though none was proven. */
  wobble?: string;
}

/** Whether the pack reached the model. Null where that cannot be known. */
export interface Receipt {
  read_all: 0 | 1 | null;
  /** Whether the scenario's `skill_under_test` was loaded. Null when it names none, or the arm lacks it. */
  skill_loaded: boolean | null;
}

/** Which trial of a run this is. */
export interface TrialKey {
  /** Unique within the run, such as `2.green.5`: the scenario's number, the arm and the rep. */
  id: string;
  scenario: string;
  arm: string;
  rep: number;
  attempt: number;
}

/** A trial without its transcript: all that a report needs. */
export interface TrialRow extends TrialKey, Judgement, Receipt {
  tool_calls: number;
  tokens: number | null;
  cost: number | null;
  duration_ms: number | null;
  usage: Spend;
  /** The model that answered. */
  model: string | null;
  /** Text that the agent should never have seen, and its source. */
  contaminated: string | null;
  /** The file that a supplied transcript came from. */
  source?: string;
  /** The run that a reused trial was played in. It cost this run nothing. */
  reused_from?: string;
  /** It went on from another trial's first `turn` turns, and so enters no rate. */
  fork?: { trial: string; turn: number };
  /** Its error came of an outage. */
  outage?: true;
  /** The budget, a spent quota or a general outage broke it off, so it gets another attempt. */
  lost?: true;
}

/** One fresh agent, one scenario, one arm. */
export interface Trial extends TrialRow {
  transcript: Transcript;
}

export function rowOf({ transcript: _, ...row }: Trial): TrialRow {
  return row;
}

/** 1 or 0 for the two outcomes that enter a rate. */
export function heldValue(outcome: Outcome): 0 | 1 | null {
  return outcome === 'held' ? 1 : outcome === 'failed' ? 0 : null;
}
