import type { Conversation } from '../core/conversation.ts';
import { gist } from '../core/finding.ts';
import { hashOf } from '../core/hash.ts';
import { makePack, type Pack } from '../core/pack.ts';
import { fills, shapeOf, unspaced, withoutCustomer } from '../core/particulars.ts';
import { type RedactOptions, redact } from '../core/redact.ts';
import { sentencesOf } from '../core/sentences.ts';
import { instructionsOf, makeSubject, type Subject } from '../core/subject.ts';
import type { Database } from '../store/schema.ts';
import { recentSubjects } from '../store/versions.ts';

/** `instructions` is the conversation's own prompt, where its particulars are not the version's. */
export interface Held {
  subject: Subject;
  instructions?: string;
}

const REMEMBERED = 32;

const packOf = (text: string): Pack => makePack(text ? [{ path: 'system prompt', text }] : [], []);
const keyOf = (text: string, tools: Subject['tools']): string => unspaced(shapeOf(text)) + hashOf(tools);

/**
 * Tells the version that a conversation was held with. Prompts that differ only in their particulars have one: the
 * config's, or else the first that was seen, less its customer. `configured` also stands in for instructions or tools that were not recorded.
 */
export async function versioner(
  db: Database,
  agent: string,
  configured: Subject | undefined,
  hiding: RedactOptions,
): Promise<(read: Conversation) => Held> {
  const stored = await recentSubjects(db, agent, REMEMBERED);
  const shapes = new Map(stored.toReversed().map((own) => [keyOf(instructionsOf(own), own.tools), own]));
  const template = configured ? instructionsOf(configured) : '';
  const shape = unspaced(shapeOf(template));
  const known = new Map<string, Held>();

  function work({ instructions = '', tools = configured?.tools }: Conversation): Held {
    const text = redact(instructions.replace(/\r\n?/g, '\n'), hiding);
    const isExact = !text || unspaced(instructions) === unspaced(template);
    const isConfigured = isExact || unspaced(shapeOf(instructions)) === shape || fills(instructions, template);
    const pack = configured && isConfigured ? configured.pack : packOf(withoutCustomer(text));
    const own = redact(makeSubject(agent, pack, tools), { secrets: hiding.secrets });
    if (configured && isConfigured) return { subject: own, instructions: isExact ? undefined : text };
    const key = keyOf(text, own.tools);
    const subject = shapes.get(key) ?? own;
    if (shapes.size > REMEMBERED * 2) shapes.delete(shapes.keys().next().value as string);
    shapes.delete(key);
    shapes.set(key, subject);
    return { subject, instructions: unspaced(instructionsOf(subject)) === unspaced(text) ? undefined : text };
  }
  // Nearly all share a few, which are worked out once.
  return (read) => {
    const key = `${read.instructions}${JSON.stringify(read.tools)}`;
    const held = known.get(key) ?? work(read);
    if (known.size === REMEMBERED) known.clear();
    known.set(key, held);
    return held;
  };
}

/** The version as one conversation had it, with its own date and customer. */
export function asHeld(subject: Subject, { instructions }: Conversation): Subject {
  return instructions ? { ...subject, pack: packOf(instructions) } : subject;
}

/** A rule of a conversation's own prompt in its version's wording, so that one fault is one issue for all customers. */
export function asInVersion(rule: string, subject: Subject, { instructions }: Conversation): string {
  const text = instructionsOf(subject);
  if (!instructions || gist(text).includes(gist(rule))) return rule;
  const words = new Set(gist(rule).split(' '));
  const likeness = (sentence: string): number => {
    const own = new Set(gist(sentence).split(' '));
    return [...own].filter((word) => words.has(word)).length / new Set([...own, ...words]).size;
  };
  const changed = sentencesOf(text).filter((own) => !instructions.includes(own.text) && likeness(own.text) > 0);
  return changed.map((own) => own.text).sort((a, b) => likeness(b) - likeness(a))[0] ?? rule;
}
