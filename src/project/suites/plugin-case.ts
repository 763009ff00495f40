import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { itemsOf, type Located, parseDocuments, within } from '../../core/document.ts';
import { type Fields, fieldsOf } from '../../core/fields.ts';
import { countMatches, type Grader, graderSchema } from '../../core/grader.ts';
import { splitFrontMatter } from '../../core/pack.ts';
import type { CheckFields } from '../../core/scenario.ts';
import { inMemory, parseWith, refuse } from '../../core/schema.ts';
import { listOf } from '../../core/words.ts';
import { createPrompts } from '../../models/prompts.ts';
import { expand, isFolder, readDocuments, readText, shown } from '../files.ts';
import { isWithin } from '../packs/tree.ts';
import { reportLost } from './carried.ts';
import { filesAt } from './input-files.ts';
import {
  isText,
  NO_PASS,
  nearby,
  peek,
  refuseUnreadChecks,
  type SuiteOptions,
  scenariosOf,
  skillAround,
  skillNameIn,
  withFreshNames,
} from './suite.ts';

const PLUGIN_PARTS = ['evals', '.claude-plugin', 'skills/*/SKILL.md'];

/** The file that stands for the `claude plugin eval` case in a folder. Undefined when the folder is no case. */
export function caseFileIn(folder: string): string | undefined {
  const [yaml, prompt] = [join(folder, 'case.yaml'), join(folder, 'prompt.md')];
  const hasGraders = isFolder(join(folder, 'graders'));
  if (!existsSync(yaml)) return existsSync(prompt) && hasGraders ? prompt : undefined;
  const keys = Object.keys(fieldsOf(peek(yaml)));
  return hasGraders || ['schema_version', 'execution', 'graders'].some((key) => keys.includes(key)) ? yaml : undefined;
}

/** All that reading the cases of a skill's plugin looks at, as paths and globs. */
export function pluginParts(skillFolder: string): string[] {
  const parts = posix.basename(posix.dirname(skillFolder)) === 'skills' ? PLUGIN_PARTS : [];
  return parts.map((part) => posix.join(skillFolder, '../..', part));
}

/** The cases of the plugin that a skill belongs to, which lie in `evals/` beside its `skills/`. */
export function pluginCases(skillFolder: string): string[] {
  const evals = resolve(skillFolder, '../../evals');
  if (basename(dirname(skillFolder)) !== 'skills' || !isFolder(evals)) return [];
  return [...new Set(expand('**/{case.yaml,prompt.md}', evals).flatMap((file) => caseFileIn(dirname(file)) ?? []))];
}

/** A Markdown file's front matter, with its body under the key `body`. */
function readMarkdown(path: string, name: string): Located & { value: Fields } {
  const { frontMatter, body } = splitFrontMatter(readText(path, name));
  const [head] = parseDocuments(`\n${frontMatter ?? ''}`, name);
  return { value: { ...fieldsOf(head?.value), body: body.trim() }, place: head?.place ?? (() => name) };
}

type SkillUse = Extract<Grader, { type: 'tool_used' }>;

function readGrader(entry: Located): CheckFields {
  const { name, weight: _, arm: __, body, description: ___, ...fields } = fieldsOf(entry.value);
  const label = isText(name) ? name : `${fields.type}`;
  if (fields.type !== 'llm') {
    const value = fields.type === 'regex' ? { pattern: body || undefined, ...fields } : fields;
    return { name: label, grader: parseWith(graderSchema, { ...entry, value }) };
  }
  const criteria = [fields.criteria, body].find(isText);
  if (!criteria) refuse(entry, 'this llm grader has no criteria. Add them.');
  const { focus = 'last_message' } = fields;
  const variables = { criteria, file: fieldsOf(focus).path, reply: focus === 'last_message' };
  return { name: label, judge: createPrompts().render('suite-criteria', variables) };
}

const isSkillUse = (grader: Grader | undefined): grader is SkillUse =>
  grader?.type === 'tool_used' && grader.tool === 'Skill';

/** The skills that a case may be about, the likeliest first, each with the names that Claude Code would call it by. */
function skillsNear(file: string, given: string | undefined): { name: string; calls: string[] }[] {
  const plugin = nearby(dirname(file)).find((folder) => isFolder(join(folder, 'skills')));
  const manifest = fieldsOf(plugin && peek(join(plugin, '.claude-plugin', 'plugin.json')));
  const prefix = manifest.name ?? basename(plugin ?? '');
  const names = [given, skillAround(file), ...(plugin ? expand('skills/*', plugin).map(skillNameIn) : [])];
  return [...new Set(names.filter(isText))].map((name) => ({
    name,
    calls: [name, `${prefix}:${name}`].map((skill) => JSON.stringify({ skill })),
  }));
}

/** What the case needs that no scenario can give. Running it without would judge another case. */
function lacking(fields: Fields, graders: Located[]): string | undefined {
  if (graders.some(({ value }) => fieldsOf(value).type === 'baseline')) return 'a baseline grader';
  const isSet = (value: unknown): boolean => isText(value) || Object.keys(fieldsOf(value)).length > 0;
  return ['history_file', 'append_system_prompt', 'env'].find((key) => isSet(fields[key]));
}

