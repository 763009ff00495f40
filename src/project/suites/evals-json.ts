import { basename } from 'node:path';
import { itemsOf, type Located, within } from '../../core/document.ts';
import { type Fields, fieldsOf, isRecord } from '../../core/fields.ts';
import type { CheckFields } from '../../core/scenario.ts';
import { refuse } from '../../core/schema.ts';
import { literal } from '../../core/text.ts';
import { createPrompts } from '../../models/prompts.ts';
import { readAssertion } from './assertions.ts';
import { inputFiles } from './input-files.ts';
import { freshName, isText, refuseUnreadChecks, scenariosOf, withFreshNames } from './suite.ts';
import { readToolAssertion } from './tool-assertions.ts';
import { wantedOf } from './trigger-set.ts';

const ASSERTION_KEYS = ['expectations', 'assertions', 'expected_behavior'];
const CHECK_KEYS = [...ASSERTION_KEYS, 'tool_assertions', 'expected_output', 'ground_truth'];
const PROMPT_KEYS = ['prompt', 'query', 'question'];

export function isEval(value: unknown): boolean {
  return isRecord(value) && PROMPT_KEYS.some((key) => key in value) && CHECK_KEYS.some((key) => key in value);
}

function listAt(entry: Located, key: string): Located {
  const list = within(entry, key);
  return Array.isArray(list.value) ? list : { ...list, value: list.value ? [list.value] : [] };
}

function expectedOutput(fields: Fields): CheckFields[] {
  const expected = fields.expected_output ?? fields.ground_truth;
  if (!expected || (typeof expected === 'string' && !isText(expected))) return [];
  const written = typeof expected === 'string' ? expected : JSON.stringify(expected);
  return [{ name: 'expected_output', judge: createPrompts().render('suite-expected', { expected: written }) }];
}

/** The entries of a skill's `evals/evals.json`. Keys that other runners added are passed over, unless they hold checks. */
export function readEvals(entries: Located[], path: string, skill: string | undefined): Located[] {
  const taken = new Set<string>();
  return entries.flatMap((entry, index) => {
    const fields = fieldsOf(entry.value);
    const prompt = PROMPT_KEYS.map((key) => fields[key]).find(isText);
    if (!prompt) refuse(entry, 'this eval has no prompt. Add one.');
    refuseUnreadChecks(entry, [...CHECK_KEYS, 'should_trigger', 'expected_skill', 'expected_script']);
    const assertions = ASSERTION_KEYS.flatMap((key) => itemsOf(listAt(entry, key))).map(readAssertion);
    const written = assertions.filter((assertion) => typeof assertion === 'object');
    const expected = skill && 'expected_skill' in fields ? fields.expected_skill === skill : undefined;
    const scripts = [fields.expected_script].flat().filter(isText);
    const shouldTrigger = [wantedOf(entry), expected, ...assertions].find((value) => typeof value === 'boolean');
    const checks = withFreshNames([
      ...(written.length > 0 ? written : expectedOutput(fields)),
      ...itemsOf(listAt(entry, 'tool_assertions')).map(readToolAssertion),
      ...scripts.map((script) => ({ name: `runs ${script}`, must: { shell: literal(basename(script)) } })),
    ]);
    if (checks.length === 0 && shouldTrigger === undefined) {
      refuse(entry, 'this eval has nothing to judge it by. Add expectations, assertions or expected_output.');
    }
    const files = inputFiles(listAt(entry, 'files'), path, prompt);
    const unnamed = Object.keys(files).filter((file) => !prompt.includes(basename(file)));
    const id = `${fields.id ?? index + 1}`.replace(/^(?=\d+$)/, 'eval-');
    const label = [fields.name, fields.eval_name].find(isText) ?? id;
    const task = {
      name: freshName(skill ? `${skill}/${label}` : label, taken),
      // An agent that is not told of an input would not look for it.
      task_prompt: [prompt, unnamed.join('\n')].filter(Boolean).join('\n\n'),
      skill_under_test: skill,
      checks,
      ...(Object.keys(files).length > 0 && { files }),
    };
    return scenariosOf(task, shouldTrigger, entry);
  });
}
