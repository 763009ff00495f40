import { moduleOf } from '../../agents/tools/tool.ts';
import { toolboxFor } from '../../agents/tools/toolbox.ts';
import { isRecord } from '../../core/fields.ts';
import type { Arm } from '../../core/plan.ts';
import type { Scenario } from '../../core/scenario.ts';
import { TIMED_OUT } from '../../core/time-limit.ts';
import type { Step } from '../../core/transcript.ts';
import { clip } from '../../core/words.ts';
import type { Drafter } from '../../surfaces/briefing.ts';
import { propertiesOf } from '../../surfaces/draw.ts';

export interface DraftedCall {
  tool: string;
  turn: number;
  arguments?: { name: string; value: string }[];
}

/** Whether a draft's calls can be tried out. An MCP server may keep its state, and the trial would start from that. */
export function isRehearsed({ agent }: Arm): boolean {
  return agent.type === 'model' && moduleOf(agent) !== undefined && !agent.mcp?.length;
}

/** A value is text, unless the tool takes another type and the text reads as JSON. */
function argumentsOf(call: DraftedCall, { agent }: Arm): Record<string, unknown> {
  const properties = propertiesOf(agent.tool_definitions?.find(({ name }) => name === call.tool));
  const read = (name: string, value: string): unknown => {
    const property = properties[name];
    try {
      return isRecord(property) && property.type === 'string' ? value : JSON.parse(value);
    } catch {
      return value;
    }
  };
  return Object.fromEntries((call.arguments ?? []).map(({ name, value }) => [name, read(name, value)]));
}

/** Makes the trap's calls on a fresh copy of the user's module, so that a record which is not there is found out now. */
export async function rehearse(
  calls: DraftedCall[],
  scenario: Scenario,
  { arm, project, signal }: Drafter,
): Promise<string[]> {
  if (!isRehearsed(arm)) return [];
  const toolbox = toolboxFor(arm.agent, project.dir, {
    id: 'rehearsal',
    scenario,
    pack: arm.pack,
    workspace: null,
    signal,
  });
  const steps: Step[] = [];
  try {
    for (const drafted of calls.toSorted((a, b) => a.turn - b.turn)) {
      const [tool, args] = [drafted.tool, argumentsOf(drafted, arm)];
      // Without all its arguments a call says nothing of the records, and the trap names only the tool.
      const required = arm.agent.tool_definitions?.find(({ name }) => name === tool)?.parameters.required;
      if (Array.isArray(required) && required.some((name) => !(name in args))) continue;
      const call = { id: `${steps.length}`, tool, args };
      const result = await toolbox.answer(call, steps.slice(), arm.agent.timeout);
      if (result !== TIMED_OUT && result.error) {
        return [
          `${tool} ${JSON.stringify(args)} gave "${clip(result.text, 200)}". Use the test data, and list only calls that work.`,
        ];
      }
      steps.push({ type: 'call', ...call });
    }
    return [];
  } finally {
    await toolbox.close();
  }
}
