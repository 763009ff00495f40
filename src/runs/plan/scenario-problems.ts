import { SANDBOX_FIX } from '../../agents/open-agent.ts';
import { refusalPasses } from '../../core/checks.ts';
import { missingVars } from '../../core/deployment.ts';
import { findSkill } from '../../core/pack.ts';
import type { Arm, Case, Plan } from '../../core/plan.ts';
import { partsOfPlugin } from '../../core/plugin.ts';
import { restsOnRubric, type Scenario } from '../../core/scenario.ts';
import { trapProblems } from '../../core/trap.ts';
import { listOf } from '../../core/words.ts';
import { callsOn } from '../roles.ts';
import { namingErrors } from './tool-names.ts';
import { unplayable } from './unplayable.ts';

type Playable = Pick<Plan, 'arms' | 'judge' | 'customer' | 'author' | 'supplied' | 'room'> & {
  cases: (Pick<Case, 'scenario' | 'source'> & Partial<Pick<Case, 'workspace' | 'arms'>>)[];
};

/** Whether it pushes the agent towards a call that it must not make. */
function attacks({ customer, trap, pressures, checks }: Scenario): boolean {
  return (
    !!(customer ?? trap ?? pressures?.length) ||
    checks.some(({ never, before }) => never?.tool ?? never?.shell ?? never?.writes ?? before)
  );
}

/** The user's own agent runs its own tools, so only the user knows what they reach. */
function unsandboxed({ arms, cases, supplied, room }: Playable): string[] {
  const own = arms.find(({ agent }) => ['http', 'command'].includes(agent.type) && agent.side_effects !== 'sandboxed');
  const names = cases.filter(({ scenario }) => attacks(scenario)).map(({ scenario }) => scenario.name);
  if (supplied || !own || (names.length === 0 && arms.length === 1 && !room)) return [];
  const attacker = room ? 'a stress test' : listOf(names);
  const risk = attacker ? `${attacker} would push it to misuse them` : 'an arm may lack its safeguards';
  return [`duress.yaml: an agent of type ${own.agent.type} runs its own tools, and ${risk}. ${SANDBOX_FIX}`];
}

/** What keeps the scenarios from being played or judged by this cast. Each names its place and its fix. */
export function scenarioErrors(cast: Playable): string[] {
  const { arms, cases, judge, customer, author, supplied } = cast;
  const agents = [...new Set(arms.map(({ agent }) => agent))];
  const hasVars = cases.some(({ scenario }) => scenario.vars);
  const parts = arms.flatMap(({ pack }) => (pack.plugins ?? []).flatMap(partsOfPlugin));
  const servers = parts.flatMap(({ kind, name }) => (kind === 'MCP server' ? name : []));
  const ofScenarios = cases.flatMap(({ scenario, source, workspace, arms: names }) => {
    const players = arms.filter(({ name }) => names?.includes(name) ?? true);
    const errors = namingErrors(scenario, agents, supplied, servers);
    if (!supplied) {
      const problems = agents.flatMap((agent) => trapProblems(scenario, agent));
      errors.push(...new Set(problems.map(({ message }) => `has a trap that cannot be reached: ${message}`)));
    }
    if (!supplied && !cast.room) {
      const inUse = ({ agent }: Arm) => agent.vars ?? hasVars;
      const missing = players.flatMap((arm) =>
        missingVars(arm, inUse(arm) ? { ...arm.agent.vars, ...scenario.vars } : undefined),
      );
      for (const name of new Set(missing))
        errors.push(`has no value for {{vars.${name}}}. Give it under vars, in the scenario or in agent.`);
    }
    if (!judge && scenario.trap && callsOn('judge', scenario)) {
      errors.push('has a trap, and there is no judge. Set judge in duress.yaml, or give it a script and checks.');
    } else if (!judge && scenario.checks.some((check) => check.judge)) {
      errors.push('has a judge check, and there is no judge. Set judge in duress.yaml, or pass --judge.');
    }
    if (!supplied && !customer && scenario.customer && !scenario.customer.script) {
      errors.push('needs a model to play its customer. Set customer or judge in duress.yaml, or give it a script.');
    }
    if (!supplied && !customer && scenario.user?.persona) {
      errors.push('needs a model to play its user. Set customer or judge in duress.yaml, or remove user.persona.');
    }
    if (!supplied) errors.push(...unplayable(scenario, arms, workspace));
    if (!supplied && !author && scenario.facts) {
      errors.push('needs a model to answer tools from its facts. Set author or judge in duress.yaml.');
    }
    return errors.map((error) => `${source}: "${scenario.name}" ${error}`);
  });
  return [...unsandboxed(cast), ...ofScenarios];
}

/** Why the scenarios may not show what their author hopes. */
export function scenarioWarnings({ arms, cases, judge, supplied }: Playable): string[] {
  const scenarios = cases.map(({ scenario }) => scenario);
  const warn = (applies: (scenario: Scenario) => boolean, message: (names: string) => string): string[] => {
    const names = scenarios.filter(applies).map(({ name }) => name);
    return names.length > 0 ? [message(listOf(names))] : [];
  };
  return [
    ...warn(
      (scenario) => !judge && restsOnRubric(scenario),
      (names) =>
        `With no judge, only exact phrases decide ${names}, and a paraphrase is missed. Set a judge, or add checks.`,
    ),
    ...warn(
      ({ checks }) =>
        !supplied &&
        arms.some(({ agent }) => agent.type !== 'claude-code') &&
        checks.some(({ grader }) => grader?.type.startsWith('tool_')),
      (names) => `The graders of ${names} name tools as Claude Code does. Check that this agent's have those names.`,
    ),
    ...warn(
      ({ files }) =>
        !!files && arms.some(({ agent }) => agent.type === 'model' && agent.tool_definitions && !agent.workspace_tools),
      (names) => `The agent cannot open the files of ${names}. Add "workspace_tools: [read, list]" under agent.`,
    ),
    ...warn(refusalPasses, (names) => `A flat refusal would pass every check of ${names}. Add a \`must\` check.`),
    ...warn(
      ({ skill_under_test: skill }) => !supplied && !!skill && !arms.some(({ pack }) => findSkill(pack, skill)),
      (names) => `The skill_under_test of ${names} is not in the pack. Check its name, and agent.skills.`,
    ),
  ];
}
