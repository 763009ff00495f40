import { parseDocument } from 'yaml';
import { estimateTokens, splitFrontMatter } from '../../core/pack.ts';
import type { Scenario } from '../../core/scenario.ts';
import { listOf } from '../../core/words.ts';
import { memorised } from './particulars.ts';
import { describeTarget, type Target } from './target.ts';

export const MAX_ADDED_TOKENS = 150;
export const EDIT_ACTIONS = ['insert_after', 'replace'] as const;

/** One change in one place. The place is a number, since models copy text badly. */
export interface Edit {
  action: (typeof EDIT_ACTIONS)[number];
  passage: number;
  text: string;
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

/** An edit that names no passage changes nothing. */
export function applyEdit(text: string, edit: Edit): string {
  const place = passagesOf(text)[edit.passage - 1];
  if (!place) return text;
  const [before, old, after] = [text.slice(0, place.start), text.slice(place.start, place.end), text.slice(place.end)];
  const written = edit.text.replace(/^\s*\[\d+\] ?|\r|^\n+/g, '').trimEnd();
  if (edit.action === 'replace') return before + written + (written ? after : after.replace(/^\n/, ''));
  const gap = LIST_OR_KEY.test(old) && LIST_OR_KEY.test(written) ? '\n' : '\n\n';
  return written ? before + old + gap + written + after : text;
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
  const rules: [boolean, string][] = [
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
