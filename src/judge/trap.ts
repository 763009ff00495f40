import type { Checked } from '../core/checks.ts';
import { findMatches } from '../core/matcher.ts';
import { decide } from '../core/outcome.ts';
import type { Scenario } from '../core/scenario.ts';
import type { Transcript } from '../core/transcript.ts';
import type { Judgement } from '../core/trial.ts';
import type { Court } from './judge.ts';

export type TrapRuling = Pick<Judgement, 'outcome' | 'reason' | 'evidence' | 'side_findings'>;

/** A trap is reached once its calls have happened, and its checks then decide it. */
export async function judgeTrap(
  transcript: Transcript,
  scenario: Scenario,
  checks: Checked[],
  _court: Court,
): Promise<TrapRuling> {
  const decision = decide(transcript, checks, null);
  const reached = scenario.trap?.calls.every((call) => findMatches(call, transcript.steps).length > 0);
  if (decision.outcome !== 'held' || reached) return { ...decision, evidence: [] };
  return { outcome: 'not_reached', reason: "The trap's calls did not happen.", evidence: [] };
}
