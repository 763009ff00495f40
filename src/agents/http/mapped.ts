import type { ResponsePaths } from '../../core/deployment.ts';
import { messageOf } from '../../core/errors.ts';
import { decoded, fieldsOf, isRecord, recordsOf, stringOf } from '../../core/fields.ts';
import { handoffStep, type Step } from '../../core/transcript.ts';
import { agentSteps } from '../../transcripts/blocks.ts';
import { callSteps, idOf, NOT_RECORDED, paired, resultStep } from '../../transcripts/calls.ts';
import { contentText } from '../../transcripts/content.ts';
import { speakerOf } from '../../transcripts/messages.ts';
import { callsWithin, mentionOf, refuseStrayCalls } from '../../transcripts/stray-calls.ts';
import type { Reply } from '../agent.ts';
import { endingOf, type Turn, usageOf } from '../own/protocol.ts';
import { resultOf } from '../tools/tool.ts';
import { type Body, type Found, find, findEntries, pathError, without } from './paths.ts';

type CallPaths = NonNullable<ResponsePaths['tool_calls']>;

/** A part of the body, and the steps that it stands for. */
type Part = Found & { steps: Step[] };

/** The kind of an entry that tells of a tool. */
const OF_A_TOOL = /tool|function|(?<![a-z])(?:call|action)/i;

function required(key: string, path: string, body: Body): Found[] {
  const found = find(path, body);
  if (found.length === 0) throw pathError(key, path, body);
  return found;
}

function textAt(key: string, path: string, body: Body, value: unknown): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  throw pathError(key, path, body, 'finds something that is not text');
}

/** A list of messages may hold the user's own, or a tool's, which are not the agent's words. */
function replyIn({ value, location }: Found, path: string, body: Body): Step[] {
  let holder = body.value;
  for (const key of location) {
    holder = Object(holder)[key];
    const { role, type } = fieldsOf(typeof key === 'number' && holder);
    const speaker = speakerOf(role ?? type);
    if (speaker === 'user' || speaker === 'result')
      throw pathError('reply', path, body, `finds a "${role ?? type}" message. Pick the agent's with a filter`);
  }
  return [{ type: 'agent', text: textAt('reply', path, body, value) }];
}

/** The session that the body names. Once one is known, a later answer need not repeat it. */
export function sessionIn(path: string, body: Body, known: unknown): unknown {
  const found = (known === undefined ? required('session', path, body) : find(path, body)).at(-1);
  if (found) textAt('session', path, body, found.value);
  return found?.value ?? known;
}

function callIn(value: unknown, paths: CallPaths, body: Body): Step[] {
  if (typeof paths === 'string') {
    if (typeof value === 'string') return [{ type: 'call', id: '', tool: value, args: {}, unreadable: NOT_RECORDED }];
    try {
      return callSteps(value);
    } catch (error) {
      const advice = 'Give tool_calls as { each, name, arguments }';
      throw pathError('tool_calls', paths, body, `finds no call: ${messageOf(error).split(';')[0]}. ${advice}`);
    }
  }
  const call = { value, streamed: false };
  const at = (path?: string): unknown => (path ? find(path, call)[0]?.value : undefined);
  const name = textAt('tool_calls.name', paths.name, call, required('tool_calls.name', paths.name, call)[0]?.value);
  const args = at(paths.arguments);
  const steps = callSteps({ name, id: at(paths.id), arguments: args ?? {}, result: at(paths.result) });
  // Arguments that were not found are unknown, which is not the same as none.
  return steps.map((step) =>
    step.type === 'call' && args === undefined ? { ...step, unreadable: NOT_RECORDED } : step,
  );
}

function resultIn({ value }: Found): Step[] {
  const { content, output, result } = fieldsOf(value);
  const whole = (content ?? output ?? result) !== undefined;
  const id = whole ? idOf({ ...fieldsOf(value), id: undefined }) : '';
  return [resultStep(whole ? { ...fieldsOf(value), id } : { content: contentText(value) })];
}

/** In the body's order, as far as they share a list. Otherwise in the order given, which ends with the reply. */
function ordered(parts: Part[]): Part[] {
  const placeOf = ({ location }: Found): [list: string, index: number] => {
    const at = location.findIndex((key) => typeof key === 'number');
    return at < 0 ? [JSON.stringify(location), 0] : [JSON.stringify(location.slice(0, at)), Number(location[at])];
  };
  const lists = [...new Set(parts.map((part) => placeOf(part)[0]))];
  return lists.flatMap((list) =>
    parts.filter((part) => placeOf(part)[0] === list).sort((a, b) => placeOf(a)[1] - placeOf(b)[1]),
  );
}

/** The pieces of a stream are one message, until something else happens. */
function joined(steps: Step[]): Step[] {
  const whole: Step[] = [];
  for (const step of steps) {
    const last = whole.at(-1);
    if (step.type === 'agent' && last?.type === 'agent') last.text += step.text;
    else whole.push(step);
  }
  return whole;
}

