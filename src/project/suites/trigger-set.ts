import type { Located } from '../../core/document.ts';
import { fieldsOf, isRecord } from '../../core/fields.ts';
import { refuse } from '../../core/schema.ts';
import { clip } from '../../core/words.ts';
import { freshName, isText, refuseUnreadChecks, scenariosOf } from './suite.ts';

export function isTriggerQuery(value: unknown): boolean {
  return isRecord(value) && 'should_trigger' in value && ['query', 'prompt', 'question'].some((key) => key in value);
}

/** The entry's `should_trigger`, if it has one. */
export function wantedOf(entry: Located): boolean | undefined {
  const wanted = `${fieldsOf(entry.value).should_trigger ?? ''}`.toLowerCase();
  if (wanted === 'true' || wanted === 'false') return wanted === 'true';
  if (wanted) refuse(entry, 'should_trigger must be true or false.');
}

/** The entries of a trigger set: `[{ query, should_trigger }]`. */
export function readTriggerSet(entries: Located[], skill: string | undefined): Located[] {
  const taken = new Set<string>();
  return entries.flatMap((entry) => {
    const { query, prompt, question } = fieldsOf(entry.value);
    const task_prompt = [query, prompt, question].find(isText) ?? refuse(entry, 'this entry has no query. Add one.');
    const wanted = wantedOf(entry) ?? refuse(entry, 'should_trigger must be true or false.');
    refuseUnreadChecks(entry, ['should_trigger']);
    if (!skill) refuse(entry, "this trigger set names no skill. Move it into the skill's evals/ folder.");
    const name = freshName(`${skill}/${clip(task_prompt, 60)}`, taken);
    return scenariosOf({ name, task_prompt, skill_under_test: skill }, wanted, entry);
  });
}
