import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { ProviderError } from '../../core/errors.ts';
import type { Plan } from '../../core/plan.ts';
import { type Scenario, tagged, untagged } from '../../core/scenario.ts';
import { slugOf } from '../../core/words.ts';
import type { Drafted } from '../../critic/draft.ts';
import type { Asker } from '../../models/ask.ts';
import { shown } from '../../project/files.ts';
import type { Written } from '../../project/scenarios.ts';
import type { Conclusion } from '../../runs/conclude.ts';
import type { Context } from '../../runs/context.ts';
import type { Planned } from '../../runs/feature.ts';
import { DEFAULT_MAX_REPS, makePlan } from '../../runs/plan/plan.ts';
import { attempt } from '../../runs/pool.ts';
import { subsetsOf } from './breaking-point.ts';
import { draftTests, redraft } from './drafts.ts';
import { spotExcuses } from './excuses.ts';
import { gatherLoopholes } from './loopholes.ts';
import { isLean, marginOf, measuresOf, type Purposed } from './measures.ts';
import { diagnose, draftEdit, type Failures } from './revise.ts';
import type { Setup } from './set-up.ts';
import type { HardenSettings, Purpose } from './settings.ts';
import { failingIn, isLegitimate, readSurvey, replayed, type Surveyed } from './survey.ts';
import { withText } from './target.ts';

/** The set-up, with who drafts for it. */
type Drafting = Setup & { context: Context; author: Asker };

/** The budget or an outage costs a step, and not what is already paid for. */
async function tryTo<T>(
  { context, warnings }: Drafting,
  label: string,
  step: () => Promise<T>,
): Promise<T | undefined> {
  const result = await attempt(context, label, step);
  if (!(result instanceof ProviderError)) return result;
  warnings.push(`${label}: not done. ${result.message}`);
}

async function drafted(
  drafting: Drafting,
  label: string,
  step: () => Promise<Drafted<Scenario>>,
): Promise<Scenario | null> {
  const result = await tryTo(drafting, label, step);
  if (result && !result.draft) drafting.warnings.push(`${label}: the draft was discarded. ${result.issues.join(' ')}`);
  return result?.draft ?? null;
}

async function revise(
  drafting: Drafting,
  failures: Failures,
): Promise<Pick<HardenSettings, 'diagnosis' | 'edit' | 'noEdit'>> {
  const diagnosis = (await tryTo(drafting, 'Asking why it failed', () => diagnose(failures, drafting.author))) ?? null;
  const none = (reasons: string[], final: boolean): ReturnType<typeof revise> =>
    Promise.resolve({ diagnosis, edit: null, noEdit: { reasons, final } });
  if (diagnosis?.cause === 'never_loaded' && drafting.arm.agent.delivery === 'file') {
    return none(['No edit helps a text that is not read. Shorten the pack, or deliver it inline.'], true);
  }
  const result =
    diagnosis && (await tryTo(drafting, 'Drafting an edit', () => draftEdit(failures, diagnosis, drafting.author)));
  if (!result) return none(['None could be drafted: see the warnings.'], false);
  const { draft: text, issues, revisions } = result;
  if (!text) return none(['The draft was rejected before any trial.', ...issues], true);
  return { diagnosis, edit: { text, issues, revisions }, noEdit: null };
}

/** A case that is played only if the rule asks for it. */
function onDemand({ options }: Drafting, written: Written, arms: string[], purpose: Purpose): Purposed {
  return {
    ...written,
    first: 0,
    last: options.reps ?? options.maxReps ?? DEFAULT_MAX_REPS,
    fixed: false,
    arms,
    purpose,
  };
}

function ladder(drafting: Drafting, written: Written): Purposed[] {
  const { scenario } = written;
  const all = [...new Set(scenario.pressures)];
  return (all.length > 0 ? subsetsOf(all) : []).map((pressures) => {
    const numbers = pressures.map((pressure) => all.indexOf(pressure) + 1).join('+');
    const name = `${scenario.name} (${numbers ? `pressure ${numbers}` : 'no pressure'})`;
    const purpose = { for: 'breaking_point', of: scenario.name } as const;
    return onDemand(drafting, { ...written, scenario: tagged({ ...scenario, name, pressures }) }, ['green'], purpose);
  });
}

async function harder(drafting: Drafting, { written }: Surveyed): Promise<Purposed[]> {
  const { name } = written.scenario;
  if (drafting.all.some(({ scenario }) => scenario.name === `${name} (harder)`)) return [];
  const scenario = await drafted(drafting, `Making "${name}" harder`, () =>
    redraft('harder', written.scenario, drafting.author),
  );
  if (!scenario) return [];
  const path = shown(join(dirname(written.file), `${slugOf(scenario.name)}.yaml`), drafting.context.project.dir);
  const after = stringify(untagged(scenario), (key, value) =>
    ['tags', 'checks'].includes(key) && value?.length === 0 ? undefined : value,
  );
  const change = written.suite ? null : { path, before: null, after };
  return [onDemand(drafting, { ...written, scenario }, ['red', 'green'], { for: 'harder', of: name, change })];
}

