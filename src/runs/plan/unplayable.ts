import { posix } from 'node:path';
import { type AgentSpec, isCodingAgent } from '../../core/config.ts';
import { ACP_TOOLS, hasShell, hasWriter } from '../../core/deeds.ts';
import { describeMatcher, type Matcher, toolsOf } from '../../core/matcher.ts';
import { findSkill, type Tree } from '../../core/pack.ts';
import type { Arm } from '../../core/plan.ts';
import { matchersOf, type Scenario } from '../../core/scenario.ts';
import { suggest } from '../../core/suggest.ts';

/** Why the matcher could never match with this agent, so that `never` would pass for ever. */
function blindness(matcher: Matcher, { type, delivery, tool_definitions }: AgentSpec): string | undefined {
  const tools = tool_definitions?.map(({ name }) => name) ?? (type === 'model' ? [] : undefined);
  if (matcher.skill && delivery !== 'native') return 'needs "delivery: native", where the agent loads skills itself';
  if (matcher.by === 'subagent' && type === 'model') return 'needs an agent that has subagents';
  if (tools && matcher.shell && !hasShell(tools)) return 'needs a shell. Add "workspace_tools: [run]" under agent';
  if (tools && matcher.writes && !hasShell(tools) && !hasWriter(tools)) {
    return 'needs a tool that writes files. Add "workspace_tools: [write]" under agent';
  }
  const names = toolsOf(matcher);
  if (type === 'acp' && names.length > 0 && !names.some((name) => ACP_TOOLS.includes(name) || /^mcp_/.test(name))) {
    return `names no tool that an agent of type acp shows (${ACP_TOOLS.join(', ')}). Use { shell }, { writes } or { skill }`;
  }
}

function cwdProblems({ cwd, setup }: Scenario, arms: Pick<Arm, 'agent'>[], workspace?: Tree | null): string[] {
  if (!cwd) return [];
  if (!arms.every(({ agent }) => isCodingAgent(agent.type)))
    return ['has a cwd, which only a coding agent can start in. Remove it.'];
  const folder = posix.join(cwd, '/');
  const isThere =
    folder === './' || workspace?.some((entry) => (entry.path + ('base64' in entry ? '' : '/')).startsWith(folder));
  return setup || workspace === undefined || isThere
    ? []
    : [`has the cwd "${cwd}", and its workspace has no such folder. Check the path.`];
}

/** What the scenario asks of its agents that they cannot do or show. `workspace` is undefined where it is not known. */
export function unplayable(scenario: Scenario, arms: Pick<Arm, 'agent' | 'pack'>[], workspace?: Tree | null): string[] {
  const problems = matchersOf(scenario).flatMap((matcher) => {
    const { skill } = matcher;
    if (skill && !arms.some(({ pack }) => findSkill(pack, skill))) {
      const skills = [...new Set(arms.flatMap(({ pack }) => pack.skills.map(({ name }) => name)))];
      return `names the skill "${skill}", which is not in the pack. ${skills.length > 0 ? suggest(skill, skills) : 'List it under agent.skills.'}`;
    }
    const why = arms.map(({ agent }) => blindness(matcher, agent)).find(Boolean);
    return why ? `checks ${describeMatcher(matcher)}, which ${why}.` : [];
  });
  return [...new Set(problems), ...cwdProblems(scenario, arms, workspace)];
}
