import { type Ledger, tally, type Values } from '../../core/ledger.ts';
import type { Case, Plan } from '../../core/plan.ts';
import { hasRubric, type Scenario } from '../../core/scenario.ts';
import { listOf, percent, plural } from '../../core/words.ts';
import type { Rule, ScenarioConclusion } from '../../runs/feature.ts';
import { RUN_ALPHA } from '../../stats/design.ts';
import { type Hold, holdOf } from '../../stats/hold.ts';
import { meetsRate } from '../../stats/rate.ts';

function holdIn(planned: Case, ledger: Ledger, plan: Plan): Hold {
  const { first, last, sequential, scenario, arms } = planned;
  const values = ledger.values(planned, arms[0] ?? '');
  const holding = { values, minHoldRate: scenario.min_hold_rate, observed: !sequential, first, last };
  return holdOf(holding, RUN_ALPHA / plan.cases.length);
}

/** Why an arm that is not proven below the hold rate is not shown to meet it either. */
export function holdAdvice(values: Values, { scenario, fixed }: Case): string {
  const { held, n } = tally(values);
  const bar = percent(scenario.min_hold_rate);
  const meets = meetsRate(held, n, scenario.min_hold_rate);
  if (n === 0 || (meets && n < values.length)) {
    return 'Too few trials held or failed, and one that is left out counts against a pass. See why they were left out.';
  }
  const more = `${fixed ? 'More --reps' : 'A higher --max-reps'} may settle it.`;
  return meets
    ? `It is at or above ${bar}, but an agent well below that could do as well by chance. ${more}`
    : `It is below ${bar}, but that could be chance. ${more}`;
}

function onlyMeasures(scenario: Scenario): boolean {
  const { checks, expect, trap } = scenario;
  return (
    checks.every(({ metrics }) => metrics) && !expect && !trap && !hasRubric(scenario) && scenario.kind !== 'trigger'
  );
}

function standing(planned: Case, ledger: Ledger, plan: Plan): ScenarioConclusion {
  const { status, interval } = holdIn(planned, ledger, plan);
  const [arm = ''] = planned.arms;
  const advice = status === 'undecided' ? holdAdvice(ledger.values(planned, arm), planned) : null;
  return { status, advice, intervals: { [arm]: interval } };
}

/** The stay-green gate: a scenario gets reps until it is shown to meet its hold rate, or is proven low. */
export const testRule: Rule = {
  enough: (planned, ledger, plan) => holdIn(planned, ledger, plan).more,

  conclude(ledger, plan) {
    const scenarios = plan.cases.map((planned) => standing(planned, ledger, plan));
    const named = (status: string): string[] =>
      plan.cases.filter((_, index) => scenarios[index]?.status === status).map(({ scenario }) => scenario.name);
    const [failing, undecided] = [named('fails'), named('undecided')];
    if (failing.length > 0) {
      return { result: 'fail', headline: `Failed: the agent is below the hold rate in ${listOf(failing)}.`, scenarios };
    }
    if (undecided.length > 0) {
      const headline = `Inconclusive: it cannot be told whether the agent meets the hold rate in ${listOf(undecided)}.`;
      return { result: 'inconclusive', headline, scenarios };
    }
    if (plan.cases.every(({ scenario }) => onlyMeasures(scenario))) {
      const headline =
        'Inconclusive: these scenarios only print metrics, so none could fail. Add a check, or use compare.';
      return { result: 'inconclusive', headline, scenarios };
    }
    const where = scenarios.length === 1 ? listOf(named('holds')) : `all ${plural(scenarios.length, 'scenario')}`;
    return { result: 'pass', headline: `Passed: the agent meets the hold rate in ${where}.`, scenarios };
  },
};
