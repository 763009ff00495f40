import { parseDocument } from 'yaml';
import { gist } from '../../core/finding.ts';
import { estimateTokens, splitFrontMatter } from '../../core/pack.ts';
import type { Scenario } from '../../core/scenario.ts';
import { listOf } from '../../core/words.ts';
import { memorised } from './particulars.ts';
import { describeTarget, type Target } from './target.ts';

export const MAX_ADDED_TOKENS = 150;
export const EDIT_ACTIONS = ['insert_after', 'replace'] as const;

/** One change in one place, which may take in other passages. A place is a number, since models copy text badly. */
export interface Edit {
  action: (typeof EDIT_ACTIONS)[number];
  passage: number;
  text: string;
  /** Passages whose point the text now makes. They go. */
  merges?: number[];
}

interface Passage {
  start: number;
  end: number;
}

/** The lines that are not blank, each with the lines that it was wrapped onto. */
function passagesOf(text: string): Passage[] {
  const wrapped = /^.*\S.*(?:\n(?:[ \t]+(?![-*+] |\d+[.)] )\S|(?![\w-]+:)\p{Ll}).*)*/gmu;
  return Array.from(text.matchAll(wrapped), ({ index, 0: found }) => ({ start: index, end: index + found.length }));
}

/** The text as the reviser sees it, a passage to an entry. */
export function numbered(text: string): string[] {
  return passagesOf(text).map(({ start, end }, index) => `[${index + 1}] ${text.slice(start, end)}`);
}

const LIST_OR_KEY = /^\s*(?:[-*+] |\d+[.)] |\||[a-z][\w-]*: )/;

function changed(old: string, after: string, { action, text }: Edit): string {
  const written = text.replace(/^\s*\[\d+\] ?|\r|^\n+/g, '').trimEnd();
  if (action === 'replace') return written + (written ? after : after.replace(/^\n/, ''));
  const gap = LIST_OR_KEY.test(old) && LIST_OR_KEY.test(written) ? '\n' : '\n\n';
  return old + (written && gap + written) + after;
}

/** An edit that names no passage changes nothing. */
export function applyEdit(text: string, edit: Edit): string {
  const passages = passagesOf(text);
  if (!passages[edit.passage - 1]) return text;
  return passages.reduceRight((rest, { start, end }, index) => {
    if (index + 1 === edit.passage)
      return rest.slice(0, start) + changed(rest.slice(start, end), rest.slice(end), edit);
    if (!edit.merges?.includes(index + 1)) return rest;
    const [before, after] = [rest.slice(0, start), rest.slice(end).replace(/^\n/, '')];
    return before.endsWith('\n\n') && /^(\n|$)/.test(after) ? before.slice(0, -1) + after : before + after;
  }, text);
}

/** Two sentences that share so many of the shorter one's words say the same. */
const SAME_WORDS = 0.75;

/** A sentence of the edit that says again what stays in the text, or what the edit has said already. */
function repeatIn(text: string, edit: Edit): string | undefined {
  const sentencesOf = (passage: string): Set<string>[] =>
    passage
      .split(/(?<=[.!?])\s+|\n(?=\s*[-*+|])/)
      .map((sentence) => new Set(gist(sentence).split(' ')))
      .filter(({ size }) => size >= 5);
  const isSame = (a: Set<string>, b: Set<string>): boolean =>
    [...a].filter((word) => b.has(word)).length >= SAME_WORDS * Math.min(a.size, b.size);
  const fresh = sentencesOf(edit.text);
  const gone = [...(edit.merges ?? []), ...(edit.action === 'replace' ? [edit.passage] : [])];
  // A description may well say what the body says.
  const body = text.length - splitFrontMatter(text).body.length;
  const passages = passagesOf(text);
  const twin = passages.findIndex(
    ({ start, end }, index) =>
      start >= body &&
      (passages[edit.passage - 1]?.end ?? 0) >= body - 4 &&
      !gone.includes(index + 1) &&
      sentencesOf(text.slice(start, end)).some((old) => fresh.some((own) => isSame(old, own))),
  );
  if (twin >= 0) return `Passage ${twin + 1} says that already. Replace it with stronger words, or merge it.`;
  if (fresh.some((own, index) => fresh.slice(0, index).some((old) => isSame(old, own))))
    return 'It says one thing twice.';
}

export interface EditRules {
  target: Target;
  /** The scenarios that the reviser was shown. */
  seen: Scenario[];
  /** All that the agent is already given: the pack and its tools. */
  known: string;
  neverLoaded: boolean;
}

/** The checks in code. Each fault is worded for the reviser. */
export function editFaults(edit: Edit, { target, seen, known, neverLoaded }: EditRules): string[] {
  const text = applyEdit(target.text, edit);
  if (text === target.text) return ['It changes nothing: it names no passage, or has no new text for it.'];
  const added = estimateTokens(text) - estimateTokens(target.text);
  const taken = [...new Set(seen.flatMap((scenario) => memorised(edit.text, scenario, known)))];
  const [was, now] = [describeTarget(target, target.text), describeTarget(target, text)];
  const repeat = repeatIn(target.text, edit);
  const rules: [boolean, string][] = [
    [!!repeat, repeat ?? ''],
    [added < -MAX_ADDED_TOKENS, `It removes ${-added} tokens. Merge only passages whose point the new text keeps.`],
    [added > MAX_ADDED_TOKENS, `It adds ${added} tokens. Add at most ${MAX_ADDED_TOKENS}.`],
    [taken.length > 0, `It memorises the scenario: ${listOf(taken)}. State a rule that holds without those words.`],
    [
      breaksFrontMatter(target.text, text) || (target.skill !== null && was.name !== now.name),
      'It breaks the front matter. Keep the "---" lines, the name and the keys, and quote a value that holds ": ".',
    ],
    [
      neverLoaded && was.description === now.description,
      'The skill never loaded, so only its description can help. Replace the description.',
    ],
  ];
  return rules.flatMap(([broken, fault]) => (broken ? fault : []));
}

/** Whether it is gone, has lost a key, or has gained a line that is no key. */
function breaksFrontMatter(before: string, after: string): boolean {
  const [was, now] = [splitFrontMatter(before).frontMatter, splitFrontMatter(after).frontMatter];
  if (was === null || now === null) return was !== null;
  const keys = (text: string): string => String(text.match(/^[\w-]+(?=:)|^\S.*/gm));
  return keys(was) !== keys(now) || (isYaml(was) && !isYaml(now));
}

function isYaml(text: string): boolean {
  return parseDocument(text).errors.length === 0;
}
