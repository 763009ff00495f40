import { UsageError } from '../core/errors.ts';
import { type Fields, fieldsOf, numberOf, recordsOf, stringOf } from '../core/fields.ts';
import type { Step } from '../core/transcript.ts';
import { paired } from './calls.ts';
import { labelsOf } from './chat.ts';
import { contentText } from './content.ts';
import type { Format } from './format.ts';
import { messageSteps, toolsOf } from './messages.ts';
import { refuseStrayCalls } from './stray-calls.ts';
import { startOf } from './time.ts';

function resultSteps(result: Fields, calls: Step[]): Step[] {
  if (result.content === undefined || result.content === null) return [];
  const text = contentText(result.content);
  // With no call to answer, it is what the harness showed the agent, such as a terminal's screen.
  if (calls.length === 0) return [{ type: 'context', text }];
  const failed = fieldsOf(result.extra).is_error === true;
  return [
    { type: 'result', id: stringOf(result.source_call_id) ?? '', tool: '', text, ...(failed && { error: true }) },
  ];
}

/** ATIF's arguments are always an object, so those that could not be read travel beside them. */
function asWritten(call: unknown): unknown {
  const { unreadable } = fieldsOf(fieldsOf(call).extra);
  return unreadable === undefined ? call : { ...fieldsOf(call), arguments: unreadable };
}

/** A trajectory's steps, with each embedded subagent's ahead of the result that refers to it. */
function stepsOf(entries: unknown[], embedded: unknown): Step[] {
  const subagents = new Map(recordsOf(embedded).map((sub) => [String(sub.trajectory_id), sub]));
  const delegated = (id: string): Step[] => {
    const sub = subagents.get(id);
    subagents.delete(id);
    return sub
      ? stepsOf(recordsOf(sub.steps), sub.subagent_trajectories).map((step) => ({ subagent: id, ...step }))
      : [];
  };
  const steps = entries
    .map(fieldsOf)
    .flatMap(({ source, message = '', reasoning_content, tool_calls, observation, extra: _, ...rest }) => {
      const said = messageSteps({
        role: source,
        content: message,
        reasoning_content,
        tool_calls: Array.isArray(tool_calls) ? tool_calls.map(asWritten) : tool_calls,
      });
      refuseStrayCalls(rest, said);
      const calls = said.filter((step) => step.type === 'call');
      const seen = recordsOf(fieldsOf(observation).results).flatMap((result) => [
        ...recordsOf(result.subagent_trajectory_ref).flatMap((ref) => delegated(String(ref.trajectory_id))),
        ...resultSteps(result, calls),
      ]);
      return [...said, ...seen];
    });
  return [...steps, ...[...subagents.keys()].flatMap(delegated)];
}

/** The Agent Trajectory Interchange Format of Harbor. */
export const atif: Format = {
  owns: (record) => String(record.schema_version).startsWith('ATIF'),
  read([record]) {
    if (!Array.isArray(record.steps)) throw new UsageError('an ATIF trajectory needs a list of steps');
    const first = fieldsOf(record.steps[0]);
    const prompted = first.source === 'system' && !fieldsOf(first.extra).context;
    const agent = fieldsOf(record.agent);
    const metrics = fieldsOf(record.final_metrics);
    const extra = fieldsOf(record.extra);
    const notes = ['diff', 'cut', 'error']
      .filter((key) => typeof extra[key] === 'string')
      .map((key) => [key, extra[key]]);
    return {
      transcript: {
        steps: paired(stepsOf(record.steps.slice(prompted ? 1 : 0), record.subagent_trajectories)),
        ...Object.fromEntries(notes),
      },
      ...labelsOf(extra),
      id: stringOf(record.trajectory_id, record.session_id),
      instructions: prompted ? contentText(first.message) : undefined,
      tools: toolsOf(agent.tool_definitions),
      model: stringOf(agent.model_name),
      ...startOf(first.timestamp),
      usage: {
        input: numberOf(metrics.total_prompt_tokens) ?? null,
        output: numberOf(metrics.total_completion_tokens) ?? null,
        cached: numberOf(metrics.total_cached_tokens) ?? null,
        cost: numberOf(metrics.total_cost_usd) ?? null,
      },
    };
  },
};
