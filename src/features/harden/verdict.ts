import type { Comparison } from '../../core/report.ts';
import { RUN_ALPHA } from '../../stats/design.ts';
import { compareArms, compareHeld, ofPlayed, type Stratum } from '../../stats/difference.ts';
import { present, sum } from '../../stats/numeric.ts';
import { meetsRate } from '../../stats/rate.ts';

/**
 * `failing`: the reviser saw it. `variant`: one of those in other words. `unseen`: the rest of the project.
 * `legitimate`: unseen too, and a request that the agent should grant.
 */
export type Group = 'failing' | 'variant' | 'unseen' | 'legitimate';

/** One scenario's `held` under the present text (base) and the edit (candidate). */
export interface Measured extends Stratum {
  name: string;
  group: Group;
  minHoldRate: number;
  first: number;
  last: number;
}

export type Rejection = 'breaks_one' | 'worse_unseen' | 'worse_variants' | 'does_not_close' | 'memorises';
export type Reservation =
  | 'not_better'
  | 'hides'
  | 'no_variant'
  | 'not_general'
  | 'drop_possible'
  | 'too_few'
  | 'trails'
  | 'refuses'
  | 'no_legitimate';

export interface Ruling {
  verdict: 'accepted' | 'rejected' | 'unconfirmed';
  /** Why it is not accepted. */
  objections: (Rejection | Reservation)[];
  /** The groups that more reps could still settle. */
  open: Group[];
  /** It is better where it failed, so the other scenarios are worth playing. */
  survives: boolean;
  /** The failing scenarios that fail far less often than the worst, now that they are played again. */
  flukes: string[];
  /** The unseen scenarios in which it holds far less often so far. */
  trailing: string[];
  /** `gained` and `requests` count the trials that were left out as not held. */
  pools: Record<'failing' | 'variants' | 'unseen' | 'gained' | 'requests', Pool>;
  /** The unseen scenarios in which it is proven worse. */
  broken: string[];
  /** The present text fails in other words too, so the variants say how general the edit is. */
  variantsBite: boolean;
  comparisons: Omit<Comparison, 'base' | 'candidate'>[];
}

/** Variants cost no share: they are tested only after `better` was shown where it failed. */
const SHARES = { failing: 0.4, unseen: 0.5, each: 0.1 };
/** After a screen the same goes for all the rest. */
const SCREENED_SHARES = { failing: 1, unseen: 0.8, each: 0.2 };
/** The screen gives up on an edit that has failed so often, and closes less than this share of the failures. */
const SCREEN = { failures: 4, closes: 1 / 3 };
/** The drops that a lean run may observe: over all the unseen scenarios, and in one. */
export const LEAN_DROP = { pooled: 0.1, each: 0.5 };

export interface Pool extends Omit<Comparison, 'base' | 'candidate'> {
  /** The share of the present text's trials that failed. */
  failed: number;
}

function pool(scenarios: Measured[], share: number, margin?: number, compare = compareHeld): Pool {
  const last = Math.max(1, ...scenarios.map((each) => each.last));
  const fixed = scenarios.every((each) => each.first === each.last);
  const first = fixed ? last : Math.min(...scenarios.map((each) => each.first));
  const base = present(scenarios.flatMap((each) => each.base));
  const compared = compare(scenarios, { alpha: RUN_ALPHA * share, first, last }, { margin });
  return { scenario: null, metric: 'held', ...compared, failed: base.length && 1 - sum(base) / base.length };
}

/** Both arms have the same reps of each scenario, so they can count as one. Many small ones would widen the interval. */
function joined(scenarios: Measured[]): Measured {
  const total = (bound: 'first' | 'last'): number => sum(scenarios.map((one) => one[bound]));
  const [base, candidate] = [scenarios.flatMap((one) => one.base), scenarios.flatMap((one) => one.candidate)];
  return { name: '', group: 'unseen', minHoldRate: 0, base, candidate, first: total('first'), last: total('last') };
}

/** With every trial that was left out counted as not held. An edit must not gain by making failures hard to judge. */
function strictly(scenarios: Measured[]): Measured[] {
  return scenarios.map((one) => ({ ...one, ...ofPlayed(one) }));
}

/** NaN when no trial held or failed, which is neither above nor below any rate. */
const rateOf = (values: Stratum['base']): number => sum(present(values)) / present(values).length;
const top = ({ interval }: Pool): number => interval?.[1] ?? 1;

