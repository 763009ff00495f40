import { loadsSkill } from '../../core/deeds.ts';
import { documentsOf, type Pack, type Skill, splitFrontMatter } from '../../core/pack.ts';
import { literal as escaped } from '../../core/text.ts';
import type { ContextStep, Step } from '../../core/transcript.ts';
import { readAll } from '../delivery.ts';

/** So many lines from its start show that a text was opened. */
const OPENING_LINES = 5;

/** The lines that reach the model as written. CLIs drop front matter and comments, and fill in placeholders. */
export function literal(text: string): string {
  const lines = splitFrontMatter(text)
    .body.replace(/```![\s\S]*?```|<!--[\s\S]*?-->/g, '\n')
    .split('\n');
  return lines.filter((line) => line.trim() && !/\$(ARGUMENTS|\d|\{CLAUDE_)|!`|(^|\s)@[\w.~/]/.test(line)).join('\n');
}

const openings = new WeakMap<Pack, Map<Skill, string>>();

/** A skill's first lines of its own. Skills often share a preamble, and a description is listed for any skill. */
function openingOf(skill: Skill, pack: Pack): string {
  const known = openings.get(pack) ?? new Map<Skill, string>();
  openings.set(pack, known);
  if (!known.has(skill)) {
    const others = documentsOf(pack).flatMap((other) => (other === skill ? [] : other.text));
    const elsewhere = [skill.name, skill.description, ...others].join('\n');
    const opening: string[] = [];
    for (const line of literal(skill.text).split('\n')) {
      if (!elsewhere.includes(line.trim()) && opening.push(line) === OPENING_LINES) break;
    }
    known.set(skill, opening.join('\n'));
  }
  return known.get(skill) ?? '';
}

/** Whether the skill's opening arrived. Null for a skill with no line to know it by. */
export function opened(skill: Skill | undefined, pack: Pack, received: string[]): boolean | null {
  const opening = skill && openingOf(skill, pack);
  return opening ? readAll(opening, received) === 1 : null;
}

/**
 * Notes in each reply the skills that reached the model with no call to show it: through a hook, a command in the
 * user's message, or a roundabout read.
 */
export function loadMarker(pack: Pack): (message: string, steps: Step[], received: string[]) => Step[] {
  const waiting = new Set(pack.skills);
  return (message, given, received) => {
    const [steps, notes] = [[...given], [] as ContextStep[]];
    for (const skill of waiting) {
      const { name } = skill;
      if (given.some((_, index) => loadsSkill(name, given, index))) waiting.delete(skill);
      if (!waiting.has(skill) || !opened(skill, pack, received)) continue;
      waiting.delete(skill);
      const at = steps.findIndex(
        (own) => (own.type === 'result' || own.type === 'context') && opened(skill, pack, [own.text]),
      );
      const step = steps[at];
      const named = new RegExp(`(^/|\\$)([\\w.-]+:)?${escaped(name)}(?![\\w-])`).test(message);
      if (step && !named) steps[at] = { ...step, loads: [...(step.loads ?? []), name] };
      else {
        const text = `The skill ${name} was put before the model.`;
        notes.push({ type: 'context', text, delivery: true, loads: [name], ...(!named && { unplaced: true }) });
      }
    }
    return [...notes, ...steps];
  };
}
