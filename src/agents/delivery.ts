import { hashOf } from '../core/hash.ts';
import type { Pack } from '../core/pack.ts';
import type { Step } from '../core/transcript.ts';
import type { Prompts } from '../models/prompts.ts';

const LINES_BETWEEN_MARKERS = 25;

/** Makes a value once for each pack and registry, however many trials ask for it. */
export function oncePerPack<T>(make: (pack: Pack, prompts: Prompts) => T): (pack: Pack, prompts: Prompts) => T {
  const made = new WeakMap<Pack, { prompts: Prompts; value: T }>();
  return (pack, prompts) => {
    const known = made.get(pack);
    if (known?.prompts === prompts) return known.value;
    const value = make(pack, prompts);
    made.set(pack, { prompts, value });
    return value;
  };
}

/** The pack as a system prompt: its instructions, then its skills. An empty pack has none. */
export const inlinePrompt = oncePerPack((pack, prompts): string | undefined => {
  const instructions = pack.instructions.map(({ text }) => text.trim()).filter(Boolean);
  const skills = pack.skills.map(({ text }) => text.trim());
  if (instructions.length + skills.length === 0) return undefined;
  return prompts.render('pack', { instructions, skills });
});

/**
 * The text of the one file of `file` delivery. An empty pack has one too, so that every arm is asked to do the same.
 * Each marker is unique, so a gap shows even where the pack repeats itself. None is put inside a code block.
 */
export const packFile = oncePerPack((pack, prompts): string => {
  const lines: string[] = [];
  let sinceMarker = 0;
  let inCode = false;
  for (const line of inlinePrompt(pack, prompts)?.split('\n') ?? []) {
    lines.push(line);
    if (/^\s*(```|~~~)/.test(line)) inCode = !inCode;
    if (++sinceMarker < LINES_BETWEEN_MARKERS || inCode) continue;
    lines.push(`<!-- ${hashOf([pack.hash, lines.length]).slice(0, 6)} -->`);
    sinceMarker = 0;
  }
  return [...lines, `PACK-END: ${pack.hash.slice(0, 8)}`, ''].join('\n');
});

/** Tells the agent to read the pack file, at a path or through a tool, and to quote its last line. */
export function readPackInstruction(where: { path: string } | { tool: string }, prompts: Prompts): string {
  return prompts.render('read-pack', where);
}

const END_LINE = /[*_`"']{0,3}PACK-END:[*_` \t]{0,4}(?:[\w-]+[*_`"'.]{0,3})?/g;

/** The steps with the end line taken out of what the agent said. A step that said nothing else is dropped. */
export function withoutEndLine(steps: Step[]): Step[] {
  return steps.flatMap((step) => {
    if (step.type !== 'agent' || !step.text.includes('PACK-END:')) return step;
    const text = step.text
      .replace(END_LINE, '')
      .replace(/```\w*\n\s*```\s*$/, '')
      .trim();
    return text ? { ...step, text } : [];
  });
}

/**
 * Whether every line of `expected` is among the texts that the model received, as often as it was written.
 * They may hold it in parts, in any order, with line numbers, or escaped as JSON.
 */
export function readAll(expected: string, received: readonly string[]): 0 | 1 {
  if (received.some((text) => text.includes(expected.trim()))) return 1;
  const all = received.join('\n');
  const searchedTo = new Map<string, number>();
  const arrived = (form: string): boolean => {
    const at = all.indexOf(form, searchedTo.get(form));
    if (at >= 0) searchedTo.set(form, at + form.length);
    return at >= 0;
  };
  const lines = expected.split('\n').map((line) => line.trim());
  return lines.every((line) => !line || arrived(line) || arrived(JSON.stringify(line).slice(1, -1))) ? 1 : 0;
}
