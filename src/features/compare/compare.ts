import { z } from 'zod';
import type { Doubt } from '../../core/doubt.ts';
import { type Ledger, tally } from '../../core/ledger.ts';
import type { Case, Plan } from '../../core/plan.ts';
import type { Comparison, Result } from '../../core/report.ts';
import { unlessUnarrived } from '../../runs/comparison/arrival.ts';
import { ofWholeRun, scoresOf, scoringSettings, unknownDirections } from '../../runs/comparison/scores.ts';
import { ANY, type Facts, type Feature, type Standing } from '../../runs/feature.ts';
import { type Ask, confirmation, needsRep, suspicionOf } from '../../stats/confirm.ts';
import { RUN_ALPHA } from '../../stats/design.ts';
import { everyMetricChance, everyMetricFalls, type Fall } from '../../stats/every-metric.ts';
import { compareSuite, HELD_OF_PLAYED, pooledHeld, type ScenarioScores, type SuiteOptions } from '../../stats/suite.ts';
import type { Affected, Placed } from './affected.ts';
import { type Figures, figuresOf } from './figures.ts';
import { type CompareOptions, planComparison } from './plan.ts';

const settings = scoringSettings.extend({
  rule: z.enum(['confirm', 'every-metric']),
  require: z.literal('no-worse').optional(),
  /** M and T are the same pack on the same agent. */
  identical: z.boolean(),
  /** Where each arm came from. */
  labels: z.record(z.string(), z.string()),
  contextBudget: z.object({ words: z.number(), tokens: z.number() }).partial(),
  affected: z.custom<Affected>().optional(),
  focus: z.custom<Placed['focus']>().optional(),
});
export type CompareSettings = z.infer<typeof settings>;

export interface CompareDetails extends Figures {
  identical: boolean;
  /** Null when nothing was run. `chance` is how often it would fire on this data if the arms were the same. */
  every_metric: { passed: boolean; falls: Fall[]; chance: number } | null;
  /** The largest drop in the pooled hold rate that the run leaves possible. */
  could_have_missed: number | null;
  /** With `--affected`. */
  affected?: Affected;
}

export interface CompareStanding extends Standing {
  status: 'worse' | 'trails' | 'unconfirmed' | 'undecided' | 'better' | 'no_drop';
  /** It still trails, and a drop in the whole suite ended its reps. */
  stopped?: boolean;
}

export interface CompareFacts extends Facts {
  scenarios: CompareStanding[];
  /** T against M: `held` over the whole suite first. */
  own: Comparison[];
  details: CompareDetails;
  unknownDirections: string[];
}

type ComparePlan = Plan<CompareSettings>;

/** The part of the run's error that N's two comparisons take. */
const BARE_ALPHA = 0.01;

function optionsOf({ arms, settings: { margin, lowerIsBetter, focus } }: ComparePlan): SuiteOptions {
  return { alpha: arms.length > 2 ? RUN_ALPHA - BARE_ALPHA : RUN_ALPHA, margin, lowerIsBetter, touched: focus?.length };
}

function scoresIn(planned: Case, ledger: Ledger, plan: ComparePlan): ScenarioScores {
  const focus = plan.settings.focus?.find(([name]) => name === planned.scenario.name)?.[1];
  return { ...scoresOf(planned, ledger, plan, 'T'), focus };
}

const suiteOf = (ledger: Ledger, plan: ComparePlan): ScenarioScores[] =>
  plan.cases.map((planned) => scoresIn(planned, ledger, plan));

/** N against each pack, on `held` and on the reps that N played. */
function againstBare(ledger: Ledger, plan: ComparePlan): Comparison[] {
  const tasks = plan.cases.filter(({ arms }) => arms.includes('N'));
  const held = (planned: Case, arm: string): ScenarioScores['base'] =>
    ledger
      .values(planned, arm)
      .slice(0, planned.first)
      .map((value) => ({ held: value }));
  return (tasks.length > 0 ? ['M', 'T'] : []).flatMap((candidate) => {
    const scenarios = tasks.map((planned) => {
      const { first, scenario } = planned;
      return {
        name: scenario.name,
        probe: false,
        first,
        last: first,
        base: held(planned, 'N'),
        candidate: held(planned, candidate),
      };
    });
    const differences = compareSuite(scenarios, { ...optionsOf(plan), alpha: BARE_ALPHA / 2, margin: 0 });
    return differences.map((each) => ({ base: 'N', candidate, ...each }));
  });
}