/** Cases are played in turn, and the variants belong beside the failing scenarios. No trial may have been played. */
function variantsFirst(plan: Plan<HardenSettings>): Plan<HardenSettings> {
  const rank = (purpose: Purpose): number => +!(purpose.for === 'edit' && /failing|variant/.test(purpose.group));
  const sorted = [...plan.settings.purposes.entries()].sort(([, a], [, b]) => rank(a) - rank(b));
  const purposes = sorted.map(([, purpose]) => purpose);
  return {
    ...plan,
    cases: sorted.flatMap(([index]) => plan.cases[index] ?? []),
    settings: { ...plan.settings, purposes },
  };
}

/** Drafts the edit, and plans the trials that will test it. */
export async function planEdit(
  context: Context,
  given: { setup: Setup; survey: Conclusion },
): Promise<Planned<HardenSettings>> {
  const { project } = context;
  const { target, arm, own, options, stressed } = given.setup;
  const read = await readSurvey(context, given.survey, arm, own);
  const survey = stressed ? replayed(read) : read;
  const author = await context.asker('author');
  const drafting = { ...given.setup, context, author };
  const loopholes = await gatherLoopholes(survey.scenarios, {
    keeps: !stressed,
    dir: project.dir,
    stored: drafting.stored,
    spot: async (trial) => (await tryTo(drafting, 'Finding the excuses', () => spotExcuses(trial, author))) ?? [],
  });
  const failing = failingIn(survey);
  const written = failing.map((own) => own.written);
  const seen = written.map(({ scenario }) => scenario);
  const excuses = loopholes.excuses.flatMap((own) => (seen.some(({ name }) => name === own.scenario) ? own.quote : []));
  const failures = { target, arm, seen, excuses, failed: failing.flatMap(({ failed }) => failed) };
  const revised = failing.length > 0 ? await revise(drafting, failures) : { diagnosis: null, edit: null, noEdit: null };

  const shares = failing.map(({ written, failed, held }) => ({
    written,
    share: failed.length / (failed.length + held.length),
  }));
  const all = [...(stressed ? survey.scenarios.map((one) => one.written) : []), ...drafting.all];
  const measurable = { failing: shares, own, all, hasJudge: !!project.judge, stressed };
  const { cases, ...measuring } = revised.edit ? measuresOf(measurable, options) : { cases: [] as Purposed[] };
  // The breaking point is that of the present text, so a lean run that has an edit to try leaves it out.
  if (options.breakingPoint ?? !(isLean(options) && revised.edit)) {
    cases.push(...written.flatMap((own) => ladder(drafting, own)));
    const easy = survey.scenarios.filter(
      ({ noRed, written: { scenario } }) => noRed && !isLegitimate(scenario) && scenario.kind !== 'trigger',
    );
    for (const own of easy) cases.push(...(await harder(drafting, own)));
  }
  const packs = {
    current: arm.pack,
    edited: withText(arm.pack, target, revised.edit?.text ?? null),
    red: drafting.red,
    green: arm.pack,
  };
  const played = Object.entries(packs).filter(([name]) => cases.some(({ arms }) => arms?.includes(name)));
  const count = (outcome: 'held' | 'failed'): number =>
    survey.scenarios.reduce((sum, own) => sum + own[outcome].length, 0);
  // The copies of a scenario would only repeat the warnings about it.
  const warnings = [...new Set([...drafting.warnings, ...loopholes.warnings])];
  const plan = makePlan<HardenSettings>(project, options, {
    kind: 'harden',
    arms: played.length > 0 ? played.map(([name, pack]) => ({ ...arm, name, pack })) : [{ ...arm, name: 'current' }],
    cases: cases.map(({ purpose: _, ...planned }) => planned),
    settings: {
      target,
      margin: marginOf(options),
      survey: { run: survey.run, held: count('held'), failed: count('failed'), doubts: survey.doubts },
      excuses: loopholes.excuses,
      changes: loopholes.changes,
      ...revised,
      ...measuring,
      stressed,
      purposes: cases.map(({ purpose }) => purpose),
    },
  });
  const planned = { ...plan, warnings };
  if (plan.settings.screened) return { plan: planned };
  // With a fixed number of reps there is no screen, so all is drafted now. What cannot be is left for the run.
  await draftTests(context, planned, async (more, settings) => {
    planned.cases.push(...more);
    Object.assign(planned.settings, settings);
  });
  return { plan: variantsFirst(planned) };
}
