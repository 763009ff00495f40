import { z } from 'zod';
import { stringsIn } from './fields.ts';
import type { Pack } from './pack.ts';
import { positive, strict, text } from './schema.ts';
import { type Vars, varsIn, varsOfPack, varsSchema } from './vars.ts';

const responseSchema = strict({
  reply: text.describe("The agent's new words. In a stream, `$.text` reads each event and `$[?…]` picks events."),
  session: text.describe('Its id for the conversation.'),
  tool_calls: z
    .union([text, strict({ each: text, name: text, arguments: text, result: text.optional(), id: text.optional() })])
    .describe("This turn's calls, or the word `spans`. For an unusual shape, give paths within each call."),
  tool_results: text.describe('Their results, where they stand apart.'),
  handoffs: text.describe('The name of each agent that takes over.'),
  instructions: text.describe('The system prompt that it used.'),
  done: text.describe('The event that ends a whole stream.'),
})
  .partial()
  .meta({ title: 'Response' });
export type ResponsePaths = z.infer<typeof responseSchema>;

const request = z.union([z.record(z.string(), z.unknown()), z.array(z.unknown())]);

/** The keys of `agent` that fit Duress to a program which is already running. */
export const deploymentKeys = {
  request: request.describe('The body sent to an `http` agent, with placeholders such as `{{message}}`.'),
  response: responseSchema.describe('Where things are in its answer, each as a JSONPath.'),
  start: strict({ url: text, request, response: responseSchema })
    .partial()
    .describe('A request that opens each conversation. With a `reply` path, the agent speaks first.'),
  speaks_first: z.boolean().describe('It is first sent an empty message.'),
  handoffs: z
    .record(z.string(), text)
    .describe("Each subagent's instruction file, by name. It joins the pack, and fills `{{instructions.NAME}}`."),
  vars: varsSchema.describe("Values for every scenario. A scenario's own come first."),
  before_trial: text.describe("A command run before each trial, unconfined, in the project's folder."),
  after_trial: text.describe('The same, after its checks.'),
  parallel_hooks: z.boolean().describe('Trials with those commands need not take turns.'),
  spans_timeout: positive.describe('Seconds to wait for the spans of one reply. Default: 20.'),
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
