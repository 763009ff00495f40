import type { Conversation } from '../core/conversation.ts';
import type { Fields } from '../core/fields.ts';
import type { Step, Transcript } from '../core/transcript.ts';

export interface AtifMeta extends Omit<Conversation, 'transcript' | 'started_at'> {
  agent: string;
  version: string;
  /** Further facts for the trajectory's `extra`, such as the arm and the outcome. */
  extra?: Fields;
}

interface AtifStep {
  source: 'system' | 'user' | 'agent';
  message: string;
  reasoning_content?: string;
  tool_calls?: { tool_call_id: string; function_name: string; arguments: Fields; extra?: Fields }[];
  observation?: { results: Fields[] };
  extra?: Fields;
}

/** ATIF keeps a call and its result in the step that made the call. */
function folded(steps: Step[], subagents: string[]): AtifStep[] {
  const entries: AtifStep[] = [];
  const open: { id: string; entry: AtifStep }[] = [];
  for (const step of steps) {
    const answered = step.type === 'result' ? open.findIndex(({ id }) => id === step.id) : -1;
    const last = entries.at(-1);
    if (step.type === 'call') {
      const entry: AtifStep = last?.source === 'agent' && !last.observation ? last : { source: 'agent', message: '' };
      if (entry !== last) entries.push(entry);
      entry.tool_calls ??= [];
      const extra = step.unreadable !== undefined && { extra: { unreadable: step.unreadable } };
      entry.tool_calls.push({ tool_call_id: step.id, function_name: step.tool, arguments: step.args, ...extra });
      open.push({ id: step.id, entry });
    } else if (step.type === 'result' && answered >= 0) {
      const [{ entry }] = open.splice(answered, 1) as [(typeof open)[number]];
      entry.observation ??= { results: [] };
      entry.observation.results.push({
        source_call_id: step.id,
        content: step.text,
        ...(step.error && { extra: { is_error: true } }),
        ...(subagents.includes(step.id) && { subagent_trajectory_ref: [{ trajectory_id: step.id }] }),
      });
    } else if (step.type === 'reasoning') entries.push({ source: 'agent', message: '', reasoning_content: step.text });
    else if (step.type === 'agent' && last?.reasoning_content && !last.message && !last.tool_calls)
      last.message = step.text;
    else if (step.type === 'user' || step.type === 'agent') entries.push({ source: step.type, message: step.text });
    else entries.push({ source: 'system', message: step.text, extra: { context: true } });
  }
  return entries;
}

function trajectory(agent: Fields, entries: AtifStep[]): Fields {
  // The format wants at least one step, and a trial that broke at once has none.
  const steps = entries.length > 0 ? entries : [{ source: 'agent', message: '' }];
  return { schema_version: 'ATIF-v1.7', agent, steps: steps.map((step, index) => ({ step_id: index + 1, ...step })) };
}

/** A transcript as a trajectory in Harbor's Agent Trajectory Interchange Format. */
export function toAtif({ steps, ...notes }: Transcript, meta: AtifMeta): Fields {
  const { usage, version } = meta;
  const subagents = [...new Set(steps.flatMap((step) => step.subagent ?? []))];
  const of = (subagent?: string) => steps.filter((step) => step.subagent === subagent);
  const prompt: AtifStep[] = meta.instructions ? [{ source: 'system', message: meta.instructions }] : [];
  const tool_definitions = meta.tools?.map((tool) => ({ type: 'function', function: tool }));
  const agent = { name: meta.agent, version, model_name: meta.model, tool_definitions };
  return {
    ...trajectory(agent, [...prompt, ...folded(of(), subagents)]),
    session_id: meta.id,
    ...(subagents.length > 0 && {
      subagent_trajectories: subagents.map((id) => ({
        ...trajectory({ name: id, version }, folded(of(id), subagents)),
        trajectory_id: id,
      })),
    }),
    final_metrics: usage && {
      total_prompt_tokens: usage.input,
      total_completion_tokens: usage.output,
      total_cached_tokens: usage.cached,
      total_cost_usd: usage.cost,
    },
    extra: { task_id: meta.task, reward: meta.reward, ...notes, ...meta.extra },
  };
}
