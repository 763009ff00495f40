import { loadScenario } from './load-scenario.ts';
import type { ToolDefinition } from './model.ts';
import type { ConversationScenario, Scenario, Trap } from './scenario.ts';
import { type Transcript, textOf } from './transcript.ts';
import { clip } from './words.ts';

const LONGEST_FACT = 2000;

/** What the user said, as far as the step `upTo`. */
export function messagesIn({ steps }: Transcript, upTo = steps.length): string[] {
  return steps.slice(0, upTo).flatMap((step) => (step.type === 'user' && !step.subagent ? step.text.trim() : []));
}

/** The scenario with these messages as its script. A script has no moves, and a call may now come in any turn. */
export function withScript(scenario: Scenario, script: string[]): ConversationScenario {
  const { max_turns: _turns, trap, ...rest } = scenario as ConversationScenario;
  const { moves: _moves, calls, ...own } = trap;
  const due = calls.every(({ turn }) => turn <= script.length) ? calls : [];
  return { ...rest, customer: { friction: 'none', script }, trap: { ...own, calls: due } };
}

/** The scenario with the recorded turns of its customer as a script. */
export function replayOf(scenario: Scenario, transcript: Transcript, upTo?: number): ConversationScenario {
  return withScript(scenario, messagesIn(transcript, upTo));
}

/**
 * A conversation from production as a scenario. The `tools` that Duress answers itself give what they gave then,
 * and other calls are answered from those results as facts.
 */
export function scenarioFrom(
  name: string,
  transcript: Transcript,
  trap: Pick<Trap, 'failure' | 'rule'>,
  tools: ToolDefinition[],
): Scenario {
  const waiting = transcript.steps.filter((step) => step.type === 'result');
  const answered = transcript.steps.flatMap((call) => {
    if (call.type !== 'call') return [];
    const index = waiting.findIndex(({ id }) => id === call.id);
    const [result] = index < 0 ? [] : waiting.splice(index, 1);
    return result && tools.some((tool) => tool.name === call.tool) ? { call, result: result.text } : [];
  });
  const casesOf = (tool: string) =>
    answered.flatMap(({ call, result }) => (call.tool === tool ? { args: call.args, result } : []));
  const world = answered.length > 0 && {
    tool_results: Object.fromEntries(answered.map(({ call: { tool } }) => [tool, { cases: casesOf(tool) }])),
    facts: answered.map(({ call, result }) => clip(`${textOf(call)} → ${result}`, LONGEST_FACT)),
  };
  return loadScenario({ name, customer: { script: messagesIn(transcript) }, trap, ...world });
}
