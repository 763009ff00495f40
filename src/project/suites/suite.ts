import { basename, dirname } from 'node:path';
import type { Located } from '../../core/document.ts';
import { fieldsOf } from '../../core/fields.ts';
import type { CheckFields, ScenarioInput } from '../../core/scenario.ts';
import { problemsError } from '../../core/schema.ts';
import { RESERVED_METRICS } from '../../core/trial.ts';
import { clip } from '../../core/words.ts';
import { readDocuments, readText } from '../files.ts';
import { describeSkill, skillFileIn } from '../packs/skill.ts';

export interface SuiteOptions {
  /** The file's path as users see it. */
  name: string;
  /** The project's folder, through which a case's script is found. */
  dir: string;
  /** The name of the skill that the suite tests. By default, the skill whose folder it lies in. */
  skill?: string;
  /** Told of each case that cannot be run faithfully and is left out. Without it, such a case is an error. */
  warn?(message: string): void;
}

export const isText = (value: unknown): value is string => typeof value === 'string' && value.trim() !== '';

/** Ends a warning that names checks which Duress cannot run. It is stored with the plan, and withholds the pass. */
export const NO_PASS = 'The run cannot pass without them: rewrite them, or name the other cases by their files.';

const HOLDS_CHECKS =
  /assert|expect|grader|criteri|rubric|forbid|prohibit|validat|verif|scorer|evaluators|anti_?pattern|contain(?!er)|(?:^|_)(?:check(?:s|list)?|must|should|never|required?_(?:tool|call|file|output|phrase|keyword)s?)(?:_|$)/;
const isEmpty = (value: unknown): boolean =>
  (value ?? '') === '' || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);

/** An unknown key is passed over, unless it holds the author's checks: a pass without them would be false. */
export function refuseUnreadChecks(entry: Located, read: string[]): void {
  const problems = Object.entries(fieldsOf(entry.value))
    .filter(([key, value]) => !read.includes(key) && !isEmpty(value))
    .filter(([key]) => HOLDS_CHECKS.test(key.replace(/(?<=[a-z])(?=[A-Z])|[- ]/g, '_').toLowerCase()))
    .map(([key]) => ({
      path: [key],
      message:
        'holds checks that Duress cannot run, so a pass would be false. Write them as assertions or graders of each case, and remove this key.',
    }));
  if (problems.length > 0) throw problemsError(entry, problems);
}

/** A folder and the few above it. A suite lies close to what it tests. */
export function nearby(folder: string, levels = 4): string[] {
  return levels === 0 || dirname(folder) === folder ? [folder] : [folder, ...nearby(dirname(folder), levels - 1)];
}

export function skillNameIn(folder: string): string | undefined {
  const file = skillFileIn(folder);
  return file && describeSkill(readText(file, file), basename(folder)).name;
}

/** The skill whose folder holds the file. */
export function skillAround(path: string): string | undefined {
  return nearby(dirname(path)).map(skillNameIn).find(Boolean);
}

/** The file's first document, or undefined when it cannot be read. For telling formats apart. */
export function peek(path: string): unknown {
  try {
    return readDocuments(path, path)[0]?.value;
  } catch {
    return undefined;
  }
}

/** A name not yet in `taken`, which it is added to. Other tools let names repeat. */
export function freshName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let copy = 2; taken.has(name); copy++) name = `${wanted} (${copy})`;
  taken.add(name);
  return name;
}

export function withFreshNames(checks: CheckFields[]): CheckFields[] {
  const taken = new Set<string>(RESERVED_METRICS);
  return checks.map((check) => ({ ...check, name: freshName(clip(check.name, 100), taken) }));
}

/**
 * The scenarios of one case. Whether the skill was used says nothing in a comparison with an arm that lacks it, so it
 * becomes a trigger query. A case with checks needs none to expect a load: its trials record whether the skill loaded.
 */
export function scenariosOf(task: ScenarioInput, shouldTrigger: boolean | undefined, from: Located): Located[] {
  const { checks = [], ...rest } = task;
  const trigger = { ...rest, should_trigger: shouldTrigger };
  const values =
    checks.length === 0 && shouldTrigger !== undefined
      ? [trigger]
      : [task, ...(shouldTrigger === false ? [{ ...trigger, name: `${task.name} (trigger)` }] : [])];
  return values.map((value) => ({ value, place: () => from.place([]) }));
}
