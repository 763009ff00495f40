import type { Conversation } from '../core/conversation.ts';
import type { EventSink } from '../core/events.ts';
import { hashOf } from '../core/hash.ts';
import { withReasoningApart } from '../core/reasoning.ts';
import { redact } from '../core/redact.ts';
import { instructionsOf, type Subject } from '../core/subject.ts';
import { type CallStep, callsOf, isConduct, type Step, textOf } from '../core/transcript.ts';
import { now } from '../store/clock.ts';
import {
  addConversation,
  type ConversationRow,
  type Copy,
  copiesBegunAt,
  copiesOf,
  isFirstReading,
  updateConversation,
} from '../store/conversations.ts';
import { fromJson } from '../store/damage.ts';
import { findingsOf, recordFinding } from '../store/findings.ts';
import type { Database } from '../store/schema.ts';
import { readArguments } from '../transcripts/arguments.ts';
import type { ReadResult } from '../transcripts/read.ts';
import { versioner } from './versions.ts';

export interface ImportSettings {
  agent: string;
  /** The agent as its config has it, for conversations that do not bring their own instructions or tools. */
  subject?: Subject;
  /** Also hide personal details. */
  personal?: boolean;
  secrets: string[];
  /** Is warned of every skipped record. The summary lists only the first few. */
  emit?: EventSink;
}

/** A conversation as it is to be stored. */
export interface Entry {
  row: ConversationRow;
  subject: Subject;
  /** The source's own id for it. */
  name?: string;
  steps: Step[];
  dated: boolean;
  traced: boolean;
}

type Read = Extract<ReadResult, { conversation: Conversation }>;

export const isKnown = (subject: Subject): boolean => instructionsOf(subject) !== '' || subject.tools.length > 0;

/** Reasoning aside, so that a conversation which was stored without it is still known. */
function startsWith(whole: Step[], start: Step[]): boolean {
  const [all, first] = [withoutReasoning(whole), withoutReasoning(start)];
  return all.length >= first.length && hashOf(all.slice(0, first.length)) === hashOf(first);
}

function withoutReasoning(steps: Step[]): Step[] {
  return withReasoningApart(steps).filter(({ type }) => type !== 'reasoning');
}

/** The same words with the same calls or more, as when an earlier reader missed a call or its arguments. */
function isFuller(fuller: Step[], steps: Step[]): boolean {
  const words = (own: Step[]): string =>
    withoutReasoning(own)
      .map((step) => (step.type === 'user' || step.type === 'agent' ? step.text : ''))
      .map((text) => text.replace(/<tool_call>.*?(?:<\/tool_call>|$)|\s/gs, ''))
      .join('');
  const calls = callsOf({ steps: fuller }).values();
  const isRead = ({ tool, args }: CallStep): boolean => {
    // The first release kept what it could not parse under "input".
    const readings = [args, typeof args.input === 'string' ? readArguments(args.input).args : args].map(hashOf);
    for (const call of calls)
      if (call.tool === tool && (Object.keys(args).length === 0 || readings.includes(hashOf(call.args)))) return true;
    return false;
  };
  return words(fuller) === words(steps) && callsOf({ steps }).every(isRead);
}

/** Redacts conversations, and gives each its id and its version. */
export async function entryMaker(db: Database, settings: ImportSettings): Promise<(read: Read) => Entry> {
  const { agent, secrets, personal = false } = settings;
  const heldWith = await versioner(db, agent, settings.subject, { secrets, personal });
  let [version, time] = ['', ''];
  return ({ place, conversation, traced = false }) => {
    const { instructions, tools: _, ...recorded } = conversation;
    const { id, task, reward, started_at } = recorded;
    const transcript = { ...recorded.transcript, steps: withoutReasoning(recorded.transcript.steps) };
    const { subject, ...own } = heldWith(conversation);
    // Where conversations have no time of their own, the version that comes later in the input is the newer.
    if (subject.version !== version) [version, time] = [subject.version, now()];
    const hidden = { ...redact(recorded, { secrets, personal }), ...own };
    // Named as it was read, so that neither the config nor the redaction of a later import makes it look new.
    const name = hashOf([id, task, reward, started_at, instructions, transcript]);
    const row: ConversationRow = {
      agent,
      id: name,
      origin: id === undefined ? name : hashOf([id, task, reward, transcript.steps[0]]),
      version,
      source: place,
      began_at: started_at ?? time,
      personal: Number(personal),
      body: JSON.stringify(hidden),
    };
    return { row, subject, name: hidden.id, steps: hidden.transcript.steps, dated: started_at !== undefined, traced };
  };
}

