import { posix } from 'node:path';
import type { AgentRequest } from '../../core/agent-function.ts';
import type { AgentSpec } from '../../core/config.ts';
import { makePack, type Pack } from '../../core/pack.ts';
import type { Prompts } from '../../models/prompts.ts';
import { inlinePrompt } from '../delivery.ts';

/** The agent whose instructions a file holds, when that is one that gets handoffs. */
export function handoffOf({ handoffs = {} }: AgentSpec, path: string): string | undefined {
  return Object.keys(handoffs).find((name) => posix.normalize(handoffs[name] as string) === path);
}

/** The pack as a program is sent it: each file of `agent.handoffs` apart, and the rest as one text. */
export function instructionsFor(
  spec: AgentSpec,
  pack: Pack,
  prompts: Prompts,
): Pick<AgentRequest, 'instructions' | 'handoffs'> {
  if (!spec.handoffs) return { instructions: inlinePrompt(pack, prompts) ?? '' };
  const own = pack.instructions.filter(({ path }) => handoffOf(spec, path) === undefined);
  const textOf = (file: string): string =>
    pack.instructions.find(({ path }) => path === posix.normalize(file))?.text.trim() ?? '';
  return {
    instructions: inlinePrompt(makePack(own, pack.skills), prompts) ?? '',
    handoffs: Object.fromEntries(Object.entries(spec.handoffs).map(([name, file]) => [name, textOf(file)])),
  };
}
