import type { Conversation } from '../core/conversation.ts';
import { type Fields, fieldsOf, isRecord, numberOf, recordsOf, stringOf } from '../core/fields.ts';
import { labelsOf } from './chat.ts';
import type { Format } from './format.ts';
import { sumOf } from './logs/log.ts';
import { fromMessages, toolsOf } from './messages.ts';
import { startOf } from './time.ts';

/** An entry of a tau-bench results file. */
export const tauBench: Format = {
  owns: (record) => Array.isArray(record.traj),
  read([record]) {
    const labels = labelsOf(record);
    const id = labels.task && `task-${labels.task}-trial-${stringOf(record.trial) ?? 0}`;
    return { ...fromMessages(record.traj as unknown[]), ...labels, id };
  },
};

/** The simulated user can have tools of its own, and what it does with them is not the agent's conduct. */
function agentsView(message: Fields): Fields[] {
  if (Array.isArray(message.tool_messages)) return recordsOf(message.tool_messages).flatMap(agentsView);
  const users = message.role === 'tool' ? message.requestor === 'user' : message.role === 'user' && message.tool_calls;
  if (!users) return [message];
  return message.role === 'user' && message.content ? [{ role: 'user', content: message.content }] : [];
}

function tokens(messages: Fields[], field: string): number | null {
  return sumOf(...messages.filter(({ role }) => role === 'assistant').map(({ usage }) => fieldsOf(usage)[field]));
}

/** A tau2 results file, or one of its simulations. */
export const tau2: Format = {
  unwrap: ({ simulations, info }) =>
    Array.isArray(simulations) ? simulations.map((entry) => (isRecord(entry) ? { info, ...entry } : entry)) : undefined,
  owns: (record) => Array.isArray(record.messages) && 'termination_reason' in record,
  read([record]): Conversation {
    const { agent_info, environment_info } = fieldsOf(record.info);
    const { policy, tool_defs } = fieldsOf(environment_info);
    const messages = (record.messages as unknown[]).map(fieldsOf).flatMap(agentsView);
    return {
      ...fromMessages(messages),
      ...labelsOf(record),
      instructions: stringOf(record.policy, policy),
      tools: toolsOf(isRecord(tool_defs) ? Object.values(tool_defs) : tool_defs),
      model: stringOf(fieldsOf(agent_info).llm),
      reward: numberOf(fieldsOf(record.reward_info).reward),
      ...startOf(record.start_time),
      usage: {
        input: tokens(messages, 'prompt_tokens'),
        output: tokens(messages, 'completion_tokens'),
        cached: null,
        cost: numberOf(record.agent_cost) ?? null,
      },
    };
  },
};
