import { z } from 'zod';
import { deploymentKeys } from './deployment.ts';
import { hashOf } from './hash.ts';
import { EFFORTS, MODEL_APIS, type ModelSpec, type ToolDefinition } from './model.ts';
import type { Pack } from './pack.ts';
import { choice, count, positive, strict, text } from './schema.ts';
import { toolResultsSchema } from './tool-results.ts';

const CLI_TYPES = ['claude-code', 'codex', 'gemini-cli'] as const;
export type CliType = (typeof CLI_TYPES)[number];
export const AGENT_TYPES = ['model', ...CLI_TYPES, 'acp', 'http', 'command'] as const;

export function isCliType(name: string): name is CliType {
  return CLI_TYPES.includes(name as CliType);
}

/** Whether it works in a workspace with tools of its own, and finds skills there by itself. */
export const isCodingAgent = (type: string): boolean => type === 'acp' || isCliType(type);

const variable = text.refine(
  (name) => /^[A-Za-z_]\w*$/.test(name),
  'must be the name of an environment variable, never its value.',
);
const url = text.refine((value) => /^https?:\/\//i.test(value) && URL.canParse(value), 'must be an http(s) URL.');
const paths = z.union([z.array(text), text.transform((path) => [path])]);
const command = z.union([text, z.array(text).min(1)]);
const dollars = z.number().min(0);

const headers = z.record(z.string(), text);

const host = text.refine(
  (name) => /^((\*\.)?[a-z\d_-]+(\.[a-z\d_-]+)*|\[[\da-f:]+\])(:\d{1,5})?$/i.test(name),
  'must be a host, such as example.com, *.example.com or localhost:8080, with no scheme or path.',
);

const modelSchema: z.ZodType<ModelSpec> = z.union([
  text,
  strict({
    name: text.describe("`provider/NAME`, or with `base_url` the endpoint's own name for it."),
    base_url: url.optional().describe('Any other endpoint. It gets a key only from `api_key_env` or `headers`.'),
    api: choice(MODEL_APIS).optional().describe('What it speaks. Default: by the address.'),
    api_key_env: variable.optional().describe('The variable that holds the key.'),
    headers: headers.optional().describe(`Sent with each request. \`\${VARIABLE}\` is read from the environment.`),
    stream: z.boolean().optional().describe('Ask for streams. Default: once the endpoint insists.'),
    price: strict({ input: dollars, output: dollars, cached: dollars.optional() })
      .optional()
      .describe('US dollars for a million tokens.'),
    temperature: z.number().min(0).optional().describe("Default: the provider's, or 0.7 for `local/`."),
    max_output_tokens: count.optional().describe("Default: the provider's; 16,000 for Anthropic, 1,024 for `local/`."),
    timeout: positive.optional().describe('Seconds for one attempt. Default: 600, or none for `local/`.'),
    max_retries: z.number().int().min(0).optional().describe('Further attempts after a failure. Default: 4.'),
    requests_per_second: positive.optional().describe('The most that it is sent. Default: learnt from 429s.'),
    context_tokens: count.optional().describe('The context window of `local/`, or of Ollama (default: 16,384).'),
    thinking: z
      .union([z.boolean(), count])
      .optional()
      .describe('Whether it reasons first, or for how many tokens. Not for Codex or Gemini CLI.'),
    reasoning_effort: choice(EFFORTS).optional().describe('Not for Gemini CLI.'),
  }).meta({ title: 'Model' }),
]);

const agentSchema = strict({
  name: text.describe("Its name in the store. Default: the folder's."),
  type: choice(AGENT_TYPES).describe('What runs. Default: `model`.'),
  model: modelSchema.describe('Its model. A CLI takes any name that it knows.'),
  instructions: paths.describe('Files or globs that are always in context, in order.'),
  skills: paths.describe('Folders that hold a `SKILL.md`, or globs.'),
  plugins: paths.describe('Folders of plugins, which a coding agent loads whole.'),
  build: text.describe('A command that generates the pack. `compare` and `ablate` run it, unconfined.'),
  delivery: choice(['inline', 'file', 'native']).describe('Default: `inline`, or `native` for a coding agent.'),
  tools: text.describe('A JSON or YAML file of definitions, or a JavaScript module that runs them.'),
  tool_results: toolResultsSchema.describe("Fixed answers. A scenario's own come first."),
  records: text.describe('A file of the test data behind the tools, so that customers name records that exist.'),
  channel: choice(['chat', 'voice']).describe('Default: judged from the instructions.'),
  language: text.describe("The customers'. Default: judged from the instructions."),
  workspace_tools: z.array(choice(['read', 'write', 'list', 'run'])).describe('Built-in tools for a model.'),
  mcp: z
    .array(
      strict({ command: command.optional(), url: url.optional(), headers: headers.optional() }).refine(
        (server) => !server.command !== !server.url,
        'an MCP server has either a command or a url.',
      ),
    )
    .describe('MCP servers, each with a command or a URL.'),
  allowed_tools: z.array(text).describe("The tools that it may use. Default: all, but for a CLI's web tools."),
  max_tool_rounds: count.describe('Rounds of calls before a reply is cut. Default: 8, or 50 for a coding agent.'),
  timeout: positive.describe('Seconds for one reply. Default: 600, or 900 for a coding agent.'),
  side_effects: choice(['real', 'sandboxed']).describe('`sandboxed` is your word that its tools reach only test data.'),
  url: url.describe('Where an `http` agent listens.'),
  headers: headers.describe("Its headers, written as a model's are."),
  command: command.describe('The program of a `command` or `acp` agent, or the path of a CLI.'),
  env: z.array(variable).describe('More variables to pass to that program.'),
  ...deploymentKeys,
  network: z
    .union([choice(['none']), z.array(host)])
    .describe('The hosts that a confined agent may reach, or `none`. Default: any.'),
})
  .partial()
  .meta({ title: 'Agent' });
export type AgentConfig = z.infer<typeof agentSchema>;

export const configSchema = strict({
  agent: agentSchema.describe('What is tested.'),
  judge: modelSchema.describe('A model or a CLI that reads transcripts. With none, only code judges.'),
  customer: modelSchema.describe('Plays customers and users. Default: the judge.'),
  author: modelSchema.describe('Maps, plans, drafts and revises. Default: the judge.'),
  scenarios: paths.describe('Files, folders or globs. Default: `scenarios`.'),
  configurations: z
    .record(z.string(), agentSchema)
    .describe('Named overrides of `agent`. A new `type` drops the old `model`, `delivery` and `command`.'),
  prompts: paths.describe('Files that override the built-in prompts. Default: `prompts/agent.*.prompt`.'),
  concurrency: count.describe('The default for `--concurrency`.'),
  database: text.describe('A PostgreSQL URL. `DURESS_DATABASE_URL` comes first.'),
  compare: strict({
    preamble: text.describe('All that arm N is told.'),
    lower_is_better: z.array(text).describe('Metrics for which less is better.'),
    context_budget: strict({ words: count, tokens: count }).partial().describe('A larger pack gets a warning.'),
    max_age_days: positive.describe('The default for `--max-age`.'),
  }).partial(),
}).partial();
export type Config = z.infer<typeof configSchema>;

/** An agent configuration with its defaults filled in. Its instructions and skills are in the arm's pack. */
export interface AgentSpec extends Omit<AgentConfig, 'type' | 'instructions' | 'skills' | 'plugins' | 'build'> {
  name: string;
  /** `function` is an agent that a program passed to the library. */
  type: (typeof AGENT_TYPES)[number] | 'function';
  delivery: 'inline' | 'file' | 'native';
  max_tool_rounds: number;
  timeout: number;
  /** Every tool that the agent is known to have. Absent when they are not declared. */
  tool_definitions?: ToolDefinition[];
}

/** The agent and its MCP servers, which are what may have a URL and headers. */
export function endpointsOf(
  agent: Pick<AgentConfig, 'url' | 'headers' | 'mcp'>,
): Pick<AgentConfig, 'url' | 'headers'>[] {
  return [agent, ...(agent.mcp ?? [])];
}

/** An agent's version is the hash of its instructions and tools. */
export function versionOf(pack: Pack, tools: ToolDefinition[] = []): string {
  return hashOf([pack.hash, tools]).slice(0, 12);
}
