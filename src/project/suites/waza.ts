import { existsSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { itemsOf, type Located, within } from '../../core/document.ts';
import { fieldsOf, isRecord, stringOf } from '../../core/fields.ts';
import type { ScenarioInput } from '../../core/scenario.ts';
import { refuse } from '../../core/schema.ts';
import { shellWord } from '../../core/words.ts';
import { expand, readDocuments, readText, shown } from '../files.ts';
import { carriedCase, listed, referredFile, reportLost } from './carried.ts';
import { freshName, isText, refuseUnreadChecks, type SuiteOptions, skillAround } from './suite.ts';
import { readTriggerSet } from './trigger-set.ts';
import { readWazaChecks, readWazaGrader } from './waza-graders.ts';

const TRIGGERS = 'trigger_tests.yaml';

export const isWaza = (value: unknown): boolean =>
  isRecord(value) &&
  ('tasks' in value || 'tasks_from' in value) &&
  ['skill', 'graders', 'metrics'].some((key) => key in value) &&
  !('task_prompt' in value);

/** The files that belong to an `eval.yaml`. */
export function wazaParts(value: unknown, suite: string): string[] {
  return [...listed(fieldsOf(value).tasks).filter(isText), TRIGGERS].flatMap((glob) => expand(glob, dirname(suite)));
}

/** A task's files. Those written in the task are made by its `setup`. */
function inputsOf(task: Located, suite: string, options: SuiteOptions): Pick<ScenarioInput, 'files' | 'setup'> {
  const folder = stringOf(fieldsOf(task.value).context_dir) ?? 'fixtures';
  const [files, commands]: [Record<string, string>, string[]] = [{}, []];
  for (const entry of itemsOf(within(within(task, 'inputs'), 'files'))) {
    const { path: written = entry.value, content } = fieldsOf(entry.value);
    const path = isText(written) ? posix.normalize(written) : '/';
    if (/^(\/|\.\.)/.test(path)) refuse(entry, 'each of these files needs a path within the workspace. Give it one.');
    if (typeof content !== 'string')
      files[path] = shown(referredFile(join(folder, path), entry, suite, options), dirname(suite));
    else
      commands.push(
        `mkdir -p ${shellWord(`./${posix.dirname(path)}`)} && printf %s ${shellWord(content)} > ${shellWord(`./${path}`)}`,
      );
  }
  return {
    ...(Object.keys(files).length > 0 && { files }),
    ...(commands.length > 0 && { setup: commands.join(' && ') }),
  };
}

function triggersBeside(suite: string, skill: string | undefined, { dir }: SuiteOptions): Located[] {
  const file = join(dirname(suite), TRIGGERS);
  const queries = (existsSync(file) ? readDocuments(file, shown(file, dir)) : []).flatMap((document) =>
    [true, false].flatMap((should_trigger) =>
      itemsOf(within(document, `should_${should_trigger ? '' : 'not_'}trigger_prompts`)).map((entry) => ({
        ...entry,
        value: { query: fieldsOf(entry.value).prompt ?? entry.value, should_trigger },
      })),
    ),
  );
  return readTriggerSet(queries, skill);
}

/** A waza `eval.yaml`, with its tasks and its trigger tests. */
export function readWaza(root: Located, path: string, options: SuiteOptions): Located[] {
  const suite = fieldsOf(root.value);
  const skill = options.skill ?? skillAround(path) ?? stringOf(suite.skill);
  const unread = ['tasks_from', 'hooks', 'inputs', 'mcp_mocks'].find((key) => suite[key]);
  if (unread) return reportLost(root, `Duress cannot run this suite, which uses ${unread}`, options);
  const tasks = itemsOf(within(root, 'tasks')).flatMap((entry) => {
    if (!isText(entry.value)) return entry;
    const files = expand(entry.value, dirname(path));
    if (files.length === 0) refuse(entry, `"${entry.value}" matches no file. Check the path.`);
    return files.flatMap((file) => readDocuments(referredFile(file, entry, path, options), shown(file, options.dir)));
  });
  const taken = new Set<string>();
  const cases = tasks.flatMap((entry, index) => {
    const { id, name, enabled, tags, inputs, expected, graders, checkpoints } = fieldsOf(entry.value);
    if (enabled === false) return [];
    refuseUnreadChecks(entry, ['expected', 'graders']);
    const { prompt, prompt_file, follow_up_prompts, files: _, context: __, ...others } = fieldsOf(inputs);
    const label = stringOf(id, name) ?? `task-${index + 1}`;
    const [lacked] = checkpoints ? ['checkpoints'] : Object.keys(others);
    if (lacked) return reportLost(entry, `Duress cannot run "${label}", which uses ${lacked}`, options);
    const beside = isText(prompt_file) && referredFile(join('tasks', prompt_file), entry, path, options);
    const opening = beside ? readText(beside, prompt_file) : prompt;
    if (!isText(opening)) refuse(entry, 'this task has no inputs.prompt. Add one.');
    const given = inputsOf(entry, path, options);
    const replies = listed(follow_up_prompts).map((say) => ({ say: `${say}` }));
    const task = {
      name: freshName(skill ? `${skill}/${label}` : label, taken),
      task_prompt: opening,
      skill_under_test: skill,
      tags: listed(tags).map(String),
      ...given,
      ...(replies.length > 0 && { user: { replies } }),
    };
    const { behavior, should_trigger, ...outcome } = fieldsOf(expected);
    const checks = [
      ...readWazaChecks('expected', { ...outcome, ...fieldsOf(behavior) }),
      ...[...listed(suite.graders), ...listed(graders)].flatMap(readWazaGrader),
    ];
    return carriedCase(task, checks, entry, options, typeof should_trigger === 'boolean' ? should_trigger : undefined);
  });
  return [...cases, ...triggersBeside(path, skill, options)];
}