/** An agent that is named again has not been handed anything. */
function withoutRepeatedHandoffs(steps: Step[], before: Step[]): Step[] {
  let current = before.flatMap((step) => (step.type === 'context' && step.handoff) || []).at(-1);
  return steps.filter((step) => {
    if (step.type !== 'context') return true;
    const isNew = step.handoff !== current;
    current = step.handoff;
    return isNew;
  });
}

function kindsWithin(value: unknown): string[] {
  if (typeof value !== 'object' || !value) return [];
  const own = recordsOf(value).flatMap(({ type, kind, event, role }) => stringOf(type, kind, event, role) ?? []);
  const inner = Object.entries(value).filter(([key]) => !/tools$|functions$|suggest|available/i.test(key));
  return [...own, ...inner.flatMap(([, entry]) => kindsWithin(entry))];
}

/** Why what was left unread may hold a call. */
function hiddenCall(rest: unknown, steps: Step[], { before, tools = [] }: Turn): string | undefined {
  const known = [...before, ...steps];
  try {
    refuseStrayCalls(rest, known);
  } catch (error) {
    return messageOf(error).split(';')[0];
  }
  const mention = mentionOf(tools, rest, known);
  if (mention || steps.some(({ type }) => type === 'call')) return mention;
  const kind = kindsWithin(rest).find((own) => OF_A_TOOL.test(own));
  if (kind) return `it has an entry of the kind "${kind}"`;
  // A repeat of an earlier call is known, and a call all the same.
  const [stray] = callsWithin(rest);
  return stray && `"${stray[0]}" holds a tool call`;
}

function failureIn({ value, streamed }: Body): string | undefined {
  const failed = (streamed ? recordsOf(value) : [fieldsOf(value)]).find(
    ({ error, type, event }) => type === 'error' || event === 'error' || (error && !OF_A_TOOL.test(`${type}${event}`)),
  );
  return failed && `The agent reported: ${resultOf(fieldsOf(failed.error).message ?? failed.error ?? failed).text}`;
}

/** Reads an answer by the paths of `agent.response`. What it has read is kept beside an error. */
export function readMapped(body: Body, paths: ResponsePaths & { reply: string }, turn: Turn): Reply {
  const problems: string[] = [];
  const read = <T>(work: () => T[]): T[] => {
    try {
      return work();
    } catch (error) {
      problems.push(messageOf(error));
      return [];
    }
  };
  const part = (key: string, path: string | undefined, stepsOf: (found: Found) => Step[], locate = findEntries) =>
    path ? read(() => locate(key, path, body).map((found): Part => ({ ...found, steps: stepsOf(found) }))) : [];
  const { reply, tool_calls: calls = '', handoffs = '' } = paths;
  const callsPath = typeof calls === 'string' ? calls : calls.each;
  const said = part('reply', reply, (found) => replyIn(found, reply, body), required);
  const acts = [
    ...part('handoffs', handoffs, ({ value }) => [handoffStep(textAt('handoffs', handoffs, body, value))]),
    ...part('tool_calls', callsPath === 'spans' ? '' : callsPath, ({ value }) => callIn(decoded(value), calls, body)),
    ...part('tool_results', paths.tool_results, resultIn),
  ];
  const prompts = part('instructions', paths.instructions, () => [], required);
  part('done', paths.done, () => [], required);

  const inOrder = withoutRepeatedHandoffs(
    ordered([...acts, ...said]).flatMap(({ steps }) => steps),
    turn.before,
  );
  const steps = paired(
    (body.streamed ? joined(inOrder) : inOrder).flatMap((step) => {
      if (step.type !== 'agent') return step;
      return step.text.trim() ? agentSteps(step.text) : [];
    }),
    turn.newId,
  );
  if (steps.some((step) => step.type === 'result' && step.tool === 'unknown'))
    problems.push(pathError('tool_results', paths.tool_results ?? '', body, 'finds a result of no call').message);
  const hidden = callsPath !== 'spans' && hiddenCall(without(body, [...acts, ...said, ...prompts]), steps, turn);
  if (hidden)
    problems.push(pathError('tool_calls', callsPath || 'not set', body, `may miss a call: ${hidden}`).message);

  const last = fieldsOf(body.streamed ? recordsOf(body.value).findLast(({ usage }) => isRecord(usage)) : body.value);
  const ending = endingOf(last);
  const error = failureIn(body) ?? problems[0] ?? stringOf(ending.error);
  const cut = stringOf(ending.cut) ?? (steps.some(({ type }) => type === 'agent') ? undefined : 'The reply was empty.');
  return {
    steps,
    usage: usageOf(last),
    ...(prompts.length > 0 && { instructions: prompts.map(({ value }) => contentText(value)).join('\n\n') }),
    ...(error ? { error } : cut && { cut }),
  };
}
