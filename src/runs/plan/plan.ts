import { basename, dirname, resolve } from 'node:path';
import { checkAgent } from '../../agents/open-agent.ts';
import { UsageError } from '../../core/errors.ts';
import { skillsOf } from '../../core/pack.ts';
import type { Arm, Case, Plan } from '../../core/plan.ts';
import { listOf } from '../../core/words.ts';
import { withoutAnswerKeys } from '../../project/answer-keys.ts';
import { isFolder, realPath, shown } from '../../project/files.ts';
import { isWithin } from '../../project/packs/tree.ts';
import type { Project } from '../../project/project.ts';
import { workspaceReader } from '../../project/scenario-workspace.ts';
import { skillFolder, type Written } from '../../project/scenarios.ts';
import { caseFileIn } from '../../project/suites/plugin-case.ts';
import { NO_PASS } from '../../project/suites/suite.ts';
import type { RunOptions } from '../context.ts';
import { checkHelper, concurrencyFor, DEFAULT_CONCURRENCY, helpersOf } from '../roles.ts';
import { tieToProject } from '../workers/portable.ts';
import { requirePrices } from './estimate.ts';
import { pluginProblems } from './plugin-problems.ts';
import { scenarioErrors, scenarioWarnings } from './scenario-problems.ts';
import { withoutSkillChecks } from './skill-checks.ts';

export const DEFAULT_MAX_REPS = 20;
/** Workers have limits of their own, so this only bounds the queue. */
const QUEUED_CONCURRENCY = 256;

/** A scenario that may stop early gets at least `first` reps, and unless the user says otherwise at most `most`. */
export function repsOf(
  { scenario }: Written,
  options: RunOptions,
  first: number,
  most = DEFAULT_MAX_REPS,
): Pick<Case, 'first' | 'last' | 'fixed' | 'sequential'> {
  const exactly = options.reps ?? scenario.reps;
  const last = exactly ?? options.maxReps ?? most;
  const fixed = exactly !== undefined;
  return { first: exactly ?? Math.min(first, last), last, fixed, sequential: !fixed };
}

/** A trigger query asks whether the agent loads a skill by itself, which only native delivery leaves to it. */
export function playable(
  written: Written[],
  { agent }: Pick<Arm, 'agent'>,
): { written: Written[]; warnings: string[] } {
  const skipped = written.filter(({ scenario }) => scenario.kind === 'trigger' && agent.delivery !== 'native');
  if (skipped.length === 0) return { written, warnings: [] };
  const names = listOf(skipped.map(({ scenario }) => scenario.name));
  return {
    written: written.filter((own) => !skipped.includes(own)),
    warnings: [`Trigger queries need "delivery: native", so these were not run: ${names}.`],
  };
}

export interface Draft<Settings> extends Partial<Omit<Plan<Settings>, 'cases'>> {
  kind: Plan['kind'];
  arms: Arm[];
  settings: Settings;
  /** Each is played by every arm, on a snapshot of its workspace, unless it says otherwise. */
  cases: (Written & Pick<Case, 'first' | 'last' | 'fixed'> & Partial<Case>)[];
}

function defaultConcurrency(plan: Plan, { database }: Project): number {
  const { arms, supplied, judge } = plan;
  if (database && !supplied && !tieToProject(plan)) return QUEUED_CONCURRENCY;
  return concurrencyFor(supplied ? [judge] : arms.map(({ agent }) => agent.model));
}

const CHOOSING = [
  ...['configuration', 'agent', 'model', 'judge', 'customer', 'author', 'unconfined', 'by'],
  ...['base', 'candidate', 'without', 'bare', 'baseConfiguration', 'candidateConfiguration', 'scenariosFrom'],
];

function givenOf(options: RunOptions): Plan['given'] {
  const isFlag = (value: unknown): boolean => typeof value === 'string' || value === true;
  return Object.fromEntries(Object.entries(options).filter(([key, value]) => CHOOSING.includes(key) && isFlag(value)));
}

/** Completes a feature's plan, and refuses one that could not run. It calls no model. */
export function makePlan<Settings extends object>(
  project: Project,
  options: RunOptions,
  draft: Draft<Settings>,
): Plan<Settings> {
  const { dir, judge, customer, author, prompts } = project;
  const { supplied = false } = draft;
  const arms = supplied ? draft.arms : withoutAnswerKeys(draft.arms, draft.cases, dir);
  const workspaceOf = workspaceReader(project, draft.cases, arms);
  const secret = [
    // A plugin's case keeps its graders and its script beside its file.
    ...draft.cases.map(({ file, suite }) => (suite && caseFileIn(dirname(file)) ? dirname(file) : file)),
    ...skillsOf(arms.map(({ pack }) => pack)).map((skill) => skillFolder(skill, dir)),
    ...arms.flatMap(({ pack }) => (pack.plugins ?? []).map(({ path }) => resolve(dir, path))),
    ...arms.flatMap(({ pack }) => pack.instructions.map(({ path }) => resolve(dir, path))),
  ];
  const plan = withoutSkillChecks<Settings>({
    judge,
    customer,
    author,
    prompts,
    hidden: [...new Set(secret)]
      .filter((path) => !isWithin(realPath(path), realPath(dir)))
      .map((path) => shown(path, dir)),
    seed: options.seed ?? 1,
    concurrency: DEFAULT_CONCURRENCY,
    budget: { dollars: options.budget, tokens: options.tokenBudget },
    unconfined: options.unconfined ?? false,
    given: givenOf(options),
    attempts: 1,
    supplied,
    spent: {},
    warnings: [],
    distrust: project.warnings.find((warning) => warning.endsWith(NO_PASS)),
    ...draft,
    arms,
    cases: draft.cases.map((written) => {
      const { file, suite: _suite, skill: _skill, ...planned } = written;
      const workspace = planned.workspace === undefined ? workspaceOf(written) : planned.workspace;
      const path = planned.source.includes(basename(file)) && !isFolder(file) ? shown(file, dir) : undefined;
      return { arms: arms.map(({ name }) => name), path, ...planned, workspace };
    }),
  });
  if (!supplied) for (const { agent } of arms) checkAgent(agent);
  for (const [, spec] of helpersOf(plan)) checkHelper(spec);
  const errors = scenarioErrors(plan);
  if (errors.length > 0) throw new UsageError(errors.join('\n'));
  requirePrices(plan);
  const concurrency =
    draft.concurrency ?? options.concurrency ?? project.config.concurrency ?? defaultConcurrency(plan, project);
  return {
    ...plan,
    concurrency,
    distrust: plan.distrust ?? (supplied ? undefined : pluginProblems(arms).distrust),
    warnings: [
      ...new Set([
        ...project.warnings,
        ...plan.warnings,
        ...scenarioWarnings(plan),
        ...(supplied ? [] : pluginProblems(arms).warnings),
      ]),
    ],
  };
}
