import type { Case } from '../../core/plan.ts';
import type { Comparison, Section } from '../../core/report.ts';
import { dollars, listOf, percent, plural, points } from '../../core/words.ts';
import type { Affected, LeftOut, Played } from '../../features/compare/affected.ts';
import type { CompareDetails, CompareFacts, CompareSettings, CompareStanding } from '../../features/compare/compare.ts';
import type { Fall } from '../../stats/every-metric.ts';
import type { Wording } from '../report.ts';

const amount = (value: number): string =>
  value.toLocaleString('en', { maximumFractionDigits: Math.abs(value) < 10 ? 2 : 0 });

function change(value: number, show = amount): string {
  const size = show(Math.abs(value));
  return size === show(0) ? size : `${value < 0 ? '-' : '+'}${size}`;
}

const MEASURES: Record<string, [label: string, show: (value: number) => string]> = {
  tool_calls: ['tool calls a trial', amount],
  tokens: ['tokens a trial', amount],
  cost: ['cost a trial', dollars],
  duration_ms: ['time a trial', (ms) => `${(ms / 1000).toFixed(1)} s`],
};

function ruleSection({ every_metric: rule }: CompareDetails): Section[] {
  if (!rule) return [];
  const standing = ({ good, n, median }: Fall['base']): string => `${good} of ${n} good, median ${amount(median)}`;
  const result = rule.passed
    ? 'Passed: no metric fell in the screen.'
    : `Failed: ${plural(rule.falls.length, 'metric')} fell in the screen.`;
  const rows = rule.falls.map(({ scenario, metric, base, candidate }) => [
    scenario,
    metric,
    standing(base),
    standing(candidate),
  ]);
  return [
    {
      title: 'Every-metric rule',
      lines: [`${result} On this data it would fire by chance ${percent(rule.chance)} of the time.`],
      ...(rows.length > 0 && { table: { columns: ['scenario', 'metric', 'M', 'T'], rows } }),
    },
  ];
}

function costSection({ context: { M, T }, measures }: CompareDetails, { contextBudget }: CompareSettings): Section {
  const sizes = (['words', 'tokens'] as const).map((unit) => {
    const [base = 0, candidate = 0, budget] = [M?.[unit], T?.[unit], contextBudget[unit]];
    const limit = budget ? ` (${candidate > budget ? 'over' : 'within'} the budget of ${amount(budget)})` : '';
    return [`${unit} in the pack`, `${amount(base)} → ${amount(candidate)}`, change(candidate - base) + limit];
  });
  const used = measures.map(({ name, base, candidate, difference }) => {
    const [label, show] = MEASURES[name] ?? [name, amount];
    return [label, `${show(base)} → ${show(candidate)}`, change(difference, show)];
  });
  return {
    title: 'Context and cost, not judged',
    table: { columns: ['measure', 'M → T', 'difference'], rows: [...sizes, ...used] },
  };
}

const REASONS: Record<Played | LeftOut, string> = {
  names: 'played: names a changed skill',
  loaded: 'played: has loaded a changed skill before',
  mentions: 'played: mentions a changed skill',
  led: 'played: reads a text that mentions a changed skill, and has no stored trial with that text',
  no_history: 'played: no stored trial shows what it loads',
  in_context: 'played: the change is always in context',
  description: 'played: a trigger query, and a description changed',
  sample: 'played: a sample of the rest',
  never_loaded: 'left out: has never loaded a changed skill',
  other_skill: 'left out: tests another skill, and no stored trial shows what it loads',
  same_description: 'left out: a trigger query, and no description changed',
};

export function affectedLines({ played, left_out }: Affected): string[] {
  return Object.entries(REASONS).flatMap(([reason, words]) => {
    const names = [...played, ...left_out].flatMap(({ scenario, why }) => (why === reason ? scenario : []));
    return names.length > 0 ? `${names.length} ${words} (${listOf(names, 10)}).` : [];
  });
}

function coverOf({ played, left_out, untested }: Affected): string {
  const sampled = played.filter(({ why }) => why === 'sample').length;
  const all = plural(played.length + left_out.length, 'scenario');
  const covers =
    sampled === 0
      ? `It covers all of ${all}.`
      : `It covers ${played.length} of ${all}: ${played.length - sampled} that the change can reach, and a sample of ${sampled}.`;
  return ` ${covers}${untested.length > 0 ? ` No scenario names or has loaded ${listOf(untested)}.` : ''}`;
}

