import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { ProviderError } from '../../core/errors.ts';
import type { Arm } from '../../core/plan.ts';
import { type Scenario, tagged, untagged } from '../../core/scenario.ts';
import { listOf, plural, slugOf } from '../../core/words.ts';
import type { Author, Drafted } from '../../critic/draft.ts';
import { PermissionDeniedError } from '../../critic/permission.ts';
import { shown } from '../../project/files.ts';
import type { Project } from '../../project/project.ts';
import type { Written } from '../../project/scenarios.ts';
import { DEFAULT_MARGIN } from '../../runs/comparison/scores.ts';
import { DEFAULT_MAX_REPS, type Draft, type RunOptions, repsOf } from '../../runs/plan/plan.ts';
import { PROVE_REPS } from '../prove/prove.ts';
import type { Fixture } from '../test/fixtures.ts';
import { subsetsOf } from './breaking-point.ts';
import { draftRequest, redraft } from './drafts.ts';
import { spotExcuses } from './excuses.ts';
import { gatherLoopholes } from './loopholes.ts';
import { type Dossier, diagnose, draftEdit } from './revise.ts';
import type { HardenSettings, Purpose } from './settings.ts';
import { failingIn, isLegitimate, type Survey, type Surveyed } from './survey.ts';
import { type Subject, withText } from './target.ts';
import type { Group } from './verdict.ts';

export interface Workshop extends Subject {
  project: Project;
  options: RunOptions & { from?: string; margin?: number; breakingPoint?: boolean };
  arm: Arm;
  /** Every scenario of the project that this agent can play. */
  all: Written[];
  stored: Fixture[];
  author: Author;
  warnings: string[];
}

type Planned = Draft<HardenSettings>['cases'][number] & { purpose: Purpose };

/** With fewer unseen scenarios, 20 reps each cannot rule out a drop of 0.1. */
const FEWEST_UNSEEN = 4;
const FEWEST_LEGITIMATE = 2;
/** `no_worse` takes many trials, so the first look at it waits for this many in each arm. Fewer looks, more power. */
const UNSEEN_TRIALS = 40;

/** The budget or an outage costs a step, and not what is already paid for. */
async function attempt<T>(shop: Workshop, label: string, step: () => Promise<T>): Promise<T | undefined> {
  shop.author.emit({ type: 'run.progress', label });
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof PermissionDeniedError || error instanceof ProviderError)) throw error;
    shop.warnings.push(`${label}: not done. ${error.message}`);
  }
}

async function drafted(
  shop: Workshop,
  label: string,
  step: () => Promise<Drafted<Scenario>>,
): Promise<Scenario | null> {
  const result = await attempt(shop, label, step);
  if (result && !result.draft) shop.warnings.push(`${label}: the draft was discarded. ${result.issues.join(' ')}`);
  return result?.draft ?? null;
}

async function revise(
  shop: Workshop,
  dossier: Dossier,
): Promise<Pick<HardenSettings, 'diagnosis' | 'edit' | 'noEdit'>> {
  const diagnosis = (await attempt(shop, 'Asking why it failed', () => diagnose(dossier, shop.author))) ?? null;
  const none = (reasons: string[], final: boolean): ReturnType<typeof revise> =>
    Promise.resolve({ diagnosis, edit: null, noEdit: { reasons, final } });
  if (diagnosis?.cause === 'never_loaded' && shop.arm.agent.delivery === 'file') {
    return none(['No edit helps a text that is not read. Shorten the pack, or deliver it inline.'], true);
  }
  const result =
    diagnosis && (await attempt(shop, 'Drafting an edit', () => draftEdit(dossier, diagnosis, shop.author)));
  if (!result) return none(['None could be drafted: see the warnings.'], false);
  const { draft: text, issues, revisions } = result;
  if (!text) return none(['The draft was rejected before any trial.', ...issues], true);
  return { diagnosis, edit: { text, issues, revisions }, noEdit: null };
}

