import { type Ledger, tally } from '../../core/ledger.ts';
import type { Case, Plan } from '../../core/plan.ts';
import type { Comparison } from '../../core/report.ts';
import { listOf, plural, points } from '../../core/words.ts';
import { sectionsOf } from '../../report/features/compare.ts';
import { ofWholeRun, type Scoring, scoresOf, unknownDirections } from '../../runs/comparison/scores.ts';
import type { Conclusion, Rule, ScenarioConclusion } from '../../runs/feature.ts';
import { type Ask, confirmation, needsRep } from '../../stats/confirm.ts';
import { RUN_ALPHA } from '../../stats/design.ts';
import { everyMetricChance, everyMetricFalls, type Fall } from '../../stats/every-metric.ts';
import { compareSuite, HELD_OF_PLAYED, pooledHeld, type ScenarioScores, type SuiteOptions } from '../../stats/suite.ts';
import { type Figures, figuresOf, overBudget } from './figures.ts';

export interface CompareSettings extends Scoring {
  rule: 'confirm' | 'every-metric';
  require?: 'no-worse';
  /** M and T are the same pack on the same agent. */
  identical: boolean;
  /** Where each arm came from. */
  labels: Record<string, string>;
  contextBudget: { words?: number; tokens?: number };
}

export interface CompareDetails extends Figures {
  identical: boolean;
  /** Null when nothing was run. `chance` is how often it would fire on this data if the arms were the same. */
  every_metric: { passed: boolean; falls: Fall[]; chance: number } | null;
  /** The largest drop in the pooled hold rate that the run leaves possible. */
  could_have_missed: number | null;
}

type ComparePlan = Plan<CompareSettings>;

/** The part of the run's error that N's two comparisons take. */
const BARE_ALPHA = 0.01;

function optionsOf({ arms, settings: { margin, lowerIsBetter } }: ComparePlan): SuiteOptions {
  return { alpha: arms.length > 2 ? RUN_ALPHA - BARE_ALPHA : RUN_ALPHA, margin, lowerIsBetter };
}

const suiteOf = (ledger: Ledger, plan: Plan): ScenarioScores[] =>
  plan.cases.map((planned) => scoresOf(planned, ledger, plan, 'T'));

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

function standingOf(scores: ScenarioScores, comparisons: Comparison[], plan: ComparePlan): ScenarioConclusion {
  const own = comparisons.filter(({ scenario }) => scenario === scores.name);
  const metrics = (verdict: string): string[] =>
    own.filter((each) => each.verdict === verdict).map(({ metric }) => metric);
  const [worse, better] = [metrics('worse'), metrics('better')];
  if (worse.length > 0) return { status: 'worse', advice: `T is proven worse on ${listOf(worse)}.` };
  const standing = confirmation(scores, plan.cases.length, optionsOf(plan));
  if (plan.settings.rule === 'every-metric' && standing !== 'clear') return { status: 'trails' };
  if (standing === 'open' || standing === 'faint') {
    const wasStopped = standing === 'open' && scores.base.length < scores.last && plan.cases.length > 1;
    const adaptive = wasStopped ? 'A run of this scenario alone' : 'A higher --max-reps';
    const flag = scores.first === scores.last ? 'More --reps' : adaptive;
    return { status: 'unconfirmed', advice: `T trails here, but that could be chance. ${flag} may settle it.` };
  }
  if (own[0]?.difference === null) return { status: 'undecided', advice: 'An arm has no trial that held or failed.' };
  return { status: better.length > 0 ? 'better' : 'no_drop' };
}

function claimed(comparisons: Comparison[], verdict: string): string | null {
  const claims = comparisons.filter((each) => each.verdict === verdict);
  if (claims.length === 0) return null;
  const scenarios = [...new Set(claims.flatMap(({ scenario }) => scenario ?? []))];
  const where = scenarios.length > 0 ? `in ${listOf(scenarios)}` : 'over the scenarios together';
  return claims.some(({ metric }) => metric === 'held')
    ? where
    : `on ${listOf([...new Set(claims.map(({ metric }) => metric))])} ${where}`;
}

