import type { RunKind } from '../../core/plan.ts';
import { configurationOf, modelOf, type ReadRun } from './run.ts';
import type { Trend } from './shapes.ts';

/** Runs of these kinds repeat their scenarios on the agent itself. */
export const TREND_KINDS: RunKind[] = ['test', 'prove', 'compare', 'ablate'];

/** Each scenario's hold rate in the arm that stands for the agent, the lowest first. `runs` come newest first. */
export function trendsOf(runs: ReadRun[]): Trend[] {
  const trends = new Map<string, Trend>();
  for (const {
    run: { plan },
    subject,
    view: { report, subject: arm },
  } of runs) {
    if (report.status === 'running') continue;
    const own = { agent: report.agent.name, configuration: configurationOf(plan, arm), model: modelOf(subject) };
    const { run, created_at, agent } = report;
    for (const { name: scenario, min_hold_rate, arms } of report.scenarios) {
      const cell = arms.find(({ name }) => name === arm);
      if (!cell || cell.rate === null) continue;
      const key = JSON.stringify([own, scenario]);
      const trend: Trend = trends.get(key) ?? { ...own, scenario, min_hold_rate, points: [] };
      const { outcomes, rate, interval } = cell;
      trend.points.unshift({ run, created_at, version: agent.version, arm, outcomes, rate, interval });
      trends.set(key, trend);
    }
  }
  const latest = ({ points }: Trend): number => points.at(-1)?.rate ?? 0;
  return [...trends.values()].sort((a, b) => latest(a) - latest(b));
}
