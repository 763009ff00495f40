import { z } from 'zod';
import { deploymentKeys } from './deployment.ts';
import { hashOf } from './hash.ts';
import { EFFORTS, MODEL_APIS, type ModelSpec, type ToolDefinition } from './model.ts';
import type { Pack } from './pack.ts';
import { choice, count, positive, strict, text } from './schema.ts';
import { toolResultsSchema } from './tool-results.ts';

export const CLI_TYPES = ['claude-code', 'codex', 'gemini-cli'] as const;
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

/** Values may hold `${VARIABLE}`, which is read from the environment when a request is made. */
const headers = z.record(z.string(), text);

const host = text.refine(
  (name) => /^((\*\.)?[a-z\d_-]+(\.[a-z\d_-]+)*|\[[\da-f:]+\])(:\d{1,5})?$/i.test(name),
  'must be a host, such as example.com, *.example.com or localhost:8080, with no scheme or path.',
);

const modelSchema: z.ZodType<ModelSpec> = z.union([
  text,
  strict({
    name: text,
    base_url: url.optional(),
    api: choice(MODEL_APIS).optional(),
    api_key_env: variable.optional(),
    headers: headers.optional(),
    stream: z.boolean().optional(),
    price: strict({ input: dollars, output: dollars, cached: dollars.optional() }).optional(),
    temperature: z.number().min(0).optional(),
    max_output_tokens: count.optional(),
    timeout: positive.optional(),
    max_retries: z.number().int().min(0).optional(),
    requests_per_second: positive.optional(),
    context_tokens: count.optional(),
    thinking: z.union([z.boolean(), count]).optional(),
    reasoning_effort: choice(EFFORTS).optional(),
  }),
]);

const agentSchema = strict({
  name: text,
  type: choice(AGENT_TYPES),
  model: modelSchema,
  instructions: paths,
  skills: paths,
  /** Folders of plugins, which a coding agent loads whole: skills, hooks, subagents, commands and MCP servers. */
  plugins: paths,
  /** Generates the pack's files, for `compare`. */
  build: text,
  delivery: choice(['inline', 'file', 'native']),
  /** A JSON or YAML file of definitions, or a JavaScript module that also runs them. */
  tools: text,
  /** Answers for every scenario. A scenario's own entry for a tool comes first. */
  tool_results: toolResultsSchema,
  /** A file that describes the test data behind the tools, so that planned customers name records that exist. */
  records: text,
  /** How customers reach it, and in which language. By default both are judged from the instructions. */
  channel: choice(['chat', 'voice']),
  language: text,
  workspace_tools: z.array(choice(['read', 'write', 'list', 'run'])),
  mcp: z.array(
    strict({ command: command.optional(), url: url.optional(), headers: headers.optional() }).refine(
      (server) => !server.command !== !server.url,
      'an MCP server has either a command or a url.',
    ),
  ),
  allowed_tools: z.array(text),
  max_tool_rounds: count,
  /** Seconds that one reply may take. */
  timeout: positive,
  /** `sandboxed` says that the agent's own tools can do no real harm. */
  side_effects: choice(['real', 'sandboxed']),
  url,
  headers,
  /** The program of a `command` or `acp` agent, or where a coding-agent CLI is when it is not on PATH. */
  command,
  /** Variables to pass on to the agent's process. */
  env: z.array(variable),
  ...deploymentKeys,
  /** The hosts that a confined agent may reach, beside its model's. Absent for any. */
  network: z.union([choice(['none']), z.array(host)]),
}).partial();
export type AgentConfig = z.infer<typeof agentSchema>;

export const configSchema = strict({
  agent: agentSchema,
  judge: modelSchema,
  customer: modelSchema,
  author: modelSchema,
  scenarios: paths,
  configurations: z.record(z.string(), agentSchema),
  /** Files, folders or globs of `.prompt` files that override the built-in ones. */
  prompts: paths,
  concurrency: count,
  /** A PostgreSQL URL. DURESS_DATABASE_URL comes first. */
  database: text,
  compare: strict({
    /** All that arm N is told. */
    preamble: text,
    lower_is_better: z.array(text),
    context_budget: strict({ words: count, tokens: count }).partial(),
    max_age_days: positive,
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
