import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { MAX_FILE_BYTES, parseDocuments } from '../../core/document.ts';
import { type Fields, fieldsOf, stringsIn } from '../../core/fields.ts';
import { expand, isFolder, readText } from '../files.ts';
import { projectPathsIn } from './fingerprint.ts';
import { isGenerated, isWithin } from './tree.ts';

/** An entry with all the keys of one of these is a scenario, a stored failure, or a case of another tool's suite. */
const SIGNS = [
  ['task_prompt'],
  ['skill_under_test'],
  ['customer', 'trap'],
  ['scenario', 'transcript'],
  ['should_trigger'],
  ['should_trigger_prompts'],
  ['vars', 'assert'],
  ['inputs', 'expected', 'id'],
  ['inputs', 'graders'],
  ...['ground_truth', 'expected_behavior'].map((key) => ['question', key, 'expected_skill']),
  ...['assertions', 'expectations', 'expected_output', 'tool_assertions', 'graders'].map((key) => ['prompt', key]),
];

/** The document, and the entries of a list that it is or holds. */
function entriesOf(value: unknown): Fields[] {
  return [value, ...Object.values(fieldsOf(value)).filter(Array.isArray)].flat().map(fieldsOf);
}

/** The scenarios in a file, known by their keys, so that it does not matter where it lies or whether it is run. */
function scenariosIn(file: string): Fields[] {
  if (!/\.(ya?ml|json)$/i.test(file) || !existsSync(file) || statSync(file).size > MAX_FILE_BYTES) return [];
  let text = '';
  try {
    text = readText(file, file);
    if (!SIGNS.some((keys) => keys.every((key) => text.includes(key)))) return [];
    const entries = parseDocuments(text, file).flatMap(({ value }) => entriesOf(value));
    return entries.filter((entry) => SIGNS.some((keys) => keys.every((key) => key in entry)));
  } catch {
    // A scenario with a slip in it gives as much away.
    return /^[\s{"-]*(task_prompt|trap)"?:/m.test(text) ? [{}] : [];
  }
}

/** Whether it is a file of scenarios, or the folder of a `claude plugin eval` case. */
export function holdsScenarios(path: string): boolean {
  if (!isFolder(path)) return scenariosIn(path).length > 0;
  const has = (name: string): boolean => existsSync(join(path, name));
  return has('graders') && (has('prompt.md') || has('case.yaml'));
}

/** What a scenario in `file` takes its workspace and its checks from: absolute paths that exist. */
export function partsOfScenario({ workspace, files, setup, checks }: Fields, file: string, dir: string): string[] {
  const inputs = stringsIn([workspace, files]).flatMap((path) => [resolve(dirname(file), path), resolve(dir, path)]);
  const scripts = projectPathsIn(stringsIn([setup, checks]).join('\n')).flatMap((path) =>
    path ? expand(path, dir) : [],
  );
  return [...inputs, ...scripts].filter((path) => existsSync(path));
}

/** Of these paths, the real ones within the skill's folder that its text does not send the agent to. */
export function unmentioned(paths: string[], folder: string, text: string): string[] {
  const root = realpathSync(folder);
  const mentioned = new Set(text.split(/[\s`'"()<>[\],;:*]+/).flatMap((word) => namesIn(word.replace(/\.$/, ''))));
  return paths
    .map((path) => realpathSync(path))
    .filter((path) => path !== root && isWithin(path, root))
    .filter((path) => !mentioned.has(basename(path) + (isFolder(path) ? '/' : '')));
}

/** The parts of a path, each folder with its slash. */
const namesIn = (word: string): string[] => word.match(/[^/]+\/?/g) ?? [];

/** The real paths in a skill's folder that give away how it is tested. `dir` is the project. */
export function answerKeysIn(folder: string, text: string, dir: string): string[] {
  const walk = (parent: string): string[] =>
    readdirSync(parent, { withFileTypes: true }).flatMap((entry) => {
      const path = join(parent, entry.name);
      if (entry.isSymbolicLink() || isGenerated(path) || ['.git', '.duress'].includes(entry.name)) return [];
      if (/^duress\.ya?ml$/.test(entry.name) || holdsScenarios(path)) return path;
      return entry.isDirectory() ? walk(path) : [];
    });
  const files = walk(realpathSync(folder));
  const parts = files.flatMap((file) => scenariosIn(file).flatMap((entry) => partsOfScenario(entry, file, dir)));
  return [...files, ...unmentioned(parts, folder, text)];
}