function verdictOf(
  comparisons: Comparison[],
  details: CompareDetails,
  settings: CompareSettings,
): Pick<Conclusion, 'result' | 'headline'> {
  const [pooled] = comparisons;
  const { could_have_missed: missed, every_metric: rule } = details;
  const [worse, better] = [claimed(comparisons, 'worse'), claimed(comparisons, 'better')];
  if (settings.rule === 'every-metric' && rule?.passed === false) {
    const where = listOf([...new Set(rule.falls.map(({ scenario }) => scenario))]);
    return { result: 'fail', headline: `Failed the every-metric rule: T trails M in ${where}.` };
  }
  if (settings.rule === 'confirm' && worse)
    return { result: 'fail', headline: `Worse: T is proven worse than M ${worse}.` };
  if (missed === null)
    return { result: 'inconclusive', headline: 'Inconclusive: no scenario has trials of both M and T to compare.' };
  const blind =
    missed > 0
      ? `a drop of up to ${points(missed)} in the hold rate could have been missed`
      : 'its hold rate is higher';
  if (settings.require && pooled?.verdict !== 'no_worse' && pooled?.verdict !== 'better') {
    const more = pooled?.reps_needed ? `; about ${pooled.reps_needed} reps would settle it` : '';
    return {
      result: 'inconclusive',
      headline: `Not proven no worse within ${points(settings.margin)}: ${blind}${more}.`,
    };
  }
  if (settings.rule === 'every-metric')
    return { result: 'pass', headline: `Passed the every-metric rule: nothing fell, and ${blind}.` };
  if (better) return { result: 'pass', headline: `Better: T is proven better than M ${better}, and ${blind}.` };
  if (pooled?.verdict === 'no_worse')
    return { result: 'pass', headline: `No worse: T is within the margin of M, though ${blind}.` };
  return { result: 'pass', headline: `Passed: no drop from M to T was proven, though ${blind}.` };
}

/** Where a pass would rest on trials that say nothing. */
function doubtsOf(suite: ScenarioScores[], ledger: Ledger, plan: ComparePlan): string[] {
  const tallies = plan.cases.map((planned) => tally(ledger.values(planned, 'T')));
  const losing = plan.cases.flatMap((planned, index) => {
    const { name, base, candidate } = suite[index] as ScenarioScores;
    const more = tally(ledger.values(planned, 'M')).n - (tallies[index]?.n ?? 0);
    const stands = more <= Math.max(1, plan.settings.margin * Math.max(base.length, candidate.length));
    return stands
      ? []
      : `T had ${plural(more, 'more trial')} left out than M in "${name}", and those may hide failures.`;
  });
  const neverHeld = plan.settings.require && tallies.every(({ held }) => held === 0);
  return [...losing, ...(neverHeld ? ['T held in no trial, so its hold rate could not have shown a drop.'] : [])];
}

/** Screens with the every-metric rule, and gives what it flags more reps. */
export const compareRule: Rule<CompareSettings, CompareDetails> = {
  enough(planned, ledger, plan) {
    const options = optionsOf(plan);
    const ask: Ask = (question, holds) => ofWholeRun(question, ledger, plan, () => holds(suiteOf(ledger, plan)));
    if (needsRep(scoresOf(planned, ledger, plan, 'T'), plan.cases.length, options, ask)) return false;
    if (!plan.settings.require) return true;
    return ask(
      'within the margin',
      (suite) =>
        pooledHeld(suite, options).verdict !== 'undecided' ||
        suite.some((scores) => confirmation(scores, suite.length, options) === 'proven'),
    );
  },

  conclude(ledger, plan) {
    const { settings } = plan;
    const { identical, lowerIsBetter } = settings;
    const figures = figuresOf(ledger, plan);
    const warnings = [...overBudget(figures, settings), ...unknownDirections(ledger, plan)];
    if (plan.cases.length === 0) {
      const details = { ...figures, identical, every_metric: null, could_have_missed: null };
      const headline =
        'Nothing to compare: the packs of M and T are identical, so nothing was spent. Give --reps to measure noise.';
      return { result: 'pass', headline, details, warnings, sections: sectionsOf(details, settings) };
    }
    const suite = suiteOf(ledger, plan);
    const comparisons = compareSuite(suite, optionsOf(plan))
      .filter(({ metric, difference }) => metric === 'held' || difference !== null)
      // That M lost trials is no merit of T's.
      .filter(({ metric, verdict }) => metric !== HELD_OF_PLAYED || verdict !== 'better')
      .map((each): Comparison => ({ base: 'M', candidate: 'T', ...each }));
    const falls = suite.flatMap((scores) => everyMetricFalls(scores, lowerIsBetter));
    const interval = comparisons[0]?.interval;
    const details: CompareDetails = {
      ...figures,
      identical,
      every_metric: { passed: falls.length === 0, falls, chance: everyMetricChance(suite, lowerIsBetter) },
      could_have_missed: interval ? Math.max(0, -interval[0]) : null,
    };
    if (identical) warnings.push('The packs of M and T are identical, so every difference here is noise.');
    const scenarios = suite.map((scores) => standingOf(scores, comparisons, plan));
    const { result, headline } = verdictOf(comparisons, details, settings);
    const open = suite.filter((_, index) => scenarios[index]?.status === 'unconfirmed').map(({ name }) => name);
    const doubt = result === 'pass' && open.length > 0 ? ` T still trails in ${listOf(open)}, perhaps by chance.` : '';
    return {
      result,
      headline: headline + doubt,
      untrusted: doubtsOf(suite, ledger, plan),
      scenarios,
      comparisons: [...comparisons, ...againstBare(ledger, plan)],
      sections: sectionsOf(details, settings),
      details,
      warnings,
    };
  },
};
