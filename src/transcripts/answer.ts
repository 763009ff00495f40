import { UsageError } from '../core/errors.ts';
import { type Fields, fieldsOf, isRecord, recordsOf, stringOf } from '../core/fields.ts';
import { thought } from '../core/reasoning.ts';
import { type Step, textOf } from '../core/transcript.ts';
import { contentSteps } from './blocks.ts';
import { callSteps, HOW_TO_REPORT, otherCalls, paired, resultStep } from './calls.ts';
import { labelsOf } from './chat.ts';
import type { Format } from './format.ts';
import { isAnyMessage, listedCalls, messageSteps, reasoningOf, unwrapped } from './messages.ts';
import { refuseStrayCalls } from './stray-calls.ts';

const TEXTS = 'reply text content output response answer message output_text final_output finalOutput'.split(' ');
const MESSAGES = 'messages responseMessages all_messages new_messages new_items newItems'.split(' ');
const KEYS = [...TEXTS, ...MESSAGES, ...'tool_calls toolCalls calls choices candidates cut error lc'.split(' ')];

export function isAnswer(value: unknown): value is Fields {
  return isRecord(value) && (KEYS.some((key) => key in value) || isAnyMessage(value) || frameworkResult.owns(value));
}

/** What a provider's reason for ending a reply means for the trial. */
export function endingFor(reason: unknown): { cut?: string; error?: string } {
  if (/^(?:length|max_tokens|max_output_tokens)$/i.test(String(reason))) return { cut: 'the length of its output' };
  return /^(?:error|content.filter|safety|malformed_function_call)$/i.test(String(reason))
    ? { error: `the reply ended with "${reason}"` }
    : {};
}

const isItem = (entry: unknown): boolean => isAnyMessage(entry) || fieldsOf(entry).type === 'message';

/** A message of an agent's may leave out its role. */
function listSteps(messages: unknown[]): Step[] {
  return messages.flatMap((entry) => {
    const { type = 'message' } = fieldsOf(entry);
    const roleless = type === 'message' && !isAnyMessage(entry) && isRecord(entry);
    return messageSteps(roleless ? { role: 'assistant', ...fieldsOf(entry) } : entry);
  });
}

/** A step of the AI SDK's. */
function sdkSteps(step: Fields): Step[] {
  const said = contentSteps('agent', Array.isArray(step.content) ? step.content : step.text);
  const results = said.some(({ type }) => type === 'result') ? [] : recordsOf(step.toolResults).map(resultStep);
  const thinks = said.some(({ type }) => type === 'reasoning') ? [] : thought(reasoningOf(step));
  return [...thinks, ...said, ...listedCalls(step, said), ...results];
}

const isSdkStep = (step: Fields): boolean =>
  'toolCalls' in step || 'finishReason' in step || Array.isArray(step.content);

/** A step of LangChain's: an action with what it returned. */
function actionSteps(entry: unknown): Step[] {
  const [action, result] = Array.isArray(entry)
    ? entry
    : [fieldsOf(entry).action ?? entry, fieldsOf(entry).observation];
  const call = fieldsOf(action);
  return callSteps({ result, ...(call.lc ? fieldsOf(call.kwargs) : call) });
}

/** An answer's own words and calls. Its calls came before its reply. */
function ownSteps(answer: Fields): Step[] {
  const isWords = (value: unknown) => (Array.isArray(value) ? !value.some(isItem) : !isRecord(value));
  const said = TEXTS.map((key) => answer[key])
    .filter(isWords)
    .map((words) => () => contentSteps('agent', words))
    .reduce<Step[]>((found, read) => (found.some(({ type }) => type === 'agent') ? found : merged(found, read())), []);
  const thinking = said.filter(({ type }) => type === 'reasoning');
  const rest = said.filter(({ type }) => type !== 'reasoning');
  return [...(thinking.length > 0 ? thinking : thought(reasoningOf(answer))), ...listedCalls(answer, said), ...rest];
}

/** Each account that an answer gives of what happened. Frameworks give several, and some are partial. */
function accountsOf(given: Fields): Step[][] {
  const answer = unwrapped(given);
  if (Array.isArray(answer.parts)) return [listSteps([{ role: 'assistant', ...answer }])];
  const lists = [
    ...MESSAGES.map((key) => answer[key]).filter(Array.isArray),
    ...[...TEXTS, 'history']
      .map((key) => answer[key])
      .filter((own): own is unknown[] => Array.isArray(own) && own.some(isItem)),
  ];
  const [choice, candidate] = [recordsOf(answer.choices)[0], recordsOf(answer.candidates)[0]];
  const wrapped = 'reply' in answer ? [] : [answer.data, answer.result];
  const inner = [choice?.message ?? choice, candidate?.content, ...wrapped, ...TEXTS.map((key) => answer[key])].filter(
    isAnswer,
  );
  return [
    ...lists.map(listSteps),
    recordsOf(answer.steps).filter(isSdkStep).flatMap(sdkSteps),
    [answer.intermediate_steps ?? answer.intermediateSteps ?? []].flat().flatMap(actionSteps),
    ...inner.flatMap(accountsOf),
    ownSteps(answer),
  ];
}

