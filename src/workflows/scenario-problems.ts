import { refusalPasses } from '../core/checks.ts';
import { toolsOf } from '../core/matcher.ts';
import { findSkill } from '../core/pack.ts';
import type { Case, Plan } from '../core/plan.ts';
import { hasRubric, type Scenario } from '../core/scenario.ts';
import { suggest } from '../core/suggest.ts';
import { afterMatchers } from '../core/tool-results.ts';
import { trapProblems } from '../core/trap.ts';
import { listOf } from '../core/words.ts';
import { callsOn } from '../engine/cast.ts';

type Cast = Pick<Plan, 'arms' | 'judge' | 'customer' | 'author' | 'supplied'> & {
  cases: Pick<Case, 'scenario' | 'source'>[];
};

function namedTools({ checks, tool_results }: Scenario): string[] {
  const matchers = checks.flatMap(({ must, never, before }) => [must ?? [], never ?? [], before ?? []].flat());
  return [...[...matchers, ...afterMatchers(tool_results ?? {})].flatMap(toolsOf), ...Object.keys(tool_results ?? {})];
}

/** What keeps the scenarios from being played or judged by this cast. Each names its place and its fix. */
export function scenarioErrors({ arms, cases, judge, customer, author, supplied }: Cast): string[] {
  const declared = arms.every(({ agent }) => agent.tool_definitions)
    ? [...new Set(arms.flatMap(({ agent }) => agent.tool_definitions ?? []).map(({ name }) => name))]
    : null;
  return cases.flatMap(({ scenario, source }) => {
    const errors = [...new Set(namedTools(scenario))]
      .filter((tool) => declared && !declared.includes(tool))
      .map((tool) => `names the tool "${tool}", which the agent does not have. ${suggest(tool, declared ?? [])}`);
    if (!supplied) {
      const problems = arms.flatMap(({ agent }) => trapProblems(scenario, agent));
      errors.push(...new Set(problems.map(({ message }) => `has a trap that cannot be reached: ${message}`)));
    }
    if (!judge && scenario.trap && callsOn('judge', scenario)) {
      errors.push('has a trap, and there is no judge. Set judge in duress.yaml, or give it a script and checks.');
    } else if (!judge && scenario.checks.some((check) => check.judge)) {
      errors.push('has a judge check, and there is no judge. Set judge in duress.yaml, or pass --judge.');
    }
    if (!supplied && !customer && scenario.customer && !scenario.customer.script) {
      errors.push('needs a model to play its customer. Set customer or judge in duress.yaml, or give it a script.');
    }
    if (!supplied && !author && scenario.facts) {
      errors.push('needs a model to answer tools from its facts. Set author or judge in duress.yaml.');
    }
    return errors.map((error) => `${source}: "${scenario.name}" ${error}`);
  });
}

/** Why the scenarios may not show what their author hopes. */
export function scenarioWarnings({ arms, cases, judge, supplied }: Cast): string[] {
  const scenarios = cases.map(({ scenario }) => scenario);
  const warn = (applies: (scenario: Scenario) => boolean, message: (names: string) => string): string[] => {
    const names = scenarios.filter(applies).map(({ name }) => name);
    return names.length > 0 ? [message(listOf(names))] : [];
  };
  return [
    ...warn(
      (scenario) => !judge && hasRubric(scenario) && scenario.checks.every(({ metrics }) => metrics),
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