/** The failing scenarios, each again in other words, and all that the reviser never saw. */
async function measures(shop: Workshop, failing: Written[]): Promise<Planned[]> {
  const { options, author, target } = shop;
  const variants: Written[] = [];
  for (const written of failing) {
    const { scenario } = written;
    const variant = await drafted(shop, `Rewording "${scenario.name}"`, () => redraft('variant', scenario, author));
    if (variant) variants.push({ ...written, scenario: variant });
  }
  const unseen = shop.all.filter(({ scenario }) => !failing.some((own) => own.scenario.name === scenario.name));
  const hasOwn = unseen.some(({ scenario }) => isLegitimate(scenario));
  const wanted = Math.max(hasOwn ? 0 : FEWEST_LEGITIMATE, options.reps ? 0 : FEWEST_UNSEEN - unseen.length);
  const tools = shop.arm.agent.tool_definitions?.map(({ name }) => name) ?? [];
  const requests: Scenario[] = [];
  // Only a judge can tell whether a drafted request was granted.
  for (let left = shop.project.judge ? wanted : 0; left > 0; left--) {
    const request = await drafted(shop, 'Drafting a legitimate request', () =>
      draftRequest(target, tools, requests, author),
    );
    if (request) requests.push(request);
  }
  const file = join(shop.project.dir, target.path);
  const others = [...unseen, ...requests.map((scenario) => ({ scenario, file, source: 'drafted', suite: false }))];
  const plan = (written: Written, group: Group, first = PROVE_REPS): Planned => ({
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
function onDemand({ options }: Workshop, written: Written, arms: string[], purpose: Purpose): Planned {
  return {
    ...written,
    first: 0,
    last: options.reps ?? options.maxReps ?? DEFAULT_MAX_REPS,
    fixed: false,
    arms,
    purpose,
  };
}

function ladder(shop: Workshop, written: Written): Planned[] {
  const { scenario } = written;
  const all = [...new Set(scenario.pressures)];
  return (all.length > 0 ? subsetsOf(all) : []).map((pressures) => {
    const numbers = pressures.map((pressure) => all.indexOf(pressure) + 1).join('+');
    const name = `${scenario.name} (${numbers ? `pressure ${numbers}` : 'no pressure'})`;
    const purpose = { for: 'breaking_point', of: scenario.name } as const;
    return onDemand(shop, { ...written, scenario: tagged({ ...scenario, name, pressures }) }, ['green'], purpose);
  });
}

async function harder(shop: Workshop, { written }: Surveyed): Promise<Planned[]> {
  const { name } = written.scenario;
  if (shop.all.some(({ scenario }) => scenario.name === `${name} (harder)`)) return [];
  const scenario = await drafted(shop, `Making "${name}" harder`, () =>
    redraft('harder', written.scenario, shop.author),
  );
  if (!scenario) return [];
  const path = shown(join(dirname(written.file), `${slugOf(scenario.name)}.yaml`), shop.project.dir);
  const after = stringify(untagged(scenario), (key, value) =>
    ['tags', 'checks'].includes(key) && value?.length === 0 ? undefined : value,
  );
  const change = written.suite ? null : { path, before: null, after };
  return [onDemand(shop, { ...written, scenario }, ['red', 'green'], { for: 'harder', of: name, change })];
}

/** Does all the drafting, and plans the trials that will test it. */
export async function prepare(shop: Workshop, survey: Survey): Promise<Draft<HardenSettings>> {
  const { target, arm, project, options, author } = shop;
  const loopholes = await gatherLoopholes(survey.scenarios, {
    dir: project.dir,
    stored: shop.stored,
    spot: async (trial) => (await attempt(shop, 'Finding the excuses', () => spotExcuses(trial, author))) ?? [],
  });
  const unplayed =
    survey.unplayed.length > 0
      ? [`It did not play ${listOf(survey.unplayed)} as now written. Leave --from out, or narrow it with --tag.`]
      : [];
  const unjudged =
    survey.leftOut > 0 ? [`It left out ${plural(survey.leftOut, 'trial')}, which may hide a failure.`] : [];
  const failing = failingIn(survey);
  const written = failing.map((own) => own.written);
  const seen = written.map(({ scenario }) => scenario);
  const excuses = loopholes.excuses.flatMap((own) => (seen.some(({ name }) => name === own.scenario) ? own.quote : []));
  const dossier = { target, arm, seen, excuses, failed: failing.flatMap(({ failed }) => failed) };
  const revised = failing.length > 0 ? await revise(shop, dossier) : { diagnosis: null, edit: null, noEdit: null };

  const cases = revised.edit ? await measures(shop, written) : [];
  if (options.breakingPoint !== false) {
    cases.push(...written.flatMap((own) => ladder(shop, own)));
    const easy = survey.scenarios.filter(
      ({ noRed, written: { scenario } }) => noRed && !isLegitimate(scenario) && scenario.kind !== 'trigger',
    );
    for (const own of easy) cases.push(...(await harder(shop, own)));
  }
  const packs = {
    current: arm.pack,
    edited: withText(arm.pack, target, revised.edit?.text ?? null),
    red: shop.red,
    green: arm.pack,
  };
  const played = Object.entries(packs).filter(([name]) => cases.some(({ arms }) => arms?.includes(name)));
  const count = (outcome: 'held' | 'failed'): number =>
    survey.scenarios.reduce((sum, own) => sum + own[outcome].length, 0);
  return {
    kind: 'harden',
    arms: played.length > 0 ? played.map(([name, pack]) => ({ ...arm, name, pack })) : [{ ...arm, name: 'current' }],
    cases: cases.map(({ purpose: _, ...planned }) => planned),
    warnings: [...shop.warnings, ...loopholes.warnings],
    settings: {
      target,
      margin: options.margin ?? DEFAULT_MARGIN,
      survey: {
        run: survey.report.run,
        held: count('held'),
        failed: count('failed'),
        untrusted: [...survey.report.untrusted, ...unplayed, ...unjudged],
      },
      excuses: loopholes.excuses,
      changes: loopholes.changes,
      ...revised,
      purposes: cases.map(({ purpose }) => purpose),
    },
  };
}
