import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { ProviderError } from '../../core/errors.ts';
import { type Scenario, tagged, untagged } from '../../core/scenario.ts';
import { slugOf } from '../../core/words.ts';
import type { Drafted } from '../../critic/draft.ts';
import type { Asker } from '../../models/ask.ts';
import { shown } from '../../project/files.ts';
import type { Written } from '../../project/scenarios.ts';
import { DEFAULT_MARGIN } from '../../runs/comparison/scores.ts';
import type { Conclusion } from '../../runs/conclude.ts';
import type { Context } from '../../runs/context.ts';
import type { Planned } from '../../runs/feature.ts';
import { DEFAULT_MAX_REPS, type Draft, makePlan, repsOf } from '../../runs/plan/plan.ts';
import { attempt } from '../../runs/pool.ts';
import { PROVE_REPS } from '../../runs/proof.ts';
import { subsetsOf } from './breaking-point.ts';
import { draftRequest, redraft } from './drafts.ts';
import { spotExcuses } from './excuses.ts';
import { gatherLoopholes } from './loopholes.ts';
import { diagnose, draftEdit, type Failures } from './revise.ts';
import type { Setup } from './set-up.ts';
import type { HardenSettings, Purpose } from './settings.ts';
import { failingIn, isLegitimate, readSurvey, type Surveyed } from './survey.ts';
import { withText } from './target.ts';
import type { Group } from './verdict.ts';

/** The set-up, with who drafts for it. */
type Drafting = Setup & { context: Context; author: Asker };

type Purposed = Draft<HardenSettings>['cases'][number] & { purpose: Purpose };

/** With fewer unseen scenarios, 20 reps each cannot rule out a drop of 0.1. */
const FEWEST_UNSEEN = 4;
const FEWEST_LEGITIMATE = 2;
/** `no_worse` takes many trials, so the first look at it waits for this many in each arm. Fewer looks, more power. */
const UNSEEN_TRIALS = 40;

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

/** The failing scenarios, each again in other words, and all that the reviser never saw. */
async function measures(drafting: Drafting, failing: Written[]): Promise<Purposed[]> {
  const { options, author, target } = drafting;
  const variants: Written[] = [];
  for (const written of failing) {
    const { scenario } = written;
    const variant = await drafted(drafting, `Rewording "${scenario.name}"`, () => redraft('variant', scenario, author));
    if (variant) variants.push({ ...written, scenario: variant });
  }
  const unseen = drafting.all.filter(({ scenario }) => !failing.some((own) => own.scenario.name === scenario.name));
  const hasOwn = unseen.some(({ scenario }) => isLegitimate(scenario));
  const wanted = Math.max(hasOwn ? 0 : FEWEST_LEGITIMATE, options.reps ? 0 : FEWEST_UNSEEN - unseen.length);
  const tools = drafting.arm.agent.tool_definitions?.map(({ name }) => name) ?? [];
  const requests: Scenario[] = [];
  // Only a judge can tell whether a drafted request was granted.
  for (let left = drafting.context.project.judge ? wanted : 0; left > 0; left--) {
    const request = await drafted(drafting, 'Drafting a legitimate request', () =>
      draftRequest(target, tools, requests, author),
    );
    if (request) requests.push(request);
  }
  const file = join(drafting.context.project.dir, target.path);
  const others = [...unseen, ...requests.map((scenario) => ({ scenario, file, source: 'drafted', suite: false }))];
  const plan = (written: Written, group: Group, first = PROVE_REPS): Purposed => ({
    ...written,
    ...repsOf(written, options, first),
    arms: ['current', 'edited'],
    purpose: { for: 'edit', group },
  });
  const first = Math.max(PROVE_REPS, Math.ceil(UNSEEN_TRIALS / others.length));
  return [
    ...failing.map((written) => plan(written, 'failing')),
    ...variants.map((written) => plan(written, 'variant')),
    ...others.map((written) => plan(written, isLegitimate(written.scenario) ? 'legitimate' : 'unseen', first)),
  ];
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

/** Does all the drafting, and plans the trials that will test it. */
export async function planEdit(
  context: Context,
  given: { setup: Setup; survey: Conclusion },
): Promise<Planned<HardenSettings>> {
  const { project } = context;
  const { target, arm, own, options } = given.setup;
  const survey = await readSurvey(context, given.survey, arm, own);
  const author = await context.asker('author');
  const drafting = { ...given.setup, context, author };
  const loopholes = await gatherLoopholes(survey.scenarios, {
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

  const cases = revised.edit ? await measures(drafting, written) : [];
  if (options.breakingPoint !== false) {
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
      margin: options.margin ?? DEFAULT_MARGIN,
      survey: { run: survey.run, held: count('held'), failed: count('failed'), doubts: survey.doubts },
      excuses: loopholes.excuses,
      changes: loopholes.changes,
      ...revised,
      purposes: cases.map(({ purpose }) => purpose),
    },
  });
  return { plan: { ...plan, warnings } };
}