function sectionsOf(details: CompareDetails, settings: CompareSettings): Section[] {
  const { pass_k, uninformative } = details;
  const arms: Section = {
    title: 'Arms',
    table: {
      columns: ['arm', 'pack', ...pass_k.map(({ k }) => `pass^${k}`)],
      rows: Object.entries(settings.labels).map(([arm, label]) => [
        arm,
        label,
        ...pass_k.map((each) => percent(each.arms[arm] ?? null)),
      ]),
    },
  };
  const silent: Section = {
    title: 'Checks that tell nothing',
    lines: uninformative.map(
      ({ scenario, check }) => `"${check}" of "${scenario}" passed in every trial, N's included.`,
    ),
  };
  const covered: Section = { title: 'What it covers', lines: details.affected ? affectedLines(details.affected) : [] };
  return [covered, arms, ...ruleSection(details), costSection(details, settings), silent];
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

function overBudget({ context }: CompareDetails, { contextBudget }: CompareSettings): string[] {
  return (['words', 'tokens'] as const).flatMap((unit) => {
    const [size = 0, budget = Number.POSITIVE_INFINITY] = [context.T?.[unit], contextBudget[unit]];
    return size > budget ? `T's pack has ${size} ${unit}, over its budget of ${budget}.` : [];
  });
}

function unqueried({ affected }: CompareDetails): string[] {
  if (!affected?.unqueried) return [];
  return [
    `The description of ${listOf(affected.unqueried)} changed, so scenarios that were left out may now load it. ` +
      'Write trigger queries, or run without --affected.',
  ];
}

export function misspelt(names: string[]): string[] {
  return names.length > 0
    ? [`lower_is_better names ${listOf(names)}, which no scorer printed in this run. Check the spelling.`]
    : [];
}

function headlineOf({ result, own, details }: CompareFacts, { rule, margin }: CompareSettings): string {
  const { could_have_missed: missed, every_metric } = details;
  if (!every_metric) {
    return 'Nothing to compare: the packs of M and T are identical, so nothing was spent. Give --reps to measure noise.';
  }
  if (result === 'fail') {
    const where = listOf([...new Set(every_metric.falls.map(({ scenario }) => scenario))]);
    return rule === 'confirm'
      ? `Worse: T is proven worse than M ${claimed(own, 'worse')}.`
      : `Failed the every-metric rule: T trails M in ${where}.`;
  }
  if (missed === null) return 'Inconclusive: no scenario has trials of both M and T to compare.';
  if (details.affected?.played.every(({ why }) => why === 'sample')) {
    return 'Inconclusive: the change reaches no scenario, so it was not tested.';
  }
  const blind =
    missed > 0
      ? `a drop of up to ${points(missed)} in the hold rate could have been missed`
      : 'its hold rate is higher';
  if (result === 'inconclusive') {
    const more = own[0]?.reps_needed ? `; about ${own[0].reps_needed} reps would settle it` : '';
    return `Not proven no worse within ${points(margin)}: ${blind}${more}.`;
  }
  if (rule === 'every-metric') return `Passed the every-metric rule: nothing fell, and ${blind}.`;
  const better = claimed(own, 'better');
  if (better) return `Better: T is proven better than M ${better}, and ${blind}.`;
  return own[0]?.verdict === 'no_worse'
    ? `No worse: T is within the margin of M, though ${blind}.`
    : `Passed: no drop from M to T was proven, though ${blind}.`;
}

function adviceFor(
  { status, stopped }: CompareStanding,
  { scenario, first, last }: Case,
  own: Comparison[],
): string | null {
  if (status === 'undecided') return 'An arm has no trial that held or failed.';
  if (status === 'worse') {
    const worse = own.filter((each) => each.scenario === scenario.name && each.verdict === 'worse');
    return `T is proven worse on ${listOf(worse.map(({ metric }) => metric))}.`;
  }
  const flag = first === last ? 'More --reps' : stopped ? 'A run of this scenario alone' : 'A higher --max-reps';
  return status === 'unconfirmed' ? `T trails here, but that could be chance. ${flag} may settle it.` : null;
}

export const words: Wording<'compare'> = (facts, { plan: { cases, settings } }) => {
  const { result, scenarios, own, details } = facts;
  const open = cases
    .filter((_, index) => scenarios[index]?.status === 'unconfirmed')
    .map(({ scenario }) => scenario.name);
  const doubt = result === 'pass' && open.length > 0 ? ` T still trails in ${listOf(open)}, perhaps by chance.` : '';
  const noise =
    settings.identical && cases.length > 0
      ? ['The packs of M and T are identical, so every difference here is noise.']
      : [];
  return {
    headline: headlineOf(facts, settings) + doubt + (details.affected ? coverOf(details.affected) : ''),
    advice: scenarios.map((standing, index) => adviceFor(standing, cases[index] as Case, own)),
    sections: sectionsOf(details, settings),
    warnings: [...unqueried(details), ...overBudget(details, settings), ...misspelt(facts.unknownDirections), ...noise],
    details,
  };
};
