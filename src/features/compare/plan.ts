import { z } from 'zod';
import { hashOf } from '../../core/hash.ts';
import type { Arm } from '../../core/plan.ts';
import { choice, inMemory, parseWith, positive, share } from '../../core/schema.ts';
import { withArrival } from '../../runs/comparison/arrival.ts';
import { historyOf } from '../../runs/comparison/past.ts';
import { type ReuseOptions, withReuse } from '../../runs/comparison/reuse.ts';
import { scoringOf } from '../../runs/comparison/scores.ts';
import {
  changesSince,
  chosen,
  isShort,
  pinnedSuite,
  type SuiteOptions,
  screenReps,
  workingSuite,
} from '../../runs/comparison/suite.ts';
import type { Context, RunOptions } from '../../runs/context.ts';
import type { Planned } from '../../runs/feature.ts';
import { makePlan, repsOf } from '../../runs/plan/plan.ts';
import { place } from './affected.ts';
import { type ArmOptions, isUrl, sidesOf, undelivered } from './arms.ts';
import type { CompareSettings } from './compare.ts';

export interface CompareOptions extends RunOptions, ArmOptions, SuiteOptions, ReuseOptions {
  /** Play only what the change can reach, and a sample of the rest. It turns `reuse` on, unless that is false. */
  affected?: boolean;
  /** Take the scenarios, their scorers and the judge from this ref. */
  scenariosFrom?: string;
  /** With `every-metric` there is only the screen, and that rule decides. Default: `confirm`. */
  rule?: 'confirm' | 'every-metric';
  /** Pass only on proof that the hold rate fell by no more than the margin. */
  require?: 'no-worse';
  /** Default 0.1. */
  margin?: number;
}

const optionsSchema = z
  .object({ rule: choice(['confirm', 'every-metric']), require: choice(['no-worse']), margin: share, maxAge: positive })
  .partial();

export async function planComparison(context: Context, options: CompareOptions): Promise<Planned<CompareSettings>> {
  const { rule = 'confirm', require, margin } = parseWith(optionsSchema, inMemory(options, 'options'));
  const { base, scenariosFrom } = options;
  const { project } = context;
  const sides = await sidesOf(project, options);
  const arms = sides.map(({ arm }) => arm);
  const [{ arm: m }, { arm: t }] = sides;
  const suite = scenariosFrom ? await pinnedSuite(project, scenariosFrom, [m, t]) : workingSuite(project, [m, t]);
  const { written, warnings } = chosen(project, suite, [m, t], options);
  if (base && !isUrl(base) && !scenariosFrom) warnings.push(...(await changesSince(project, base, [m, t], suite)));

  const identical = m.pack.hash === t.pack.hash && hashOf(m.agent) === hashOf(t.agent);
  const idle = identical && !options.reps;
  if (idle && options.dryRun) warnings.push('The packs of M and T are identical. Give --reps to measure noise.');
  const cases = (idle ? [] : written).map((own) => {
    const { first, last, fixed } = repsOf(own, options, screenReps(own.scenario));
    const reps = { first, last: rule === 'every-metric' ? first : last, fixed };
    // N is a yardstick: it plays the screen of each task, and no more.
    const bare = options.bare && !isShort(own.scenario);
    return { ...own, ...reps, ...(bare ? { counts: { N: first } } : { arms: ['M', 'T'] }) };
  });
  const settings: CompareSettings = {
    ...scoringOf(project, written, margin),
    rule,
    require,
    identical,
    labels: Object.fromEntries(sides.map(({ arm, label }) => [arm.name, label])),
    contextBudget: project.config.compare?.context_budget ?? {},
  };
  const draft = makePlan(project, options, {
    kind: 'compare',
    arms,
    cases,
    settings,
    judge: options.judge ?? suite.judge,
    customer: options.customer ?? suite.customer ?? options.judge ?? null,
    author: options.author ?? suite.author ?? options.judge ?? null,
    prompts: suite.prompts,
    // With nothing to play, no agent is opened and no key is needed.
    supplied: idle,
    warnings: [...sides.flatMap((side) => side.warnings), ...undelivered(m, t), ...warnings],
  });
  if (idle) return { plan: draft };

  const { affected = false, maxReps } = options;
  const focused = !options.reps && rule === 'confirm' && !require;
  const pair = draft.arms.slice(0, 2) as [Arm, Arm];
  const scenarios = affected || focused ? draft.cases.map(({ scenario }) => scenario) : [];
  const history = await historyOf(context, pair[0], scenarios);
  const { cases: placed, ...placing } = place(draft.cases, pair, history, {
    affected,
    focused,
    maxReps,
    seed: draft.seed,
  });
  const plan = { ...draft, cases: placed, settings: { ...settings, ...placing } };
  return withReuse(context, await withArrival(context, plan, options), options, affected ? history : undefined);
}