/** Points a copy's findings at the steps that now hold their quotes. One whose step is gone keeps only its quote. */
export async function moveFindings(db: Database, copy: Copy, conversation: string, steps: Step[]): Promise<void> {
  for (const finding of await findingsOf(db, copy.agent)) {
    const { proof } = finding;
    if (proof.source !== 'production' || proof.conversation !== copy.id) continue;
    const holds = (step?: Step): boolean => step !== undefined && isConduct(step) && textOf(step).includes(proof.quote);
    const step = holds(steps[proof.step]) ? proof.step : steps.findIndex(holds);
    const moved = step < 0 ? { pruned: true as const } : { proof: { ...proof, conversation, step } };
    await recordFinding(db, { ...finding, ...moved });
  }
}

/** Puts a fuller reading in a copy's place, under its id. It then awaits the judge again. */
export async function replace(db: Database, copy: Copy, { row, dated }: Entry): Promise<void> {
  const personal = Math.max(copy.personal, row.personal);
  const body = row.personal < personal ? JSON.stringify(redact(JSON.parse(row.body), { personal: true })) : row.body;
  if (body === copy.body && row.version === copy.version) return;
  const [{ transcript, instructions }, known] = [fromJson<Conversation>(body), fromJson<Conversation>(copy.body)];
  const { steps } = known.transcript;
  const isSame =
    row.version === copy.version &&
    instructions === known.instructions &&
    hashOf(transcript) === hashOf(known.transcript);
  if (hashOf(transcript.steps.slice(0, steps.length)) !== hashOf(steps))
    await moveFindings(db, copy, copy.id, transcript.steps);
  await updateConversation(db, copy, {
    ...{
      personal,
      body,
      source: row.source,
      version: row.version,
      origin: row.origin === row.id ? copy.origin : row.origin,
    },
    ...(dated && { began_at: row.began_at }),
    ...(!isSame && { review: null }),
  });
}

/** The stored reading of the same trace, whatever was made of it then. */
async function earlierReading(db: Database, { row, name, traced, dated }: Entry): Promise<Copy | undefined> {
  const copies = traced && dated ? await copiesBegunAt(db, row.agent, row.began_at) : [];
  return copies.find(({ body }) => fromJson<Conversation>(body).id === name);
}

/** A log that was exported again while its conversation went on is that conversation still. */
export async function store(
  db: Database,
  entry: Entry,
  earlier?: string[],
): Promise<{ id: string; fate: 'conversations' | 'duplicates' | 'extended' }> {
  const { row, steps } = entry;
  const same = await earlierReading(db, entry);
  for (const copy of same ? [same] : await copiesOf(db, row, earlier)) {
    const { id } = copy;
    const personal = Math.max(copy.personal, row.personal);
    const alike = <T>(value: T): T => (personal ? redact(value, { personal: true }) : value);
    const stored = alike(fromJson<Conversation>(copy.body));
    const given = alike(steps);
    const known = stored.transcript.steps;
    const named = row.origin !== row.id;
    if (id !== row.id && !named && !isFuller(given, known)) continue;
    const isShorter = id === row.id || startsWith(known, given);
    const isBetter = same && (given.length > known.length || (await isFirstReading(db, copy)));
    if (!isShorter && (isBetter || startsWith(given, known) || isFuller(given, known))) {
      await replace(db, copy, entry);
      return { id, fate: 'extended' };
    }
    if (!isShorter && !same) continue;
    if (copy.personal < personal) await updateConversation(db, copy, { personal, body: JSON.stringify(stored) });
    return { id, fate: 'duplicates' };
  }
  return { id: row.id, fate: (await addConversation(db, row)) ? 'conversations' : 'duplicates' };
}