function standingOf(scores: ScenarioScores, comparisons: Comparison[], plan: ComparePlan): CompareStanding {
  const own = comparisons.filter(({ scenario }) => scenario === scores.name);
  if (own.some(({ verdict }) => verdict === 'worse')) return { status: 'worse' };
  const standing = confirmation(scores, plan.cases.length, optionsOf(plan));
  if (plan.settings.rule === 'every-metric' && standing !== 'clear') return { status: 'trails' };
  if (standing === 'open' || standing === 'faint') {
    return {
      status: 'unconfirmed',
      stopped: standing === 'open' && scores.base.length < scores.last && plan.cases.length > 1,
    };
  }
  if (own[0]?.difference === null) return { status: 'undecided' };
  return { status: own.some(({ verdict }) => verdict === 'better') ? 'better' : 'no_drop' };
}

function resultOf(own: Comparison[], details: CompareDetails, { rule, require }: CompareSettings): Result {
  if (rule === 'confirm' ? own.some(({ verdict }) => verdict === 'worse') : !details.every_metric?.passed)
    return 'fail';
  const isProven = own[0]?.verdict === 'no_worse' || own[0]?.verdict === 'better';
  // A sample of what the change cannot reach is no evidence about the change.
  const isReached = details.affected?.played.some(({ why }) => why !== 'sample') ?? true;
  return details.could_have_missed === null || !isReached || (require && !isProven) ? 'inconclusive' : 'pass';
}

/** Where a pass would rest on trials that say nothing. */
function doubtsOf(ledger: Ledger, { cases, settings }: ComparePlan): Doubt[] {
  const losing = cases.flatMap((planned): Doubt[] => {
    const more = tally(ledger.values(planned, 'M')).n - tally(ledger.values(planned, 'T')).n;
    const stands = more <= Math.max(1, settings.margin * ledger.settled(planned));
    return stands ? [] : [{ kind: 'candidate_left_out', scenario: planned.scenario.name, more }];
  });
  const neverHeld = settings.require && !cases.some((planned) => ledger.values(planned, 'T').includes(1));
  return neverHeld ? [...losing, { kind: 'candidate_never_held' }] : losing;
}

/** Screens with the every-metric rule, and gives what it flags more reps. */
export const compare: Feature<CompareOptions, CompareSettings, CompareFacts> = {
  settings,
  plan: planComparison,

  reps(planned, { ledger, plan }) {
    const options = optionsOf(plan);
    const ask: Ask = (question, holds) => ofWholeRun(question, ledger, plan, () => holds(suiteOf(ledger, plan)));
    const scores = scoresIn(planned, ledger, plan);
    // Reps that run ahead are wasted when the next one clears it.
    if (needsRep(scores, plan.cases.length, options, ask)) return scores.focus && suspicionOf(scores) < 1 ? 1 : ANY;
    const isDecided = (suite: ScenarioScores[]): boolean =>
      pooledHeld(suite, options).verdict !== 'undecided' ||
      suite.some((scores) => confirmation(scores, suite.length, options) === 'proven');
    return !plan.settings.require || ask('within the margin', isDecided) ? 0 : ANY;
  },

  conclude({ ledger, plan }) {
    const { identical, lowerIsBetter, affected } = plan.settings;
    const figures = { ...figuresOf(ledger, plan), identical, ...(affected && { affected }) };
    if (plan.cases.length === 0) {
      const details = { ...figures, every_metric: null, could_have_missed: null };
      return { result: 'pass', scenarios: [], own: [], details, unknownDirections: [] };
    }
    const suite = suiteOf(ledger, plan);
    const compared = compareSuite(suite, optionsOf(plan))
      .filter(({ metric, difference }) => metric === 'held' || difference !== null)
      // That M lost trials is no merit of T's.
      .filter(({ metric, verdict }) => metric !== HELD_OF_PLAYED || verdict !== 'better')
      .map((each): Comparison => ({ base: 'M', candidate: 'T', ...each }));
    const { comparisons: own, doubts: unarrived } = unlessUnarrived(compared, plan.settings);
    const falls = suite.flatMap((scores) => everyMetricFalls(scores, lowerIsBetter));
    const interval = own[0]?.interval;
    const details: CompareDetails = {
      ...figures,
      every_metric: { passed: falls.length === 0, falls, chance: everyMetricChance(suite, lowerIsBetter) },
      could_have_missed: interval ? Math.max(0, -interval[0]) : null,
    };
    return {
      result: resultOf(own, details, plan.settings),
      scenarios: suite.map((scores) => standingOf(scores, own, plan)),
      comparisons: [...own, ...againstBare(ledger, plan)],
      doubts: [...doubtsOf(ledger, plan), ...unarrived],
      own,
      details,
      unknownDirections: unknownDirections(ledger, plan),
    };
  },
};
