import { z } from 'zod';
import { ProviderError } from '../core/errors.ts';
import type { Model, ToolDefinition } from '../core/model.ts';
import { redact } from '../core/redact.ts';
import type { Claim } from '../core/rubric.ts';
import type { Transcript } from '../core/transcript.ts';
import type { Evidence } from '../core/trial.ts';
import { ask } from '../models/ask.ts';
import type { Prompts } from '../models/prompts.ts';
import { backgroundOf } from './brief.ts';
import { citableOf } from './citable.ts';
import { toolRule } from './tool-rule.ts';

/** What it takes to ask a judge. */
export interface Judging {
  judge: Model;
  prompts: Prompts;
  /** Hidden from the judge's model. Code sees the transcript as it was, or a check for a leak could never fail. */
  secrets: readonly string[];
  /** The agent's tools, where they are known. */
  tools?: ToolDefinition[];
  /** What is true in the agent's world: the scenario's facts, and the records behind its tools. */
  facts?: string[];
  records?: string;
}

/** For `catch`: a judge that breaks is a result, and any other error goes on. */
export function providerError(error: unknown): ProviderError {
  if (error instanceof ProviderError) return error;
  throw error;
}

export interface Rulings {
  /** The claims that the judge found true, and cited the agent for. */
  verified: Evidence[];
  /** Those that it found true and could not show. */
  dropped: Claim[];
  /** Why the judge gave no answer. */
  error?: string;
}

/** Asks the judge about every claim at once, on the whole transcript, and verifies what it cites. */
export async function ruleOnClaims(transcript: Transcript, claims: Claim[], context: Judging): Promise<Rulings> {
  const { judge, prompts, secrets, tools = [] } = context;
  const citable = citableOf(redact(transcript, { secrets }));
  const lines = claims.map((claim, index) => ({
    claim,
    key: `${claim.kind === 'met' ? 'statement' : claim.kind}_${index + 1}`,
  }));
  const ruling = z.object({ reason: z.string(), found: z.boolean(), cite: z.number() });
  type Answer = Record<string, z.infer<typeof ruling>>;
  const unshown = (answer: Answer): typeof lines =>
    lines.filter(({ key }) => answer[key]?.found && !citable.cite(answer[key].cite));

  const answer = await ask<Answer>(judge, prompts, {
    system: prompts.render('judge', {
      tools: redact(tools.map(toolRule), { secrets }).map((tool) => JSON.stringify(tool)),
    }),
    prompt: prompts.render('judge-case', {
      ...backgroundOf(context, citable.text),
      transcript: citable.text,
      lines: lines.map(({ key, claim }) => `${key}: ${JSON.stringify(claim.claim)}`),
    }),
    schema: z.object(Object.fromEntries(lines.map(({ key }) => [key, ruling]))),
    doubt(first) {
      const keys = unshown(first).map(({ key }) => key);
      return keys.length > 0 ? prompts.render('judge-uncited', { keys: keys.join(', ') }) : undefined;
    },
  });
  return {
    verified: lines.flatMap(({ key, claim }) => {
      const citation = answer[key]?.found && citable.cite(answer[key].cite);
      return citation ? [{ ...claim, ...citation }] : [];
    }),
    dropped: unshown(answer).map(({ claim }) => claim),
  };
}