/** By way of the project, so that it is the same command in every checkout, and is pinned and keyed as a scorer is. */
function setupOf(script: string, dir: string): string {
  const path = shown(realpathSync(script), realpathSync(dir));
  return `bash "$DURESS_PROJECT/${path.replace(/["$`\\]/g, '\\$&')}"`;
}

/** One case of `claude plugin eval`: `case.yaml`, `prompt.md` or both, and `graders/*.md`. */
export function readPluginCase(file: string, options: SuiteOptions): Located[] {
  const { name, dir, skill, warn } = options;
  const folder = dirname(file);
  const nameOf = (path: string): string => posix.join(posix.dirname(name), shown(path, folder));
  const [yaml, prompt] = [join(folder, 'case.yaml'), join(folder, 'prompt.md')];
  const [base] = existsSync(yaml) ? readDocuments(yaml, nameOf(yaml)) : [];
  const prose = existsSync(prompt) ? readMarkdown(prompt, nameOf(prompt)) : undefined;
  const top = fieldsOf(base?.value);
  const fields: Fields = { ...top, ...fieldsOf(top.context), ...fieldsOf(top.execution), ...prose?.value };
  const graders = [
    ...(base ? itemsOf(within(base, 'graders')) : []),
    ...expand('graders/*.md', folder).flatMap((path) => {
      const { value, place } = readMarkdown(path, nameOf(path));
      if (Object.keys(value).length > 1) return { value: { name: basename(path, '.md'), ...value }, place };
      if (!value.body || /^(readme|notes)\.md$/i.test(basename(path))) return [];
      return refuse(
        inMemory(value, nameOf(path)),
        'this grader has no front matter. Give it a type, or move it out of graders/.',
      );
    }),
  ];
  const whole = inMemory(null, name);
  const leaveOut = (why: string): Located[] => {
    if (!warn) refuse(whole, `${why}. Leave this case out.`);
    warn(`${name} is left out: ${why}. Its graders are not run. ${NO_PASS}`);
    return [];
  };
  const inCase = (written: unknown): string => {
    const path = resolve(folder, `${written}`);
    const usable = existsSync(path) && isWithin(path, folder) && path !== folder;
    return usable ? path : refuse(whole, `${written} is not within the case's folder. Check the path.`);
  };

  for (const part of [base, prose]) if (part) refuseUnreadChecks(part, ['graders', 'expected_outcome']);
  const lacked = lacking(fields, graders);
  if (lacked) return leaveOut(`it uses ${lacked}, which Duress cannot reproduce`);
  const task_prompt =
    [fields.body, fields.prompt].find(isText) ?? refuse(whole, 'the case has no prompt. Write prompt.md.');
  if (graders.length === 0) refuse(whole, 'the case has no graders. Add one under graders/.');

  const mocked = graders.filter(({ value }) => [fieldsOf(value).target, fieldsOf(value).focus].includes('mock_calls'));
  if (mocked.length === graders.length)
    return leaveOut('its graders read mock_calls, and Duress starts no mock servers');
  if (mocked.length > 0) {
    const names = listOf(mocked.map(({ value }) => `${fieldsOf(value).name ?? fieldsOf(value).type}`));
    reportLost(whole, `Duress starts no mock servers, so these graders of mock_calls are not run: ${names}`, options);
  }
  const all = graders
    .filter((entry) => !mocked.includes(entry))
    .map((entry) => ({ ...readGrader(entry), withOnly: fieldsOf(entry.value).arm === 'with-only' }));
  const uses = all.map(({ grader }) => grader).filter(isSkillUse);
  const skills = skillsNear(file, skill);
  const asked = skills.flatMap(({ name, calls }) => {
    const use = uses.find(({ input_match = '' }) => calls.some((call) => countMatches(input_match, '', call) > 0));
    return use && (use.min > 0 || use.max === 0) ? { name, wanted: use.min > 0, named: !!use.input_match } : [];
  });
  const tags = [fields.tags ?? []].flat().map(String);
  const labels = [...tags, basename(folder), basename(dirname(folder))];
  const labelled = skills.find((own) => skills.length === 1 || labels.includes(own.name));
  const known = skill ?? skillAround(file) ?? labelled?.name;
  // A case that expects one skill of a plugin to load is about that skill.
  const about =
    asked.find(({ wanted, named }) => wanted && named) ?? asked.find((own) => own.named || own.name === known);
  const checks = all.flatMap(({ withOnly, ...check }) => (withOnly || isSkillUse(check.grader) ? [] : check));
  if (checks.length === 0 && !about)
    return leaveOut('its graders only show that a plugin was used, and name no skill of it');

  const unscored = all.filter(({ withOnly, grader }) => withOnly && !isSkillUse(grader)).map((own) => own.name);
  if (unscored.length > 0) warn?.(`${name}: these with-only graders are not run: ${listOf(unscored)}. ${NO_PASS}`);

  const inputs = [fields.add_dirs ?? []].flat().map(inCase).flatMap(filesAt);
  const task = {
    name: isText(fields.name) ? fields.name : basename(folder),
    task_prompt,
    skill_under_test: about?.name ?? known,
    checks: withFreshNames(checks),
    tags,
    ...(inputs.length > 0 && {
      files: Object.fromEntries(inputs.map((path) => [shown(path, folder), shown(path, folder)])),
    }),
    ...(isText(fields.scaffold_script) && { setup: setupOf(inCase(fields.scaffold_script), dir) }),
  };
  return scenariosOf(task, about?.wanted, base ?? whole);
}
