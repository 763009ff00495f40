import { type Design, splitAlpha } from './design.ts';
import { compareArms, compareHeld, type Difference, type Lag, lagOf, type Stratum } from './difference.ts';
import type { Focus } from './focus.ts';
import { present } from './numeric.ts';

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
  /** Set where the change touches it. */
  focus?: Focus;
}

export interface SuiteOptions {
  /** The chance of any false claim, over all scenarios, metrics and looks. */
  alpha: number;
  margin: number;
  lowerIsBetter: readonly string[];
  /** How many of the run's scenarios have a `focus`. */
  touched?: number;
}

export interface MetricDifference extends Difference {
  /** null when pooled over scenarios. */
  scenario: string | null;
  metric: string;
}

/** One metric's test. */
interface Claim {
  metric: string;
  /** Its part of the error that the metrics beside it share. */
  share: number;
  strata: Stratum[];
  design: Design;
}

export type MetricLag = Lag & Pick<Claim, 'metric' | 'share'>;

/** The metric of a scenario in which trials were left out: `held`, with those counted as not held. */
export const HELD_OF_PLAYED = 'held of played';

const HELD_SHARE = 0.5;

export function metricsOf(scenarios: Pick<ScenarioScores, 'base' | 'candidate'>[]): string[] {
  const rows = scenarios.flatMap(({ base, candidate }) => [...base, ...candidate]);
  return [...new Set(['held', ...rows.flatMap((row) => Object.keys(row))])];
}

export function column(rows: Scores[], metric: string): (number | null)[] {
  return rows.map((row) => (Object.hasOwn(row, metric) ? (row[metric] ?? null) : null));
}

/** Every metric pooled over the scenarios, `held` first, and then every metric of each scenario. */
export function suiteClaims(scenarios: ScenarioScores[], alpha: number): (Claim & { scenario: string | null })[] {
  const touched = scenarios.filter(({ focus }) => focus).length;
  const { each, eachTouched, pooled } = splitAlpha(alpha, scenarios.length, touched);
  const owned = scenarios.map((scenario) => metricsOf([scenario]));
  const shared = metricsOf(scenarios).filter(
    (metric) => metric === 'held' || owned.filter((own) => own.includes(metric)).length >= Math.min(2, owned.length),
  );
  return [
    ...claimsOf(scenarios, shared, pooled).map((claim) => ({ scenario: null, ...claim })),
    ...scenarios.flatMap((own, index) =>
      claimsOf([own], owned[index] ?? [], own.focus ? eachTouched : each).map((claim) => ({
        scenario: own.name,
        ...claim,
      })),
    ),
  ];
}

/** The verdict on each of `suiteClaims`. Only `held` over the whole suite has a margin. */
export function compareSuite(scenarios: ScenarioScores[], options: SuiteOptions): MetricDifference[] {
  return suiteClaims(scenarios, options.alpha).map(({ scenario, metric, strata, design }) => {
    const margin = metric === 'held' && strata.length === scenarios.length ? options.margin : undefined;
    const lowerIsBetter = options.lowerIsBetter.includes(metric);
    const compared =
      metric === 'held' ? compareHeld(strata, design, { margin }) : compareArms(strata, design, { lowerIsBetter });
    return { scenario, metric, ...compared };
  });
}

/** One scenario's tests in `compareSuite`. They need no other scenario's data, so they can stop this one. */
export function lagsOf(scenario: ScenarioScores, count: number, options: SuiteOptions): MetricLag[] {
  const { each, eachTouched } = splitAlpha(options.alpha, count, options.touched);
  return claimsOf([scenario], metricsOf([scenario]), scenario.focus ? eachTouched : each).map(
    ({ metric, strata, design, share }) => ({
      metric,
      share,
      ...lagOf(strata, design, options.lowerIsBetter.includes(metric)),
    }),
  );
}

/** One metric's pooled test alone, at the share of the error that `held` has in `compareSuite` or less. */
function pooledClaim(
  scenarios: ScenarioScores[],
  metric: string,
  count: number,
  { alpha, touched }: SuiteOptions,
): Claim {
  const share = metricsOf(scenarios).length === 1 ? 1 : HELD_SHARE;
  return claimsOf(scenarios, [metric], splitAlpha(alpha, count, touched).pooled * share)[0] as Claim;
}

export function pooledLag(scenarios: ScenarioScores[], metric: string, count: number, options: SuiteOptions): Lag {
  const { strata, design } = pooledClaim(scenarios, metric, count, options);
  return lagOf(strata, design, options.lowerIsBetter.includes(metric));
}

export function pooledHeld(scenarios: ScenarioScores[], options: SuiteOptions): Difference {
  const { strata, design } = pooledClaim(scenarios, 'held', scenarios.length, options);
  return compareHeld(strata, design, { margin: options.margin });
}

function claimsOf(scenarios: ScenarioScores[], metrics: string[], alpha: number): Claim[] {
  const tables = metrics.map((metric) =>
    scenarios.map(({ base, candidate }) => ({ base: column(base, metric), candidate: column(candidate, metric) })),
  );
  const shares = sharesOf(tables);
  const fixed = scenarios.every(({ first, last }) => first === last);
  const first = Math.min(...scenarios.map((scenario) => scenario.first));
  const last = fixed ? first : Math.max(...scenarios.map((scenario) => scenario.last));
  return metrics.map((metric, index) => {
    const share = shares[index] ?? 0;
    return { metric, share, strata: tables[index] ?? [], design: { alpha: alpha * share, first, last } };
  });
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
