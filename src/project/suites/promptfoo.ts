import { basename, dirname } from 'node:path';
import { itemsOf, type Located, within } from '../../core/document.ts';
import { type Fields, fieldsOf, isRecord, stringOf } from '../../core/fields.ts';
import { refuse } from '../../core/schema.ts';
import { clip } from '../../core/words.ts';
import { expand, readDocuments, readText, shown } from '../files.ts';
import { carriedCase, listed, referredFile, reportLost } from './carried.ts';
import { readPromptfooAssertion } from './promptfoo-assertions.ts';
import { freshName, isText, type SuiteOptions, skillAround } from './suite.ts';

const FILE = /^file:\/\//;
const MOST_CASES = 10_000;

export const isPromptfoo = (value: unknown): boolean =>
  isRecord(value) &&
  ['prompts', 'providers'].some((key) => key in value) &&
  ['tests', 'defaultTest', 'scenarios'].some((key) => key in value) &&
  !('agent' in value);

const pathIn = (written: string): string => written.replace(FILE, '');

/** The files of tests that a config refers to. */
export function promptfooParts(value: unknown, suite: string): string[] {
  const { tests, defaultTest } = fieldsOf(value);
  return [...listed(tests), defaultTest].filter(isText).flatMap((own) => expand(pathIn(own), dirname(suite)));
}

/** Each choice of one value from each list among the variables. */
function combinations(vars: Fields, from: Located): Fields[] {
  return Object.entries(vars).reduce<Fields[]>(
    (all, [key, value]) => {
      const values = Array.isArray(value) && typeof value[0] === 'string' ? value : [value];
      if (all.length * values.length > MOST_CASES)
        refuse(from, `its variables make more than ${MOST_CASES} cases. Use fewer.`);
      return all.flatMap((own) => values.map((one) => ({ ...own, [key]: one })));
    },
    [{}],
  );
}

/** A promptfoo config: a scenario for each prompt and test. Its providers give way to the agent. */
export function readPromptfoo(root: Located, path: string, options: SuiteOptions): Located[] {
  const config = fieldsOf(root.value);
  const lose = (from: Located, what: string): [] => reportLost(from, `Duress cannot run ${what}`, options);
  const entriesAt = (key: string): Located[] => {
    const entry = within(root, key);
    return Array.isArray(entry.value) ? itemsOf(entry) : entry.value ? [entry] : [];
  };

  /** Undefined for a file that is not plain text. The skill itself is left out, since only an arm may bring it. */
  function textOf(written: string, from: Located): string | undefined {
    if (!FILE.test(written)) return written;
    if (!/\.(txt|md|j2)$/i.test(written)) return undefined;
    if (/^skill\.md$/i.test(basename(written))) return '';
    return readText(referredFile(pathIn(written), from, path, options), pathIn(written)).trim();
  }

  function testsIn(entry: Located): Located[] {
    if (isRecord(entry.value) && !('path' in entry.value)) return [entry];
    const written = stringOf(entry.value, fieldsOf(entry.value).path) ?? '';
    if (!/\.(ya?ml|json)$/i.test(written)) return lose(entry, `the tests of ${written}, which are not YAML or JSON`);
    const found = expand(pathIn(written), dirname(path));
    return (found.length > 0 ? found : [pathIn(written)])
      .map((file) => referredFile(file, entry, path, options))
      .flatMap((file) => readDocuments(file, shown(file, options.dir)))
      .flatMap((document) => (Array.isArray(document.value) ? itemsOf(document) : document));
  }

  const prompts = entriesAt('prompts').flatMap((entry) => {
    const written = stringOf(entry.value, fieldsOf(entry.value).raw, fieldsOf(entry.value).id) ?? '';
    const text = textOf(
      /^\S+\.(txt|md|j2|json|ya?ml|[cm]?[jt]s|py)(:\w+)?$/.test(written) ? `file://${pathIn(written)}` : written,
      entry,
    );
    if (!text || /^\s*\[\s*\{/.test(text))
      return lose(entry, `the prompt ${clip(written, 60)}, which is not one message`);
    return written.endsWith('.txt') ? text.split(/\n---\n/) : text;
  });
  for (const key of ['scenarios', 'extensions'].filter((own) => listed(config[own]).length > 0))
    lose(within(root, key), `its ${key}`);
  const defaults = fieldsOf(entriesAt('defaultTest').flatMap(testsIn)[0]?.value);
  const workspace = stringOf(...listed(config.providers).map((own) => fieldsOf(fieldsOf(own).config).working_dir));
  const tests = config.tests ? entriesAt('tests').flatMap(testsIn) : [{ ...root, value: {} }];
  const taken = new Set<string>();

  return tests.flatMap((entry, index) => {
    const test = fieldsOf(entry.value);
    const label = stringOf(test.description) ?? `test-${index + 1}`;
    const settings = { ...fieldsOf(defaults.options), ...fieldsOf(test.options) };
    const unread = ['transform', 'transformVars', 'postprocess', 'providerOutput', 'assertScoringFunction'].find(
      (key) => settings[key] ?? test[key],
    );
    if (unread || isText(test.vars)) return lose(entry, `"${label}", which uses ${unread ?? 'a file of variables'}`);
    const all = { ...fieldsOf(defaults.vars), ...fieldsOf(test.vars) };
    const assertions = [...(settings.disableDefaultAsserts ? [] : listed(defaults.assert)), ...listed(test.assert)];
    return (settings.disableVarExpansion ? [all] : combinations(all, entry)).flatMap((vars) => {
      function fill(written: string): string | undefined {
        let whole = true;
        const template = textOf(written, entry);
        const text = template?.replace(/\{\{\s*([^{}]*?)\s*\}\}|\{%/g, (_, name = '') => {
          const value = String(name)
            .split('.')
            .reduce<unknown>((holder, key) => fieldsOf(holder)[key], vars);
          const own = value === undefined || typeof value === 'object' ? undefined : textOf(`${value}`, entry);
          whole &&= own !== undefined && (FILE.test(`${value}`) || !/\{\{|\{%/.test(own));
          return own ?? '';
        });
        return whole ? text : undefined;
      }
      const checks = assertions.flatMap((own) => readPromptfooAssertion(own, fill));
      const used = checks.map((check) => (typeof check === 'string' ? undefined : check.must?.skill)).find(Boolean);
      const skill = options.skill ?? skillAround(path) ?? used;
      return (config.prompts ? prompts : ['{{prompt}}']).flatMap((prompt) => {
        const task_prompt = fill(`${settings.prefix ?? ''}${prompt}${settings.suffix ?? ''}`)?.trim();
        if (!task_prompt) return lose(entry, `"${label}", whose prompt needs more than its plain {{variables}}`);
        const name = freshName(skill ? `${skill}/${label}` : label, taken);
        return carriedCase({ name, task_prompt, skill_under_test: skill, workspace }, checks, entry, options);
      });
    });
  });
}
