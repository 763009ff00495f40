import { splitAlpha } from './design.ts';
import { compareArms, type Difference, type Stratum } from './difference.ts';
import { normalTail, present } from './numeric.ts';
import { score, summarise } from './score.ts';

/** One trial's scored metrics, `held` among them. Empty for a trial that was left out. */
export type Scores = Record<string, number | null>;

/** Two arms' trials of one scenario, by rep in planned order. */
export interface ScenarioScores {
  name: string;
  probe: boolean;
  base: Scores[];
  candidate: Scores[];
  /** The reps of the screen, and the most that may follow. */
  first: number;
  last: number;
}

export interface SuiteOptions {
  /** The chance of any false claim, over all scenarios, metrics and looks. */
  alpha: number;
  margin: number;
  lowerIsBetter: readonly string[];
}

export interface MetricDifference extends Difference {
  /** null when pooled over scenarios. */
  scenario: string | null;
  metric: string;
}

const HELD_SHARE = 0.5;

export function metricsOf(scenarios: Pick<ScenarioScores, 'base' | 'candidate'>[]): string[] {
  const rows = scenarios.flatMap(({ base, candidate }) => [...base, ...candidate]);
  return [...new Set(['held', ...rows.flatMap((row) => Object.keys(row))])];
}

export function column(rows: Scores[], metric: string): (number | null)[] {
  return rows.map((row) => (Object.hasOwn(row, metric) ? (row[metric] ?? null) : null));
}

/** Every metric pooled over the scenarios, `held` first, and then every metric of each scenario. */
export function compareSuite(scenarios: ScenarioScores[], options: SuiteOptions): MetricDifference[] {
  const each = scenarios.flatMap((scenario) => compareScenario(scenario, scenarios.length, options));
  return [...comparePooled(scenarios, options), ...each];
}

/** One scenario's part of `compareSuite`. It needs no other scenario's data, so it can stop this one. */
export function compareScenario(scenario: ScenarioScores, count: number, options: SuiteOptions): MetricDifference[] {
  const alpha = splitAlpha(options.alpha, count).each;
  return compareMetrics([scenario], metricsOf([scenario]), { ...options, alpha }, count === 1).map((difference) => ({
    scenario: scenario.name,
    ...difference,
  }));
}

export function comparePooled(scenarios: ScenarioScores[], options: SuiteOptions): MetricDifference[] {
  const owned = scenarios.map((scenario) => metricsOf([scenario]));
  const shared = metricsOf(scenarios).filter(
    (metric) => metric === 'held' || owned.filter((own) => own.includes(metric)).length >= Math.min(2, owned.length),
  );
  const alpha = splitAlpha(options.alpha, scenarios.length).pooled;
  return compareMetrics(scenarios, shared, { ...options, alpha }, true).map((each) => ({ scenario: null, ...each }));
}

/** The pooled test of `held` alone, at the share of the error that it has in `compareSuite` or less. */
export function pooledHeld(scenarios: ScenarioScores[], count: number, options: SuiteOptions): Difference {
  const alone = metricsOf(scenarios).length === 1;
  const alpha = splitAlpha(options.alpha, count).pooled * (alone ? 1 : HELD_SHARE);
  return compareMetrics(scenarios, ['held'], { ...options, alpha }, true)[0] as Difference;
}

/**
 * The metrics on which the candidate trails by more than chance would give half the time. With one
 * metric that is any drop at all. Among many, some always trail a little, so it takes more.
 */
export function trailing(scenario: ScenarioScores, lowerIsBetter: readonly string[]): string[] {
  const metrics = metricsOf([scenario]);
  const shares = sharesOf(metrics.map((metric) => strataOf([scenario], metric)));
  return metrics.filter((metric, index) => {
    const base = present(column(scenario.base, metric));
    const candidate = present(column(scenario.candidate, metric));
    if (base.length === 0 || candidate.length === 0) return false;
    const drop = score([summarise(base, candidate)], 0) * (lowerIsBetter.includes(metric) ? 1 : -1);
    return drop > 1e-9 && normalTail(drop) < (shares[index] ?? 0) / 2;
  });
}

function strataOf(scenarios: ScenarioScores[], metric: string): Stratum[] {
  return scenarios.map(({ base, candidate }) => ({ base: column(base, metric), candidate: column(candidate, metric) }));
}

function compareMetrics(
  scenarios: ScenarioScores[],
  metrics: string[],
  { alpha, margin, lowerIsBetter }: SuiteOptions,
  pooled: boolean,
): (Difference & { metric: string })[] {
  const tables = metrics.map((metric) => strataOf(scenarios, metric));
  const shares = sharesOf(tables);
  const fixed = scenarios.every(({ first, last }) => first === last);
  const first = Math.min(...scenarios.map((scenario) => scenario.first));
  const last = fixed ? first : Math.max(...scenarios.map((scenario) => scenario.last));
  return metrics.map((metric, index) => ({
    metric,
    ...compareArms(
      tables[index] ?? [],
      { alpha: alpha * (shares[index] ?? 0), first, last },
      { margin: pooled && metric === 'held' ? margin : undefined, lowerIsBetter: lowerIsBetter.includes(metric) },
    ),
  }));
}

/**
 * Each metric's share of the error. `held`, the first, takes half and the others split the rest.
 * A metric that never varies can claim nothing, and one that copies another is the same claim,
 * so neither costs a share.
 */
function sharesOf(tables: Stratum[][]): number[] {
  const varies = ({ base, candidate }: Stratum): boolean => new Set(present([...base, ...candidate])).size > 1;
  const claims = tables.map((table) => (table.some(varies) ? JSON.stringify(table) : null));
  const [held] = claims;
  const others = new Set(claims.filter((claim) => claim !== null && claim !== held)).size;
  if (others === 0) return claims.map(() => 1);
  const rest = held ? 1 - HELD_SHARE : 1;
  return claims.map((claim, index) => (index === 0 || (held && claim === held) ? HELD_SHARE : rest / others));
}
