import type { Lag } from './difference.ts';
import { everyMetricFalls } from './every-metric.ts';
import { oddsOfDrop, UNLIKELY } from './focus.ts';
import { normalTail, present, sum } from './numeric.ts';
import { column, lagsOf, type MetricLag, pooledLag, type ScenarioScores, type SuiteOptions } from './suite.ts';

/** Where a scenario stands after the screen. A `faint` drop is still there, but too small for the reps left to prove. One that is `watched` shows no drop, and may yet. */
export type Confirmation = 'clear' | 'watched' | 'proven' | 'gone' | 'faint' | 'open';

/** Puts a question to every scenario's scores. `question` names it, so that an answer can be kept. */
export type Ask = (question: string, holds: (suite: ScenarioScores[]) => boolean) => boolean;

/** In standard errors. Chosen by simulation: at 1 it costs about a point of power, and at 0.5 up to ten. */
const BENEFIT_OF_DOUBT = 1;
/** A lower cap does not make a drop faint: it would end the confirming of all but the largest at once. */
const USUAL_REPS = 20;

const isProven = ({ behind, proof }: Lag): boolean => behind > proof;

/**
 * Whether it trails by more than chance would give half the time. With one metric that is any drop
 * at all. Among many, some always trail a little, so it takes more.
 */
const trails = ({ behind, share }: MetricLag): boolean => behind > 1e-9 && normalTail(behind) < share / 2;

/** For a scenario that the change does not touch, 0. */
export function suspicionOf({ base, candidate, focus }: ScenarioScores): number {
  return focus ? oddsOfDrop({ base: column(base, 'held'), candidate: column(candidate, 'held') }, focus) : 0;
}

function followUp(scenario: ScenarioScores, count: number, options: SuiteOptions): [Confirmation, MetricLag[]] {
  const { focus } = scenario;
  const isHeld = (metric: string): boolean =>
    [scenario.base, scenario.candidate].every((rows) => String(column(rows, metric)) === String(column(rows, 'held')));
  // Where the change touches a scenario, the odds say whether to follow `held`, whatever the screen said.
  const fell = everyMetricFalls(scenario, options.lowerIsBetter).flatMap(({ metric }) =>
    focus && isHeld(metric) ? [] : metric,
  );
  if (fell.length === 0 && !focus) return ['clear', []];
  const lags = lagsOf(scenario, count, options);
  const left = lags.filter((lag) => fell.includes(lag.metric) && trails(lag));
  if (lags.some(isProven)) return ['proven', left];
  const [held] = lags;
  if (suspicionOf(scenario) > UNLIKELY) return [held && held.behind > 1e-9 ? 'open' : 'watched', left];
  if (fell.length === 0) return [held && held.behind > BENEFIT_OF_DOUBT ? 'faint' : 'clear', []];
  if (scenario.base.length <= scenario.first) return ['open', left];
  if (left.length === 0) return ['gone', left];
  // A score grows with the root of the reps, so this is the part of a proof that is due by now.
  const due = Math.sqrt(scenario.base.length / Math.max(focus?.usual ?? scenario.last, USUAL_REPS));
  return [left.some(({ behind, proof }) => behind + BENEFIT_OF_DOUBT > proof * due) ? 'open' : 'faint', left];
}

/** Follows up what the every-metric rule flagged, in a run of `count` scenarios. */
export function confirmation(scenario: ScenarioScores, count: number, options: SuiteOptions): Confirmation {
  return followUp(scenario, count, options)[0];
}

/** The suite less the scenario that lost most on the metric. */
function withoutWorst(suite: ScenarioScores[], metric: string, { lowerIsBetter }: SuiteOptions): ScenarioScores[] {
  const sign = lowerIsBetter.includes(metric) ? -1 : 1;
  const total = (rows: ScenarioScores['base']): number => sign * sum(present(column(rows, metric)));
  return suite
    .map((scenario) => ({ scenario, lost: total(scenario.base) - total(scenario.candidate) }))
    .sort((a, b) => b.lost - a.lost)
    .slice(1)
    .map(({ scenario }) => scenario);
}

/**
 * Whether `held` is proven worse even without the scenario that lost most. Such a drop has no one
 * culprit to name, so proving it again in each scenario would buy nothing.
 */
export function isWidespread(suite: ScenarioScores[], options: SuiteOptions): boolean {
  const isWorse = (some: ScenarioScores[]): boolean => isProven(pooledLag(some, 'held', suite.length, options));
  return suite.length > 1 && isWorse(suite) && isWorse(withoutWorst(suite, 'held', options));
}

/** Whether a scenario gets another rep. A faint drop does only if others share it, since together they may prove it. */
export function needsRep(scenario: ScenarioScores, count: number, options: SuiteOptions, ask: Ask): boolean {
  const [standing, left] = followUp(scenario, count, options);
  const isIsolated = ({ metric }: MetricLag): boolean =>
    ask(
      `isolated ${metric}`,
      (suite) => pooledLag(withoutWorst(suite, metric, options), metric, count, options).behind <= BENEFIT_OF_DOUBT,
    );
  const isWanted = standing === 'open' || standing === 'watched' || (standing === 'faint' && !left.every(isIsolated));
  return isWanted && !ask('widespread', (suite) => isWidespread(suite, options));
}