const plain = (step: Step): string => textOf(step).trim().replace(/\s+/g, ' ');

/** One account, with what only the other has. */
function merged(steps: Step[], other: Step[]): Step[] {
  if (steps.length === 0) return other;
  const calls = new Set<Step | undefined>(otherCalls(other, steps));
  const ids = new Set(other.flatMap((step) => (step.type === 'call' && calls.has(step) ? step.id : [])));
  for (const step of steps) {
    if (step.type === 'call' && step.id) ids.add(step.id);
    else if (step.type === 'result') ids.delete(step.id);
  }
  const acts = other.filter((step) => calls.has(step) || (step.type === 'result' && ids.has(step.id)));
  const fresh = (type: Step['type']): Step[] => {
    const known = steps.filter((step) => step.type === type).map(plain);
    return other.filter(
      (step) => step.type === type && plain(step) && !known.includes(plain(step)) && known.join('') !== plain(step),
    );
  };
  const reply = steps.at(-1)?.type === 'agent' ? steps.length - 1 : steps.length;
  return [...fresh('reasoning'), ...steps.toSpliced(reply, 0, ...acts), ...fresh('agent')];
}

/** An account without the conversation so far, which an agent may return with its new steps. */
function sinceAsked(account: Step[], before: Step[]): Step[] {
  const asked = before.at(-1);
  const isAsked = (step: Step): boolean => step.type === 'user' && asked !== undefined && plain(step) === plain(asked);
  const places = account.flatMap((step, index) => (isAsked(step) ? index : []));
  // A framework may add "user" messages of its own, or repeat the user's, and what came before them counts too.
  const repeat = places[before.filter(isAsked).length - 1] ?? places.at(-1);
  const calls = new Set<Step>(otherCalls(account, before));
  const opening = account.find((step) => step.type === 'user' || calls.has(step));
  if (repeat !== undefined && opening?.type === 'user') return account.slice(repeat + 1);
  const words = new Set(before.map(plain));
  const news = account.findIndex((step) => calls.has(step) || (step.type === 'agent' && !words.has(plain(step))));
  return account.slice(account.slice(0, news < 0 ? undefined : news).findLastIndex(({ type }) => type === 'user') + 1);
}

/**
 * What an agent thought, said and did, from its answer to the conversation `before`. It throws when the answer holds a
 * call that it cannot read.
 */
export function answerSteps(answer: Fields, before: Step[], newId?: () => string): Step[] {
  const accounts = accountsOf(answer);
  refuseStrayCalls(answer, [...before, ...accounts.flat()]);
  const count = (steps: Step[]): number => steps.filter(({ type }) => type === 'call').length;
  const all = accounts
    .map((account) => sinceAsked(account, before).filter(({ type }) => type !== 'user' && type !== 'context'))
    .toSorted((a, b) => count(b) - count(a))
    .reduce(merged);
  const steps = paired(
    all.filter((step) => step.type !== 'agent' || step.text.trim()),
    newId,
  );
  if (steps.some((step) => step.type === 'result' && step.tool === 'unknown')) {
    throw new UsageError(`it holds the result of a call that it does not report; ${HOW_TO_REPORT}`);
  }
  const unread = TEXTS.find((key) => isRecord(answer[key]) && !isAnswer(answer[key]));
  if (unread && !answer.error && !steps.some(({ type }) => type === 'agent'))
    throw new UsageError(`"${unread}" is not text`);
  return steps;
}

/** The result of one run of the AI SDK or of a LangChain agent, saved as it is. */
export const frameworkResult: Format = {
  owns: (record) =>
    recordsOf(record.steps).some(isSdkStep) || Array.isArray(record.intermediate_steps ?? record.intermediateSteps),
  read([record]) {
    const text = stringOf(record.input, record.prompt);
    const asked: Step[] = text ? [{ type: 'user', text }] : [];
    return { transcript: { steps: [...asked, ...answerSteps(record, asked)] }, ...labelsOf(record) };
  },
};
