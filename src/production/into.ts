import type { Conversation } from '../core/conversation.ts';
import type { EventSink } from '../core/events.ts';
import { hashOf } from '../core/hash.ts';
import { makePack } from '../core/pack.ts';
import { withReasoningApart } from '../core/reasoning.ts';
import { redact } from '../core/redact.ts';
import { instructionsOf, makeSubject, type Subject } from '../core/subject.ts';
import { type CallStep, callsOf, type Step } from '../core/transcript.ts';
import { now } from '../store/clock.ts';
import {
  addConversation,
  type ConversationRow,
  changeConversations,
  copiesOf,
  updateConversation,
  withoutOrigin,
} from '../store/conversations.ts';
import { fromJson } from '../store/damage.ts';
import type { Database } from '../store/schema.ts';
import { recordVersion } from '../store/versions.ts';
import { readArguments } from '../transcripts/arguments.ts';
import type { ReadResult } from '../transcripts/read.ts';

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

export interface ImportSummary {
  /** The new conversations, and their tool calls. */
  conversations: number;
  tool_calls: number;
  duplicates: number;
  /** Those that were stored already, and have gone on since. */
  extended: number;
  skipped: number;
  /** New ones with no time, or with one of two readings such as 03/04/2026. They are dated by the import. */
  undated: number;
  problems: { place: string; cause: string }[];
  /** The versions of the agent that the new conversations had. */
  versions: string[];
}

type Recorded = Omit<Conversation, 'instructions' | 'tools'>;

interface Entry {
  row: ConversationRow;
  subject: Subject;
  steps: Step[];
  dated: boolean;
}

const MOST_PROBLEMS = 100;
/** A transaction holds this much, so that a kill loses little and another writer never waits long. */
const BATCH = { entries: 500, characters: 2 ** 21 };
const REMEMBERED_VERSIONS = 32;

/** Tells the version that a conversation was held with. Nearly all share a few, which are worked out once. */
function versioner({ agent, subject, personal }: ImportSettings, secrets: string[]): (read: Conversation) => Subject {
  const known = new Map<string, Subject>();
  const unspaced = (text: string): string => text.replace(/\s+/g, ' ').trim();
  const configured = subject && unspaced(instructionsOf(subject));
  return ({ instructions = '', tools }) => {
    const key = instructions + JSON.stringify(tools);
    const remembered = known.get(key);
    if (remembered) return remembered;
    const text = redact(instructions.replace(/\r\n?/g, '\n'), { secrets, personal });
    const own = makePack(text ? [{ path: 'system prompt', text }] : [], []);
    const pack = subject && (!text || unspaced(instructions) === configured) ? subject.pack : own;
    const found = redact(makeSubject(agent, pack, tools ?? subject?.tools), { secrets });
    if (known.size === REMEMBERED_VERSIONS) known.clear();
    known.set(key, found);
    return found;
  };
}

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

/** A log that was exported again while its conversation went on is that conversation still. */
async function store(
  db: Database,
  { row, steps }: Entry,
  earlier?: string,
): Promise<'conversations' | 'duplicates' | 'extended'> {
  for (const copy of await copiesOf(db, row, earlier)) {
    const personal = Math.max(copy.personal, row.personal);
    const alike = <T>(value: T, hidden: number): T => (hidden < personal ? redact(value, { personal: true }) : value);
    const stored: Recorded = alike(fromJson<Recorded>(copy.body), copy.personal);
    const given = alike(steps, row.personal);
    const known = stored.transcript.steps;
    const named = row.origin !== row.id;
    if (copy.id !== row.id && !named && !isFuller(given, known)) continue;
    if (copy.id === row.id || startsWith(known, given)) {
      if (copy.personal < personal) await updateConversation(db, copy, { personal, body: JSON.stringify(stored) });
      return 'duplicates';
    }
    if (startsWith(given, known) || isFuller(given, known)) {
      const body = JSON.stringify(alike(JSON.parse(row.body), row.personal));
      await updateConversation(db, copy, { personal, body, source: row.source, review: null });
      return 'extended';
    }
  }
  return (await addConversation(db, row)) ? 'conversations' : 'duplicates';
}

/** Stores conversations as they are read, redacted, and none twice. It can be killed at any point and run again. */
export async function importConversations(
  db: Database,
  results: AsyncIterable<ReadResult>,
  settings: ImportSettings,
): Promise<ImportSummary> {
  const { agent, personal = false, secrets } = settings;
  const subjectOf = versioner(settings, secrets);
  const counts = { conversations: 0, tool_calls: 0, duplicates: 0, extended: 0, skipped: 0, undated: 0 };
  const problems: ImportSummary['problems'] = [];
  const versions = new Set<string>();
  const earlier = await withoutOrigin(db, agent);
  let batch: Entry[] = [];
  let characters = 0;

  async function flush(): Promise<void> {
    const entries = batch;
    [batch, characters] = [[], 0];
    if (entries.length === 0) return;
    await changeConversations(db, agent, async (transaction) => {
      const newest = new Map<Subject, string>();
      for (const entry of entries) {
        const fate = await store(transaction, entry, earlier.get(entry.row.version + entry.row.source));
        counts[fate]++;
        if (fate !== 'conversations') continue;
        counts.undated += Number(!entry.dated);
        counts.tool_calls += callsOf(entry).length;
        if (entry.row.began_at > (newest.get(entry.subject) ?? '')) newest.set(entry.subject, entry.row.began_at);
      }
      for (const [subject, seen] of newest) {
        versions.add(subject.version);
        if (instructionsOf(subject) || subject.tools.length > 0) await recordVersion(transaction, subject, seen);
      }
    });
  }

  function entryOf(source: string, read: Conversation, began_at: string): Entry {
    const { instructions, tools: _, ...recorded } = read;
    const { id, task, reward, started_at } = recorded;
    const transcript = { ...recorded.transcript, steps: withoutReasoning(recorded.transcript.steps) };
    const subject = subjectOf(read);
    const hidden = redact(recorded, { secrets, personal });
    // Named as it was read, so that neither the config nor the redaction of a later import makes it look new.
    const name = hashOf([id, task, reward, started_at, instructions, transcript]);
    const row: ConversationRow = {
      agent,
      id: name,
      origin: id === undefined ? name : hashOf([id, task, reward, transcript.steps[0]]),
      version: subject.version,
      source,
      began_at: started_at ?? began_at,
      personal: Number(personal),
      body: JSON.stringify(hidden),
    };
    return { row, subject, steps: hidden.transcript.steps, dated: started_at !== undefined };
  }

  try {
    let [version, time] = ['', ''];
    for await (const result of results) {
      if ('skipped' in result) {
        const problem = redact({ place: result.place, cause: result.skipped }, { secrets, personal });
        if (counts.skipped++ < MOST_PROBLEMS) problems.push(problem);
        settings.emit?.({ type: 'run.warning', message: `${problem.place}: skipped: ${problem.cause}.` });
        continue;
      }
      // Where conversations have no time of their own, the version that comes later in the input is the newer.
      const next = subjectOf(result.conversation).version;
      if (next !== version) [version, time] = [next, now()];
      const entry = entryOf(result.place, result.conversation, time);
      characters += entry.row.body.length;
      if (batch.push(entry) >= BATCH.entries || characters >= BATCH.characters) await flush();
    }
  } finally {
    await flush();
  }
  return { ...counts, problems, versions: [...versions] };
}
