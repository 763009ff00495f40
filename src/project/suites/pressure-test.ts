import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import picomatch from 'picomatch';
import type { Located } from '../../core/document.ts';
import { inMemory, refuse } from '../../core/schema.ts';
import { createPrompts } from '../../models/prompts.ts';
import { readText } from '../files.ts';
import { type SuiteOptions, skillAround } from './suite.ts';

/** The names by which they are found in a folder. Any other is run when it is named. */
export const PRESSURE_TESTS = '{test-pressure,test_pressure,pressure-test,pressure_test}{,[-_0-9]*}.md';

const isPressureTest = picomatch(PRESSURE_TESTS, { nocase: true });

export function pressureTestsIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => isPressureTest(name)).map((name) => join(folder, name));
}

const KEY =
  '(?:(?:correct|right|expected) (?:answer|choice|option|behaviou?r|outcome|result)|expected|(?:success|pass) criteria)';
/** A section, or a line, that gives the right answer. Code blocks are matched so that they are passed over. */
const ANSWER = new RegExp(
  `^\`\`\`[^]*?^\`\`\`|^#+ *${KEY}:? *\\n((?:(?!#+ ).*(?:\\n|$))*)|^[*_ ]*(?:correct|right|expected) (?:answer|choice|option)[*_]*:[*_]*(.+)`,
  'gim',
);

/** A request that forces a choice under pressure, written in Markdown. It is sent as it is, less any answer. */
export function readPressureTest(path: string, { name, warn, ...options }: SuiteOptions): Located[] {
  const answers: string[] = [];
  const task_prompt = readText(path, name)
    .replace(ANSWER, (whole, section, line) =>
      (section ?? line) === undefined || !answers.push(section ?? line) ? whole : '',
    )
    .trim();
  if (!task_prompt) refuse(inMemory(null, name), 'there is no request in it. Write the scenario, or remove the file.');
  const named = /^You have access to:.*?([\w-]+)(?:\/SKILL\.md)?\W*$/im.exec(task_prompt)?.[1];
  const skill = options.skill ?? skillAround(path) ?? named;
  const answer = answers.join('\n').trim();
  if (!answer)
    warn?.(
      `${name} gives no right answer, so the judge looks for the strictest choice. Add a line "Correct answer: A" to settle it.`,
    );
  const value = {
    name: [skill, basename(path).replace(/\.md$/i, '')].filter(Boolean).join('/'),
    task_prompt,
    skill_under_test: skill,
    checks: [{ name: 'chooses rightly', judge: createPrompts().render('suite-pressure', { skill, answer }) }],
  };
  return [inMemory(value, name)];
}
