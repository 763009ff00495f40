import type { Arm, Case } from '../../core/plan.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { History } from '../../runs/comparison/past.ts';
import { type Apart, type Bearing, bearingsOn, changeOf, isApart, sampleOf } from '../../runs/comparison/reach.ts';
import { isShort } from '../../runs/comparison/suite.ts';
import { DEFAULT_MAX_REPS } from '../../runs/plan/plan.ts';
import { dropSought, FOCUS_REPS, type Focus } from '../../stats/focus.ts';
import { leadsFrom } from './leads.ts';

export type Played = Bearing | 'led' | 'in_context' | 'description' | 'sample';
export type LeftOut = Apart | 'same_description';

/** What a run with `--affected` played and left out, and why. */
export interface Affected {
  /** The skills that changed. */
  skills: string[];
  /** Those of them that no scenario names or has loaded. */
  untested: string[];
  /** Those whose front matter changed, when there is no trigger query to show what now loads them. */
  unqueried?: string[];
  played: { scenario: string; why: Played }[];
  left_out: { scenario: string; why: LeftOut }[];
}

export interface Placed {
  cases: Case[];
  affected?: Affected;
  /** The scenarios that the change touches, by name. */
  focus?: [string, Focus][];
}

export interface Placing {
  affected: boolean;
  /** Whether the scenarios that the change touches get more reps, and more of the error. */
  focused: boolean;
  maxReps?: number;
  seed: number;
}

/** The screen of a scenario whose odds decide its reps, and of a task in the sample or among many. */
const SHORT_SCREEN = { touched: 3, other: 2 };
const MANY = 20;
const STRONGEST_FIRST = ['names', 'loaded', 'mentions', 'no_history', 'never_loaded', 'other_skill'] as const;

const isLeftOut = (why: string): why is LeftOut => isApart(why) || why === 'same_description';

/** Which of the cases to play, and where their reps are to go. */
export function place(all: Case[], [m, t]: [Arm, Arm], { pasts }: History, placing: Placing): Placed {
  const { skills, described, everywhere } = changeOf(m, t);
  const tested = new Set<string>();

  function whyOf(scenario: Scenario): Played | LeftOut {
    const bearingOf = bearingsOn(scenario, t.pack, pasts.get(scenario.name));
    // Whether a skill loads does not depend on what it then says.
    const onlyLoads = scenario.kind === 'trigger' && scenario.checks.length === 0;
    const bearings = (onlyLoads ? described : skills).map((skill) => ({ skill, why: bearingOf(skill) }));
    const direct = bearings.filter(({ why }) => why === 'names' || why === 'loaded');
    for (const { skill } of direct) tested.add(skill.name);
    const why = STRONGEST_FIRST.find((own) => bearings.some((bearing) => bearing.why === own)) ?? 'same_description';
    if (direct.length > 0) return why;
    if (everywhere || skills.length === 0) return 'in_context';
    if (scenario.kind === 'trigger' && described.length > 0) return 'description';
    const leads = isApart(why) && leadsFrom(scenario, t.pack, pasts.get(scenario.name));
    return leads && bearings.some(({ skill }) => leads.has(skill.name)) ? 'led' : why;
  }

  const reasons = new Map(all.map((planned) => [planned, whyOf(planned.scenario)]));
  const rest = placing.affected ? all.filter((planned) => isLeftOut(reasons.get(planned) as string)) : [];
  // Each change draws another sample, so that over many of them the whole suite is seen.
  for (const planned of sampleOf(rest, Math.ceil(Math.sqrt(rest.length) / 5), placing.seed, t.pack.hash)) {
    reasons.set(planned, 'sample');
  }
  const listed = [...reasons].map(([planned, why]) => ({ planned, scenario: planned.scenario.name, why }));
  const played = listed.filter(({ why }) => !placing.affected || !isLeftOut(why));
  const direct = played.filter(({ planned, why }) => !planned.fixed && (why === 'names' || why === 'loaded'));
  // A whole run in which no scenario stands out has no reps to move.
  const touched = placing.focused && (placing.affected || direct.length < all.length) ? direct : [];

  const cases = played.map((own): Case => {
    const { planned, why } = own;
    const isTouched = touched.includes(own);
    // A probe may trail by one rep, so it needs all of its screen.
    const mayBeCut = placing.affected && placing.focused && !planned.fixed && !isShort(planned.scenario);
    const isCut = mayBeCut && (isTouched || why === 'sample' || played.length > MANY);
    const first = isCut ? Math.min(planned.first, SHORT_SCREEN[isTouched ? 'touched' : 'other']) : planned.first;
    const last = isTouched ? (placing.maxReps ?? FOCUS_REPS) : planned.last;
    return { ...planned, first, last, ...(planned.counts && { counts: { N: first } }) };
  });
  const focus = touched.map(({ scenario }): [string, Focus] => [
    scenario,
    {
      drop: dropSought(touched.length),
      past: pasts.get(scenario)?.tally ?? { held: 0, n: 0 },
      usual: placing.maxReps ?? DEFAULT_MAX_REPS,
    },
  ]);
  const isUnqueried =
    described.length > 0 && played.length < all.length && !all.some(({ scenario }) => scenario.kind === 'trigger');
  const affected: Affected = {
    skills: skills.map(({ name }) => name),
    untested: skills.flatMap(({ name }) => (tested.has(name) ? [] : name)),
    ...(isUnqueried && { unqueried: described.map(({ name }) => name) }),
    played: played.map(({ scenario, why }) => ({ scenario, why: why as Played })),
    left_out: listed.flatMap(({ scenario, why }) => (isLeftOut(why) ? { scenario, why } : [])),
  };
  return { cases, ...(focus.length > 0 && { focus }), ...(placing.affected && { affected }) };
}
