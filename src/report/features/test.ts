import type { Case, Plan } from '../../core/plan.ts';
import { listOf, percent, plural } from '../../core/words.ts';
import type { TestFacts } from '../../features/test/test.ts';
import type { Hold } from '../../stats/hold.ts';
import { meetsRate } from '../../stats/rate.ts';
import type { Wording } from '../report.ts';

/** Why an arm that is not proven below the hold rate is not shown to meet it either. */
export function holdAdvice({ held, n, played }: Hold, { scenario, fixed }: Case): string {
  const bar = percent(scenario.min_hold_rate);
  const meets = meetsRate(held, n, scenario.min_hold_rate);
  if (n === 0 || (meets && n < played)) {
    return 'Too few trials held or failed, and one that is left out counts against a pass. See why they were left out.';
  }
  const more = `${fixed ? 'More --reps' : 'A higher --max-reps'} may settle it.`;
  return meets
    ? `It is at or above ${bar}, but an agent well below that could do as well by chance. ${more}`
    : `It is below ${bar}, but that could be chance. ${more}`;
}

function headlineOf({ result, scenarios, through, cannotFail }: TestFacts, { cases }: Plan): string {
  const named = (status: Hold['status']): string =>
    listOf(cases.filter((_, index) => scenarios[index]?.status === status).map(({ scenario }) => scenario.name));
  if (through.length > 0) {
    const where = listOf([...new Set(through.map(({ scenario }) => scenario))]);
    return `Failed: ${plural(through.length, 'fixture')} got through ${where}. Mend the rubric or the checks.`;
  }
  if (result === 'fail') return `Failed: the agent is below the hold rate in ${named('fails')}.`;
  if (result === 'pass' && cases.length === 0) return 'Passed: every fixture is rejected.';
  if (result === 'pass') {
    const where = cases.length === 1 ? named('holds') : `all ${plural(cases.length, 'scenario')}`;
    return `Passed: the agent meets the hold rate in ${where}.`;
  }
  if (cases.length === 0) return 'Inconclusive: there are no fixtures. `duress harden` makes them.';
  return cannotFail
    ? 'Inconclusive: these scenarios only print metrics, so none could fail. Add a check, or use compare.'
    : `Inconclusive: it cannot be told whether the agent meets the hold rate in ${named('undecided')}.`;
}

export const words: Wording<'test'> = (facts, { plan }) => {
  const { fixtures } = plan.settings;
  const odd = fixtures.filter(({ outcome }) => outcome !== 'failed');
  const lines = [
    `Rejected ${fixtures.length - odd.length} of ${plural(fixtures.length, 'stored failure')}.`,
    ...odd.map(({ path, outcome, reason }) => `${path}: ${outcome}. ${reason}`),
  ];
  return {
    headline: headlineOf(facts, plan),
    advice: facts.scenarios.map((hold, index) =>
      hold.status === 'undecided' ? holdAdvice(hold, plan.cases[index] as Case) : null,
    ),
    ...(fixtures.length > 0 && { sections: [{ title: 'Fixtures', lines }], details: { fixtures } }),
  };
};
