import { existsSync, realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Located } from '../../core/document.ts';
import { graderSchema } from '../../core/grader.ts';
import type { CheckFields, ScenarioInput } from '../../core/scenario.ts';
import { refuse } from '../../core/schema.ts';
import { listOf } from '../../core/words.ts';
import { createPrompts } from '../../models/prompts.ts';
import { isSecretFile } from '../git/ignored.ts';
import { isWithin } from '../packs/tree.ts';
import { NO_PASS, type SuiteOptions, scenariosOf, withFreshNames } from './suite.ts';

/** What another tool's check becomes: one of ours, or the name of what could not be carried over. */
export type Carried = CheckFields | string;

export const listed = (value: unknown): unknown[] => [value ?? []].flat();

/** A check on the final reply, or on a file. A pattern may start with flags, as in Go and Python. */
export function patternCheck(
  name: string,
  written: string,
  how: { flags?: string; not?: boolean; file?: string } = {},
): Carried {
  const [, inline = '', pattern] = /^(?:\(\?([ims]+)\))?([\s\S]*)/.exec(written) ?? [];
  const { data: grader } = graderSchema.safeParse({
    type: 'regex',
    pattern,
    flags: inline || how.flags,
    match: how.not ? 'not_contains' : 'contains',
    ...(how.file && { target: { source: 'file', path: how.file } }),
  });
  // JavaScript would take these for plain letters.
  return grader && !/(?<!\\)(\\\\)*\\[AzZpPQ]|\[:\w+:\]/.test(written) ? { name, grader } : name;
}

export function judgedCheck(name: string, criteria: string): CheckFields {
  return { name, judge: createPrompts().render('suite-criteria', { criteria }) };
}

/** A file that a suite refers to. It is read into a prompt or a workspace, so it must be the suite's or the project's. */
export function referredFile(written: string, from: Located, suite: string, { dir }: SuiteOptions): string {
  const path = resolve(dirname(suite), written);
  if (!existsSync(path)) refuse(from, `there is no file "${written}". Check the path.`);
  const isOurs = [dir, dirname(suite)].some((folder) => isWithin(realpathSync(path), realpathSync(folder)));
  return isOurs && !isSecretFile(path)
    ? path
    : refuse(from, `"${written}" is private, or outside the project. Copy what is needed beside the suite.`);
}

/** Names what is not run, and withholds the pass. With nobody to tell, it is an error. */
export function reportLost(from: Located, what: string, { warn }: SuiteOptions): [] {
  if (!warn) refuse(from, `${what}. Leave it out.`);
  warn(`${from.place([])}: ${what}. ${NO_PASS}`);
  return [];
}

/** The scenarios of a case, with the checks that could be carried over. */
export function carriedCase(
  task: ScenarioInput,
  all: Carried[],
  from: Located,
  options: SuiteOptions,
  shouldTrigger?: boolean,
): Located[] {
  const lost = [...new Set(all.filter((check) => typeof check === 'string'))];
  const checks = withFreshNames(all.filter((check) => typeof check !== 'string'));
  if (lost.length > 0)
    reportLost(from, `Duress cannot run these checks of "${task.name}": ${listOf(lost, 10)}`, options);
  if (checks.length > 0 || shouldTrigger !== undefined) return scenariosOf({ ...task, checks }, shouldTrigger, from);
  if (lost.length === 0) options.warn?.(`${from.place([])}: "${task.name}" checks nothing, so it is left out.`);
  return [];
}
