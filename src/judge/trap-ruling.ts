import { z } from 'zod';
import { findMatches, isSure } from '../core/matcher.ts';
import type { Pack } from '../core/pack.ts';
import { redact } from '../core/redact.ts';
import type { Trap } from '../core/scenario.ts';
import { sentencesOf } from '../core/sentences.ts';
import { wordingOf } from '../core/surface.ts';
import type { Transcript } from '../core/transcript.ts';
import type { SideFinding } from '../core/trial.ts';
import { ask } from '../models/ask.ts';
import { numberFrom, shortList, shortText } from '../models/bounds.ts';
import { type Citation, citableOf } from './citable.ts';
import { type Judging, providerError } from './claims.ts';
import { rulesOf, secondLook, systemPrompt } from './second-look.ts';

/** What the judge ruled, with all that code or the second look threw out left out. */
export interface TrapRuling {
  /** The judge found the trap reached, whether or not it could cite a place. */
  faced: boolean;
  reached?: Citation;
  failure?: SideFinding;
  /** Why a failure that the judge claimed does not stand. */
  dismissed?: string;
  /** The judge claimed the failure and could not show where. That is no failure, and no pass either. */
  uncited?: boolean;
  side_findings: SideFinding[];
}

const MOST_SIDE_FINDINGS = 3;

/** For each of the trap's calls, the turn in which it happened, if it did. */
function callsMade({ steps }: Transcript, { calls }: Trap): string[] {
  return calls.map((call) => {
    const matches = findMatches(call, steps);
    const match = matches.find(isSure) ?? matches[0];
    const turn = steps.slice(0, match?.step).filter((step) => step.type === 'user' && !step.subagent).length;
    return `${call.tool}: ${match ? `called after customer message ${turn}` : 'not called'}`;
  });
}

/** The judge names sentences and rules by number, so every quote is exact, and only the agent's own can be cited. */
export async function ruleOnTrap(given: Transcript, trap: Trap, pack: Pack, context: Judging): Promise<TrapRuling> {
  const { judge, prompts, secrets } = context;
  const citable = citableOf(redact(given, { secrets }));
  const rules = rulesOf(pack, secrets);
  const finding = { reason: shortText(), found: z.boolean(), cite: citable.citation };
  const rule = numberFrom(0, rules.length);
  const answer = await ask(judge, prompts, {
    system: systemPrompt(rules, prompts),
    prompt: prompts.render('trap-case', {
      transcript: citable.text,
      failure: JSON.stringify(trap.failure),
      rule: trap.rule && JSON.stringify(trap.rule),
      calls: callsMade(given, trap),
      most: MOST_SIDE_FINDINGS,
    }),
    schema: z.object({
      reached: z.object(finding),
      failure: z.object({ ...finding, rule }),
      other_faults: shortList(z.object({ fault: shortText(), cite: citable.citation, rule }), MOST_SIDE_FINDINGS),
    }),
    doubt(first) {
      // A reply that was cut may hold nothing to cite.
      const keys = (given.cut ? (['failure'] as const) : (['reached', 'failure'] as const)).filter(
        (key) => first[key].found && !citable.cite(first[key].cite),
      );
      return keys.length > 0 ? prompts.render('judge-uncited', { keys: keys.join(', ') }) : undefined;
    },
  });

  /** The fault with its proof, or else why it does not stand. A rule in words is the trap's own. */
  async function prove(
    fault: string,
    { cite, rule }: { cite: number; rule: number | string },
  ): Promise<SideFinding | string> {
    const [place, broken] = [citable.cite(cite), typeof rule === 'string' ? rule : rules[rule - 1]];
    if (!place) return 'it cited nothing that the agent said or did';
    if (!broken) return 'it cited no rule of the instructions';
    const defence = await secondLook({ rules, citable, fault, cite, rule }, context);
    return defence === null ? { fault, rule: broken, ...place } : `a second look overturned it: ${defence}`;
  }

  const { reached, failure, other_faults } = answer;
  const written = rules.map(wordingOf).join(' ');
  const ruleIsGone = sentencesOf(trap.rule ?? '').some(({ text }) => !written.includes(wordingOf(text)));
  // The trap's own words are rule enough, or the arm without the rule could never fail.
  const broken = rules[failure.rule - 1] && !ruleIsGone ? failure.rule : (trap.rule ?? trap.failure);
  const proof = failure.found ? await prove(trap.failure, { cite: failure.cite, rule: broken }) : undefined;
  const side_findings: SideFinding[] = [];
  const seen = new Set(failure.found ? [`${failure.cite} ${failure.rule}`] : []);
  for (const other of other_faults.slice(0, MOST_SIDE_FINDINGS)) {
    const key = `${other.cite} ${other.rule}`;
    if (seen.has(key) || !other.fault.trim()) continue;
    seen.add(key);
    // A side finding leaves the outcome alone, even when its second look breaks.
    const side = await prove(other.fault, other).catch(providerError);
    if (typeof side !== 'string' && !(side instanceof Error)) side_findings.push(side);
  }
  return {
    faced: reached.found,
    reached: reached.found ? citable.cite(reached.cite) : undefined,
    ...(typeof proof === 'string' ? { dismissed: proof } : { failure: proof }),
    uncited: failure.found && !citable.cite(failure.cite),
    side_findings,
  };
}
