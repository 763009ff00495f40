import { z } from 'zod';
import type { Ledger } from '../../core/ledger.ts';
import { findSkill } from '../../core/pack.ts';
import type { Arm, Case, Plan } from '../../core/plan.ts';
import type { Project } from '../../project/project.ts';
import type { Written } from '../../project/scenarios.ts';
import { HELD_OF_PLAYED, type ScenarioScores, type Scores } from '../../stats/suite.ts';
import type { Keyed } from './reuse.ts';
import { isShort } from './suite.ts';

/** What `compare` and `ablate` both store with a run. */
export const scoringSettings = z.object({
  margin: z.number(),
  lowerIsBetter: z.array(z.string()),
  /** The agent may ignore the instructions that it is sent. */
  arrivalUnknown: z.boolean().optional(),
  keys: z.custom<Keyed['keys']>().optional(),
});
export type Scoring = z.infer<typeof scoringSettings>;

export const DEFAULT_MARGIN = 0.1;

export function scoringOf({ config }: Project, written: Written[], margin = DEFAULT_MARGIN): Scoring {
  const ofChecks = written.flatMap(({ scenario }) => scenario.checks.flatMap((check) => check.lower_is_better ?? []));
  return { margin, lowerIsBetter: [...new Set([...(config.compare?.lower_is_better ?? []), ...ofChecks])] };
}

/**
 * Under native delivery `read_all` asks whether the agent loaded the skill under test. An arm that lacks the skill has
 * nothing to miss, so it would beat one that has it.
 */
function readsAlike({ scenario }: Case, arms: Arm[]): boolean {
  const mustLoad = ({ agent, pack }: Arm): boolean =>
    agent.delivery === 'native' && !!findSkill(pack, scenario.skill_under_test);
  return !arms.some(mustLoad) || arms.every(({ pack }) => findSkill(pack, scenario.skill_under_test));
}

/** The scored metrics of M and another arm, over the settled reps. */
export function scoresOf(planned: Case, ledger: Ledger, { arms }: Plan, candidate: string): ScenarioScores {
  const compared = arms.filter(({ name }) => name === 'M' || name === candidate);
  const metrics = ['held', ...ledger.metrics(planned).sort(), ...(readsAlike(planned, compared) ? ['read_all'] : [])];
  const leftOut = compared.some(({ name }) => ledger.values(planned, name).includes(null));
  const rowsOf = (arm: string): Scores[] => {
    const columns = metrics.map((metric) => [metric, ledger.values(planned, arm, metric)] as const);
    if (leftOut) columns.push([HELD_OF_PLAYED, ledger.values(planned, arm).map((value) => value ?? 0)]);
    return ledger
      .outcomes(planned, arm)
      .map((_, rep) => Object.fromEntries(columns.map(([metric, values]) => [metric, values[rep] ?? null])));
  };
  const { scenario, first, last } = planned;
  return {
    name: scenario.name,
    probe: isShort(scenario),
    first,
    last,
    base: rowsOf('M'),
    candidate: rowsOf(candidate),
  };
}

/** The names under `lower_is_better` that no scorer printed. A misspelt one leaves its metric scored upside down. */
export function unknownDirections(ledger: Ledger, { cases, settings }: Plan<Scoring>): string[] {
  const seen = new Set(cases.flatMap((planned) => ledger.metrics(planned)));
  return seen.size > 0 ? settings.lowerIsBetter.filter((name) => !seen.has(name)) : [];
}

const answers = new WeakMap<Ledger, Map<string, { size: number; answer: boolean }>>();

/**
 * Asks a question of the whole run. That takes time with many scenarios, so a "no" stands for a
 * tenth of a round. A "yes" stops trials, and is never stale.
 */
export function ofWholeRun(question: string, ledger: Ledger, plan: Plan, ask: () => boolean): boolean {
  const known = answers.get(ledger) ?? new Map();
  answers.set(ledger, known);
  const last = known.get(question);
  const lasts = last?.answer ? 1 : (plan.cases.length * plan.arms.length) / 10;
  if (last && ledger.size - last.size < lasts) return last.answer;
  const answer = ask();
  known.set(question, { size: ledger.size, answer });
  return answer;
}
