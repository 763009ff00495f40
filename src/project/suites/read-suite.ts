import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { itemsOf, type Located, within } from '../../core/document.ts';
import { UsageError } from '../../core/errors.ts';
import { fieldsOf } from '../../core/fields.ts';
import { expand, readDocuments, readText, shown } from '../files.ts';
import { isWithin } from '../packs/tree.ts';
import { isEval, readEvals } from './evals-json.ts';
import { findInput } from './input-files.ts';
import { caseFileIn, readPluginCase } from './plugin-case.ts';
import { readPressureTest } from './pressure-test.ts';
import { isPromptfoo, promptfooParts, readPromptfoo } from './promptfoo.ts';
import { isText, nearby, peek, refuseUnreadChecks, type SuiteOptions, skillAround } from './suite.ts';
import { isTriggerQuery, readTriggerSet } from './trigger-set.ts';
import { isWaza, readWaza, wazaParts } from './waza.ts';

const LIST_KEYS = ['evals', 'queries', 'cases', 'test_cases', 'tests'];
/** Folders in `evals/` that hold a suite's inputs, or another runner's output. */
const SUPPORT = /^(files|fixtures|mocks|results)\//;

/** The entries of a suite: the root, or a list in it. */
function entriesOf(root: Located): Located[] {
  const key = LIST_KEYS.find((own) => Array.isArray(fieldsOf(root.value)[own]));
  return itemsOf(key ? within(root, key) : root);
}

/**
 * Another tool's suite as entries for `parseScenario`, or null when the file is no such suite.
 * The sources in a scenario's `files` are relative to the file's folder.
 */
export function readSuite(path: string, options: SuiteOptions): Located[] | null {
  if (['case.yaml', 'prompt.md'].includes(basename(path)) && caseFileIn(dirname(path))) {
    return readPluginCase(path, options);
  }
  if (/\.md$/i.test(path)) return basename(path) === 'prompt.md' ? null : readPressureTest(path, options);
  const isJson = /\.json$/i.test(path);
  // Most YAML files are our own scenarios, and are not parsed twice.
  if (!isJson && !/^["']?(prompts|providers|tasks(_from)?)["']?\s*:|^\s*\{/m.test(readText(path, options.name)))
    return null;
  const [root] = isJson ? readDocuments(path, options.name) : [{ value: peek(path), place: () => path }];
  const reader = isPromptfoo(root?.value) ? readPromptfoo : isWaza(root?.value) && readWaza;
  if (reader) return readDocuments(path, options.name).flatMap((document) => reader(document, path, options));
  if (!isJson) return null;
  const entries = root ? entriesOf(root) : [];
  const values = entries.map(({ value }) => value);
  if (values.some((value) => 'task_prompt' in fieldsOf(value))) return null;
  const isEvals = values.some(isEval);
  const isTriggers = !isEvals && values.some(isTriggerQuery);
  if (!isEvals && !isTriggers && basename(path) !== 'evals.json') return null;
  if (!root || entries.length === 0) throw new UsageError(`${options.name}: no evals here. List them under "evals".`);
  refuseUnreadChecks(root, []);
  if (fieldsOf(root.value).defaults) refuseUnreadChecks(within(root, 'defaults'), []);
  const skill = options.skill ?? skillAround(path) ?? [fieldsOf(root.value).skill_name].find(isText);
  return isTriggers ? readTriggerSet(entries, skill) : readEvals(entries, path, skill);
}

function isInputOf(suite: string, path: string): boolean {
  if (path === suite || !existsSync(suite)) return false;
  const listed = entriesOf({ value: peek(suite), place: () => suite }).flatMap(({ value }) => fieldsOf(value).files);
  return listed.filter(isText).some((written) => isWithin(path, findInput(written, suite) ?? suite));
}

/** The usual names of the suites of promptfoo and waza. */
export const SUITE_FILES = '{promptfooconfig*,eval}.{yaml,yml,json}';

/** The files that those suites in a folder refer to. */
function partsOfSuitesIn(folder: string): string[] {
  return expand(SUITE_FILES, folder).flatMap((suite) => {
    const value = peek(suite);
    return isPromptfoo(value) ? promptfooParts(value, suite) : isWaza(value) ? wazaParts(value, suite) : [];
  });
}

/** Whether the file belongs to another tool's suite, as an input, a grader or a result, and so holds no scenario. */
export function isSuitePart(path: string): boolean {
  if (nearby(dirname(path), 2).flatMap(partsOfSuitesIn).includes(path)) return true;
  return nearby(dirname(path), 8).some((folder) => {
    const caseFile = caseFileIn(folder);
    if (caseFile) return caseFile !== path;
    if (basename(folder).toLowerCase() !== 'evals') return false;
    return SUPPORT.test(shown(path, folder)) || isInputOf(join(folder, 'evals.json'), path);
  });
}
