import { type Ledger, tally } from '../core/ledger.ts';
import type { Case, Plan } from '../core/plan.ts';
import { listOf, percent, plural } from '../core/words.ts';
import { RUN_ALPHA } from '../stats/design.ts';
import { meetsRate, rateInterval } from '../stats/rate.ts';
import type { Rule, ScenarioConclusion } from './rules.ts';

function standing(planned: Case, ledger: Ledger, plan: Plan): ScenarioConclusion {
  const {
    first,
    last,
    fixed,
    scenario,
    arms: [arm = ''],
  } = planned;
  const values = ledger.values(planned, arm);
  const { held, n } = tally(values);
  const interval = rateInterval(held, n, { alpha: RUN_ALPHA / plan.cases.length, first, last });
  const intervals = { [arm]: interval };
  if (meetsRate(held, n, scenario.min_hold_rate)) return { status: 'holds', intervals };
  // With exact reps the observed rate decides, unless those that a budget left unplayed could still lift it.
  const unplayed = last - values.length;
  const short = fixed && !meetsRate(held + unplayed, n + unplayed, scenario.min_hold_rate);
  if (interval && (short || interval[1] < scenario.min_hold_rate)) return { status: 'fails', intervals };
  const advice =
    n === 0 || fixed
      ? 'Too few trials held or failed. See why the others were left out.'
      : `It is below ${percent(scenario.min_hold_rate)}, but that could be chance. A higher --max-reps may settle it.`;
  return { status: 'undecided', advice, intervals };
}

/** The stay-green gate: a scenario below its hold rate gets more reps, until it recovers or is proven low. */
export const testRule: Rule = {
  enough: (planned, ledger, plan) => standing(planned, ledger, plan).status !== 'undecided',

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
    const where = scenarios.length === 1 ? listOf(named('holds')) : `all ${plural(scenarios.length, 'scenario')}`;
    return { result: 'pass', headline: `Passed: the agent meets the hold rate in ${where}.`, scenarios };
  },
};
