import type { Conversation } from '../core/conversation.ts';
import { UsageError } from '../core/errors.ts';
import { decoded, type Fields, fieldsOf, isRecord, numberOf, recordsOf, stringOf } from '../core/fields.ts';
import { hashOf } from '../core/hash.ts';
import type { ToolDefinition } from '../core/model.ts';
import { textOf } from '../core/transcript.ts';
import type { Usage } from '../core/usage.ts';
import { agentSteps } from './blocks.ts';
import { contentText } from './content.ts';
import type { Format } from './format.ts';
import { fromMessages, isAnyMessage, isMessage, toolsOf } from './messages.ts';
import { refuseStrayCalls } from './stray-calls.ts';
import { startOf } from './time.ts';

/** The messages of a request, under any of the names in use. */
export function requestMessages(request: Fields): unknown[] | undefined {
  const { messages, conversation, conversations, transcript, input, contents } = request;
  const list = decoded(messages);
  if (Array.isArray(list)) return list;
  return [conversation, conversations, transcript, input, contents].find(
    (other): other is unknown[] => Array.isArray(other) && other.some(isAnyMessage),
  );
}

/** The system prompt that a request keeps beside its messages. */
export function requestPrompt(request: Fields): string {
  const all = { ...fieldsOf(request.config), ...request };
  const gemini = all.systemInstruction ?? all.system_instruction;
  return contentText(
    request.system ?? request.instructions ?? request.system_prompt ?? fieldsOf(gemini).parts ?? gemini,
  );
}

export function requestTools({ tools, functions, toolConfig, config }: Fields): ToolDefinition[] | undefined {
  return toolsOf(tools ?? functions ?? fieldsOf(toolConfig).tools ?? fieldsOf(config).tools);
}

/** The messages of a reply from OpenAI, Anthropic, Gemini or Bedrock. */
export function replyMessages(reply: unknown): unknown[] {
  if (typeof reply === 'string') return [{ role: 'assistant', content: reply }];
  if (Array.isArray(reply)) return reply;
  const { choices, candidates, output, message, messages } = fieldsOf(reply);
  if (Array.isArray(messages)) return messages;
  if (Array.isArray(output)) return output;
  return [
    recordsOf(choices)[0]?.message ?? recordsOf(candidates)[0]?.content ?? fieldsOf(output).message ?? message ?? reply,
  ].filter(isMessage);
}

function usageOf(value: unknown): Usage | undefined {
  if (!isRecord(value)) return undefined;
  const input = numberOf(value.prompt_tokens, value.input_tokens);
  const details = fieldsOf(value.prompt_tokens_details ?? value.input_tokens_details);
  // Anthropic counts the cache beside the input, and OpenAI within it.
  const beside = (numberOf(value.cache_read_input_tokens) ?? 0) + (numberOf(value.cache_creation_input_tokens) ?? 0);
  return {
    input: input === undefined ? null : input + ('prompt_tokens' in value ? 0 : beside),
    output: numberOf(value.completion_tokens, value.output_tokens) ?? null,
    cached: numberOf(details.cached_tokens, value.cache_read_input_tokens) ?? null,
    cost: null,
  };
}

function requestOf(record: Fields): Fields {
  const request = fieldsOf(record.request ?? record.body ?? record.params ?? record);
  return requestMessages(record) ? record : fieldsOf(request.body ?? request);
}

function rewardOf(value: unknown): number | undefined {
  const word = String(value).trim().toLowerCase();
  if (word === 'true' || word === 'false') return Number(word === 'true');
  const reward = numberOf(value);
  if (reward !== undefined || typeof value !== 'string' || /^(?:|-|n\/?a|nan|none|null)$/.test(word)) return reward;
  throw new UsageError(`the reward ${JSON.stringify(value)} is not a number; correct it or leave it empty`);
}

/** The id, task and reward that a record keeps beside its messages. */
export function labelsOf(record: Fields): Pick<Conversation, 'id' | 'task' | 'reward' | 'started_at' | 'zoneless'> {
  const all = { ...fieldsOf(record.metadata), ...record };
  return {
    id: stringOf(all.conversation_id, all.session_id, all.thread_id, all.id, all.custom_id),
    task: stringOf(all.task_id),
    reward: rewardOf(all.reward),
    ...startOf(all.started_at ?? all.timestamp ?? all.created_at ?? all.created),
  };
}

/** OpenAI chat and Anthropic messages: a request, with or without its response. */
export const chat: Format = {
  owns: (record) => requestMessages(requestOf(record)) !== undefined,
  read([record]) {
    const request = requestOf(record);
    const wrapped = fieldsOf(record.response).body ?? record.response;
    const reply =
      wrapped ??
      (record.choices || record.candidates || Array.isArray(record.output)
        ? { ...record, messages: undefined }
        : undefined);
    const answers = replyMessages(reply);
    const { error, model, usage } = fieldsOf(reply);
    if (isRecord(reply) && answers.length === 0 && !error) throw new UsageError('the response holds no message');
    const system = requestPrompt(request);
    const prompt = system ? [{ role: 'system', content: system }] : [];
    const asked = requestMessages(request) ?? [];
    const repeats = answers.length > asked.length && hashOf(answers.slice(0, asked.length)) === hashOf(asked);
    const conversation = fromMessages([...prompt, ...(repeats ? [] : asked), ...answers]);
    const { steps } = conversation.transcript;
    // A log may keep the last reply beside the messages that led to it.
    const last = stringOf(...[record.reply, record.output, record.completion].filter((own) => typeof own === 'string'));
    const said = last ? agentSteps(last) : [];
    const [ending, beside] = [steps.at(-1), said.at(-1)];
    if (ending?.type !== 'agent' || (record.reply && beside && textOf(beside).trim() !== ending.text.trim()))
      steps.push(...said);
    refuseStrayCalls({ ...record, messages: undefined }, steps);
    if (error) conversation.transcript.error = contentText(fieldsOf(error).message ?? error);
    return {
      ...conversation,
      ...labelsOf(record),
      tools: requestTools(request),
      model: stringOf(model, request.model),
      usage: usageOf(usage ?? record.usage),
    };
  },
};
