import type { Section } from '../../core/report.ts';
import { dollars, percent, plural } from '../../core/words.ts';
import type { CompareDetails, CompareSettings } from '../../features/compare/compare.ts';
import type { Fall } from '../../stats/every-metric.ts';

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

export function sectionsOf(details: CompareDetails, settings: CompareSettings): Section[] {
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
  return [arms, ...ruleSection(details), costSection(details, settings), ...(uninformative.length > 0 ? [silent] : [])];
}
