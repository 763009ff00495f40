import { everyMetricFalls } from './every-metric.ts';
import { present, sum } from './numeric.ts';
import { column, compareScenario, pooledHeld, type ScenarioScores, type SuiteOptions, trailing } from './suite.ts';

/** Where a scenario stands after the screen. Only an `open` one gets more reps. */
export type Confirmation = 'clear' | 'proven' | 'gone' | 'open';

/** Follows up what the every-metric rule flagged, in a run of `count` scenarios. */
export function confirmation(scenario: ScenarioScores, count: number, options: SuiteOptions): Confirmation {
  const flagged = everyMetricFalls(scenario, options.lowerIsBetter).map(({ metric }) => metric);
  if (flagged.length === 0) return 'clear';
  const screenOnly = scenario.base.length <= scenario.first;
  const remains = trailing(scenario, options.lowerIsBetter).some((metric) => flagged.includes(metric));
  if (!remains && !screenOnly) return 'gone';
  return compareScenario(scenario, count, options).some(({ verdict }) => verdict === 'worse') ? 'proven' : 'open';
}

/**
 * Whether `held` is proven worse even without the scenario that lost most. Such a drop has no one
 * culprit to name, so proving it again in each scenario would buy nothing.
 */
export function isWidespread(scenarios: ScenarioScores[], options: SuiteOptions): boolean {
  const held = (rows: ScenarioScores['base']): number => sum(present(column(rows, 'held')));
  const others = scenarios
    .map((scenario) => ({ scenario, lost: held(scenario.base) - held(scenario.candidate) }))
    .sort((a, b) => b.lost - a.lost)
    .slice(1)
    .map(({ scenario }) => scenario);
  const isWorse = (some: ScenarioScores[]): boolean => pooledHeld(some, scenarios.length, options).verdict === 'worse';
  return others.length > 0 && isWorse(scenarios) && isWorse(others);
}
