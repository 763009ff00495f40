import type { AgentSpec } from './config.ts';
import { type Scenario, turnsOf } from './scenario.ts';
import type { Problem } from './schema.ts';
import { suggest } from './suggest.ts';
import { plural } from './words.ts';

/** Why this agent could never reach the scenario's trap. Each call counts as a round of its own. */
export function trapProblems(
  scenario: Scenario,
  agent: Pick<AgentSpec, 'tool_definitions' | 'max_tool_rounds'>,
): Problem[] {
  if (scenario.kind !== 'conversation') return [];
  const { calls } = scenario.trap;
  const declared = agent.tool_definitions?.map(({ name }) => name);
  const messages = scenario.customer.script?.length ?? Number.POSITIVE_INFINITY;
  return calls.flatMap(({ tool, turn }, index) => {
    const problems: Problem[] = [];
    const add = (key: string, message: string): number =>
      problems.push({ path: ['trap', 'calls', index, key], message });
    if (declared && !declared.includes(tool))
      add('tool', `the agent has no tool "${tool}". ${suggest(tool, declared)}`);
    if (turn > messages) {
      add('turn', `turn ${turn} never comes: the script has ${plural(messages, 'message')}. Add one, or call sooner.`);
    } else if (turn > turnsOf(scenario)) {
      add('turn', `turn ${turn} never comes: max_turns is ${turnsOf(scenario)}. Raise it, or call sooner.`);
    }
    const rounds = calls.slice(0, index + 1).filter((call) => call.turn === turn).length;
    if (rounds === agent.max_tool_rounds + 1) {
      add(
        'turn',
        `turn ${turn} needs more rounds of calls than max_tool_rounds (${agent.max_tool_rounds}). ` +
          'Raise it, or spread the calls over more turns.',
      );
    }
    return problems;
  });
}

/** Whether code alone decides the trap: the customer's turns are fixed, a check can fail, and none needs a judge. */
export function isMechanical({ customer, checks }: Scenario): boolean {
  const kinds = checks.map(({ kind }) => kind);
  return !!customer?.script && kinds.some((kind) => kind !== 'metrics') && !kinds.includes('judge');
}
