import type { Case } from '../../core/plan.ts';
import type { Written } from '../../project/scenarios.ts';
import { sampleOf } from '../../runs/comparison/reach.ts';
import { DEFAULT_MARGIN } from '../../runs/comparison/scores.ts';
import { repsOf } from '../../runs/plan/plan.ts';
import { PROVE_REPS } from '../../runs/proof.ts';
import type { HardenOptions } from './set-up.ts';
import type { HardenSettings, Purpose } from './settings.ts';
import { isLegitimate } from './survey.ts';
import type { Group, Ruling } from './verdict.ts';

export type Purposed = Written & Pick<Case, 'first' | 'last' | 'fixed' | 'arms'> & { purpose: Purpose };

/** Ruling out a drop of 0.1 takes five times the trials. */
const LEAN_MARGIN = 0.3;
/** About what measuring an edit takes in a lean run, as bench/harden.ts finds. */
export const LEAN_TRIALS = 65;
/** The most scenarios of each kind that a lean run plays. */
const LEAN_MOST = { failing: 3, legitimate: 3, others: 6 };
/** With fewer unseen scenarios, 20 reps each cannot rule out a drop of 0.1. */
const FEWEST_UNSEEN = 4;
const FEWEST_LEGITIMATE = 2;
/** The unseen trials in each arm before the first look at `no_worse`. Fewer looks, more power. */
const UNSEEN_TRIALS = { lean: 12, leanMost: 42, whole: 40 };

export const isLean = ({ reps, margin }: HardenOptions): boolean => !reps && margin === undefined;
export const marginOf = (options: HardenOptions): number =>
  options.margin ?? (isLean(options) ? LEAN_MARGIN : DEFAULT_MARGIN);

export interface Measurable {
  /** The scenarios that the reviser saw, each with the share of its trials that failed. */
  failing: { written: Written; share: number }[];
  /** Those that test the target, and all of the project's. */
  own: Written[];
  all: Written[];
  /** Only a judge can tell whether a drafted request was granted. */
  hasJudge: boolean;
  /** The failures come from a stress run, so none has a twin yet. */
  stressed?: boolean;
}

/** The target's own scenarios are the likeliest to be hurt, so they come first. */
function few(unseen: Written[], own: Written[], isRequest: (one: Written) => boolean, seed: number): Written[] {
  const near = new Set(own.map(({ scenario }) => scenario.name));
  const pick = (from: Written[], most: number): Written[] => {
    const first = sampleOf(
      from.filter(({ scenario }) => near.has(scenario.name)),
      most,
      seed,
    );
    return [
      ...first,
      ...sampleOf(
        from.filter(({ scenario }) => !near.has(scenario.name)),
        most - first.length,
        seed,
      ),
    ];
  };
  const requests = pick(unseen.filter(isRequest), LEAN_MOST.legitimate);
  const rest = pick(
    unseen.filter((one) => !requests.includes(one)),
    LEAN_MOST.others - requests.length,
  );
  return unseen.filter((one) => requests.includes(one) || rest.includes(one));
}

/** The cases that measure an edit, but for those that are still to be drafted. */
export function measuresOf(
  { failing, own, all, hasJudge, stressed }: Measurable,
  options: HardenOptions,
): { cases: Purposed[] } & Required<Pick<HardenSettings, 'screened' | 'lean' | 'toDraft' | 'unplayed'>> {
  const [screened, lean] = [!options.reps, isLean(options)];
  const worst = Math.max(...failing.map(({ share }) => share));
  const seen = (lean ? failing.filter(({ share }) => share === worst).slice(0, LEAN_MOST.failing) : failing).map(
    ({ written }) => written,
  );
  const rest = all.filter(({ scenario }) => !seen.some((one) => one.scenario.name === scenario.name));
  // That another skill's request is still granted does not show that this one refuses nothing.
  const subjects = new Set([undefined, ...own.map(({ scenario }) => scenario.skill_under_test)]);
  const isRequest = ({ scenario }: Written): boolean =>
    isLegitimate(scenario) && subjects.has(scenario.skill_under_test);
  const unseen = lean ? few(rest, own, isRequest, options.seed ?? 1) : rest;
  const hasOwn = !stressed && unseen.some(isRequest);
  const requests = hasJudge
    ? Math.max(hasOwn ? 0 : FEWEST_LEGITIMATE, screened ? FEWEST_UNSEEN - unseen.length : 0)
    : 0;

  const caseOf = (written: Written, group: Group, least: number, most?: number): Purposed => {
    const { first, ...reps } = repsOf(written, options, least, most);
    const waits = screened && group !== 'failing';
    const purpose = { for: 'edit', group, first } as const;
    return { ...written, ...reps, first: waits ? 0 : first, arms: ['current', 'edited'], purpose };
  };
  const each = (trials: number): number => Math.ceil(trials / (unseen.length + requests));
  const [least, most] = lean
    ? [each(UNSEEN_TRIALS.lean), each(UNSEEN_TRIALS.leanMost)]
    : [Math.max(PROVE_REPS, each(UNSEEN_TRIALS.whole))];
  const played = new Set([...seen, ...unseen].map(({ scenario }) => scenario.name));
  return {
    cases: [
      ...seen.map((one) => caseOf(one, 'failing', lean && seen.length > 1 ? 2 : PROVE_REPS)),
      ...unseen.map((one) => caseOf(one, isRequest(one) ? 'legitimate' : 'unseen', least, most)),
    ],
    screened,
    lean,
    toDraft: [...seen.map(({ scenario }) => scenario.name), ...Array<null>(requests).fill(null)],
    unplayed: all.map(({ scenario }) => scenario.name).filter((name) => !played.has(name)),
  };
}

export function worthDrafting(
  { flukes }: Ruling,
  { toDraft = [] }: Pick<HardenSettings, 'toDraft'>,
): (string | null)[] {
  return toDraft.filter((of) => of === null || !flukes.includes(of));
}

/** The case of a drafted variant of `of`, or with null of a drafted request. It gets the reps of the cases like it. */
export function caseOfDraft(
  scenario: Case['scenario'],
  of: string | null,
  cases: Case[],
  { purposes, screened }: Pick<HardenSettings, 'purposes' | 'screened'>,
): { planned: Case; purpose: Purpose } {
  const isLike = (purpose: Purpose, index: number): boolean =>
    purpose.for === 'edit' && (of ? cases[index]?.scenario.name === of : /unseen|legitimate/.test(purpose.group));
  const index = Math.max(0, purposes.findIndex(isLike));
  const [like, { first }] = [cases[index] as Case, purposes[index] as Purpose & { for: 'edit' }];
  const planned = { ...like, scenario, first: screened ? 0 : like.first };
  return of
    ? { planned, purpose: { for: 'edit', group: 'variant', first: Math.max(first ?? 0, PROVE_REPS) } }
    : {
        planned: { ...planned, source: 'drafted', path: undefined, workspace: null },
        purpose: { for: 'edit', group: 'legitimate', first },
      };
}
