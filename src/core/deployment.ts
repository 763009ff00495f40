import { z } from 'zod';
import { stringsIn } from './fields.ts';
import type { Pack } from './pack.ts';
import { positive, strict, text } from './schema.ts';
import { type Vars, varsIn, varsOfPack, varsSchema } from './vars.ts';

/** Each is a JSONPath. */
const responseSchema = strict({
  reply: text,
  session: text,
  /** A path to the calls, one with paths within each call, or `spans`. */
  tool_calls: z.union([
    text,
    strict({ each: text, name: text, arguments: text, result: text.optional(), id: text.optional() }),
  ]),
  tool_results: text,
  /** The name of each agent that takes over. */
  handoffs: text,
  /** The system prompt that it used. */
  instructions: text,
  /** What ends a whole stream. */
  done: text,
}).partial();
export type ResponsePaths = z.infer<typeof responseSchema>;

/** The body, with placeholders such as `{{message}}`. */
const request = z.union([z.record(z.string(), z.unknown()), z.array(z.unknown())]);

/** The keys of `agent` that fit Duress to a program which is already running. */
export const deploymentKeys = {
  request,
  response: responseSchema,
  /** A request that opens each conversation. With a `reply`, the agent speaks first. */
  start: strict({ url: text, request, response: responseSchema }).partial(),
  /** It is first sent an empty message, which is no turn of the user's. */
  speaks_first: z.boolean(),
  /** For each agent that it hands off to, the file of its instructions. */
  handoffs: z.record(z.string(), text),
  /** For every scenario. A scenario's own come first. */
  vars: varsSchema,
  /** Shell commands, run in the project's folder with $DURESS_TRIAL. */
  before_trial: text,
  after_trial: text,
  /** The hooks touch only their own trial's state, so trials need not take turns. */
  parallel_hooks: z.boolean(),
  /** Seconds to wait for the spans of one reply. Default 20. */
  spans_timeout: positive,
};

type Templates = Partial<Record<'url' | 'headers' | 'request' | 'start', unknown>>;

/** Every text that may hold a placeholder. */
export const templatesOf = ({ url, headers, request, start }: Templates): string[] =>
  stringsIn([url, headers, request, start]);

/** The `vars` that an arm's request and instructions ask for. */
export function varsOf({ agent, pack }: { agent: Templates; pack: Pack }): string[] {
  return [...new Set([...varsIn(templatesOf(agent)), ...varsOfPack(pack)])];
}

/** Those with no value. Where no `vars` are in use, instructions that hold such a name are only quoting it. */
export function missingVars(arm: { agent: Templates; pack: Pack }, vars: Vars | undefined): string[] {
  return (vars ? varsOf(arm) : varsIn(templatesOf(arm.agent))).filter((name) => !Object.hasOwn(vars ?? {}, name));
}