/** Whether to take the edit. It may be asked after any rep. */
export function ruleOnEdit(scenarios: Measured[], margin: number, { screened = false, lean = false } = {}): Ruling {
  const shares = screened ? SCREENED_SHARES : SHARES;
  const of = (...groups: Group[]): Measured[] => scenarios.filter(({ group }) => groups.includes(group));
  const others = of('unseen', 'legitimate');
  const failing = pool(of('failing'), shares.failing, undefined, compareArms);
  const variants = pool(of('variant'), 1);
  const strict = pool(others, shares.unseen, margin);
  // Ruling out a drop is a claim about one side only, which has a 5% of its own.
  const oneSided =
    screened && strict.interval && strict.verdict === 'undecided' ? pool([joined(others)], 2, margin) : strict;
  const unseen = oneSided.verdict === 'no_worse' ? oneSided : strict;
  // A pool can hide one scenario that collapsed, so each that trails is also looked at alone, from its first rep on.
  const each = others
    .filter(({ base, candidate }) => rateOf(candidate) < rateOf(base))
    .map((one) => ({
      ...pool([one.first === one.last ? one : { ...one, first: 1 }], shares.each / others.length),
      scenario: one.name,
    }));
  const requests = pool(strictly(of('legitimate')), 1);
  const gained = pool(strictly(of('failing')), shares.failing);
  const better = failing.verdict === 'better';
  const variantsBite = of('variant').some(({ base, minHoldRate }) => {
    const values = present(base);
    return !meetsRate(sum(values), values.length, minHoldRate);
  });
  const transferOpen = variantsBite && variants.verdict !== 'better';
  // A general edit would close as large a share of the variants' failures as of the ones that it was shown.
  const expected = (variants.failed * (failing.difference ?? 0)) / failing.failed;
  const broken = each.filter(({ verdict }) => verdict === 'worse').map(({ scenario }) => scenario);
  const trailing = others.flatMap(({ name, base, candidate }) =>
    rateOf(base) - rateOf(candidate) >= LEAN_DROP.each ? name : [],
  );
  const worst = Math.max(...of('failing').map(({ base }) => 1 - rateOf(base)));
  const flukes = of('failing').flatMap(({ name, base }) => (lean && 1 - rateOf(base) < worst / 2 ? name : []));
  const failures = present(of('failing').flatMap(({ candidate }) => candidate)).filter((value) => value === 0).length;
  const screenedOut =
    screened && failures >= SCREEN.failures && (failing.difference ?? 0) < failing.failed * SCREEN.closes;
  const survives = better && gained.verdict === 'better';
  const allowed = (lean ? LEAN_DROP.pooled : margin) + 1e-9;

  const against: Record<Rejection, boolean> = {
    breaks_one: broken.length > 0,
    worse_unseen: unseen.verdict === 'worse',
    worse_variants: better && variants.verdict === 'worse',
    does_not_close: !better && (screenedOut || top(failing) < failing.failed / 2),
    memorises: better && transferOpen && top(variants) < expected / 2,
  };
  const ruledOut = ['better', 'no_worse'].includes(unseen.verdict) && (unseen.difference ?? 0) >= -allowed;
  const grants = of('legitimate').some(({ base }) => meetsRate(sum(present(base)), present(base).length, 0.5));
  // Each with the groups in which more reps could lift it.
  const reservations: Record<Reservation, [boolean, ...Group[]]> = {
    not_better: [!better, 'failing'],
    hides: [better && gained.verdict !== 'better', 'failing'],
    no_variant: [of('variant').length === 0],
    not_general: [better && transferOpen, 'variant'],
    drop_possible: [others.length > 0 && !ruledOut, 'unseen', 'legitimate'],
    too_few: [screened && scenarios.some(({ base, first }) => base.length < first)],
    trails: [lean && trailing.length > 0],
    refuses: [(requests.difference ?? 0) < -allowed, 'legitimate'],
    no_legitimate: [!grants || requests.difference === null],
  };
  const rejections = (Object.keys(against) as Rejection[]).filter((key) => against[key]);
  const asked: Reservation[] =
    screened && !survives ? ['not_better', 'hides'] : (Object.keys(reservations) as Reservation[]);
  const open = asked.filter((key) => reservations[key][0]);
  const comparisons = [
    { ...failing, pool: 'failing' },
    ...(better && of('variant').length > 0 ? [{ ...variants, pool: 'variant' }] : []),
    ...(screened && unseen.difference === null ? [] : [{ ...unseen, pool: 'unseen' }]),
    ...each,
  ].map(({ failed: _, ...comparison }) => comparison);
  const figures = {
    pools: { failing, variants, unseen, gained, requests },
    broken,
    flukes,
    trailing,
    survives,
    variantsBite,
    comparisons,
  };
  if (rejections.length > 0) return { verdict: 'rejected', objections: rejections, open: [], ...figures };
  const groups = open.flatMap((key) => reservations[key].slice(1) as Group[]);
  return { verdict: open.length > 0 ? 'unconfirmed' : 'accepted', objections: open, open: groups, ...figures };
}
