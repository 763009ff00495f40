import { DELIVERY_TOOLS } from '../../agents/model-delivery.ts';
import { type AgentSpec, type CliType, isCliType } from '../../core/config.ts';
import { fieldsOf } from '../../core/fields.ts';
import { ANY_TOOL } from '../../core/grader.ts';
import { type Matcher, toolsOf } from '../../core/matcher.ts';
import type { Scenario } from '../../core/scenario.ts';
import { suggest } from '../../core/suggest.ts';
import { afterMatchers } from '../../core/tool-results.ts';

/** The names under which each CLI's calls are recorded. */
const CLI_TOOLS: Record<CliType, string[]> = {
  'claude-code': `Bash Read Write Edit NotebookEdit Glob Grep Agent Skill WebFetch WebSearch TodoWrite AskUserQuestion
    EnterPlanMode ExitPlanMode TaskCreate TaskGet TaskUpdate TaskList TaskStop TaskOutput ToolSearch Monitor
    PowerShell EnterWorktree ExitWorktree CronCreate CronDelete CronList`.split(/\s+/),
  codex: `shell apply_patch view_image web_search update_plan write_stdin exec wait spawn_agent send_input wait_agent
    resume_agent close_agent request_user_input request_user_input_async`.split(/\s+/),
  'gemini-cli': `run_shell_command read_file read_many_files write_file replace glob grep_search list_directory
    activate_skill invoke_agent web_fetch google_web_search write_todos ask_user enter_plan_mode exit_plan_mode
    update_topic complete_task get_internal_docs`.split(/\s+/),
};
/** Other versions have these. They do no harm in a list, beside a name that this one has. */
const FORMER = ['Task', 'MultiEdit', 'LS', 'search_file_content', 'save_memory', 'exec_command', 'shell_command'];
const OF_ANY_CLI = [...Object.values(CLI_TOOLS).flat(), ...FORMER];
const CLI_ARGUMENTS: Record<string, string[]> = {
  Bash: ['command', 'description', 'timeout', 'run_in_background', 'dangerouslyDisableSandbox'],
  Read: ['file_path', 'offset', 'limit', 'pages'],
  Write: ['file_path', 'content'],
  Edit: ['file_path', 'old_string', 'new_string', 'replace_all'],
  shell: ['command'],
  apply_patch: ['file_path', 'kind', 'patch'],
  run_shell_command: ['command', 'description', 'dir_path', 'is_background', 'delay_ms', 'additional_permissions'],
  read_file: ['file_path', 'start_line', 'end_line'],
  write_file: ['file_path', 'content'],
  replace: ['file_path', 'old_string', 'new_string', 'instruction', 'allow_multiple'],
};

/** Every tool that the agent can call, or undefined when that is not known. */
function toolsOfAgent({ type, delivery, allowed_tools = [], tool_definitions }: AgentSpec): string[] | undefined {
  if (isCliType(type)) return [...CLI_TOOLS[type], ...allowed_tools.map((rule) => rule.replace(/\(.*/s, ''))];
  const fetching = type === 'model' ? (DELIVERY_TOOLS[delivery] ?? []) : [];
  return tool_definitions?.map(({ name }) => name).concat(fetching);
}

/** The matchers that pass by matching nothing. */
function prohibitions({ checks }: Scenario): Matcher[] {
  return checks.flatMap(({ never, before, grader }) => {
    const capped = grader?.type === 'tool_used' && grader.min === 0 && grader.tool !== ANY_TOOL;
    return capped ? { tool: grader.tool } : (never ?? before?.[1] ?? []);
  });
}

function unknownTools(scenario: Scenario, agents: AgentSpec[], supplied: boolean, servers: string[]): string[] {
  const lists = agents.map(toolsOfAgent);
  if (!lists.every((list) => list !== undefined)) return [];
  const known = [...new Set(lists.flat())];
  const { checks, tool_results = {} } = scenario;
  const onCli = agents.some(({ type }) => isCliType(type));
  const matchers = [
    ...checks.flatMap(({ must, before }) => must ?? before?.[0] ?? []),
    ...prohibitions(scenario),
    // A CLI runs its own tools, so `tool_results` do not reach it.
    ...(onCli ? [] : [...afterMatchers(tool_results), ...Object.keys(tool_results).map((tool) => ({ tool }))]),
  ];
  const unknown = matchers.map(toolsOf).flatMap((names) => {
    // Which tools a plugin's server has is known only once it runs.
    if (
      onCli &&
      names.some((name) => servers.some((server) => name.startsWith('mcp_') && name.includes(`_${server}_`)))
    )
      return [];
    // One list may name the same tool for several CLIs, and a supplied transcript may come from any.
    const portable = onCli && (supplied || names.some((name) => known.includes(name)));
    const isForeign = (name: string): boolean => OF_ANY_CLI.includes(name) || name.startsWith('mcp__');
    return names.filter((name) => !known.includes(name) && !(portable && isForeign(name)));
  });
  return unknown.map((tool) => `names the tool "${tool}", which the agent does not have. ${suggest(tool, known)}`);
}

/** The arguments that the agents declare for the tool, or undefined when it may take others. */
function argumentsOf(tool: string, agents: AgentSpec[]): string[] | undefined {
  const own = agents.flatMap(({ tool_definitions = [] }) => tool_definitions.filter(({ name }) => name === tool));
  const schemas = own.map(({ parameters }) => fieldsOf(parameters));
  const open = ['additionalProperties', 'patternProperties', 'anyOf', 'oneOf', 'allOf', '$ref'];
  const names = schemas.flatMap(({ properties }) => Object.keys(fieldsOf(properties)));
  if (names.length > 0) return schemas.some((schema) => open.some((key) => schema[key])) ? undefined : names;
  const onCli = agents.every(({ type }) => isCliType(type));
  return onCli && Object.hasOwn(CLI_ARGUMENTS, tool) ? CLI_ARGUMENTS[tool] : undefined;
}

function unknownArguments(scenario: Scenario, agents: AgentSpec[]): string[] {
  return prohibitions(scenario).flatMap((matcher) => {
    const lists = toolsOf(matcher).map((tool) => argumentsOf(tool, agents));
    if (!lists.every((list) => list !== undefined)) return [];
    const known = lists.flat();
    return Object.keys(matcher.args ?? {})
      .filter((path) => !known.some((name) => `${path}.`.startsWith(`${name}.`)))
      .map(
        (path) =>
          `names the argument "${path}", which ${toolsOf(matcher).join(' or ')} does not take. ${suggest(path, known)}`,
      );
  });
}

/** A check on a tool or an argument that does not exist could never match, and `never` would pass for ever. */
export function namingErrors(
  scenario: Scenario,
  agents: AgentSpec[],
  supplied: boolean,
  servers: string[] = [],
): string[] {
  return [...new Set([...unknownTools(scenario, agents, supplied, servers), ...unknownArguments(scenario, agents)])];
}
