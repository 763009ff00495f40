import { z } from 'zod';
import { UsageError } from '../../core/errors.ts';
import { oncePer } from '../../core/once.ts';
import type { Skill } from '../../core/pack.ts';
import type { Arm } from '../../core/plan.ts';
import type { Scenario } from '../../core/scenario.ts';
import { choice, inMemory, parseWith, positive, share } from '../../core/schema.ts';
import { listOf } from '../../core/words.ts';
import { withoutAnswerKeys } from '../../project/answer-keys.ts';
import { workingPack } from '../../project/git/revision.ts';
import { type Part, sectionParts, skillParts } from '../../project/packs/ablation.ts';
import { hookParts } from '../../project/packs/hooks.ts';
import { agentSpecOf } from '../../runs/arms.ts';
import { withArrival } from '../../runs/comparison/arrival.ts';
import { type History, historyOf } from '../../runs/comparison/past.ts';
import { bearingsOn, isAlwaysInContext, isApart, sampleOf } from '../../runs/comparison/reach.ts';
import { type ReuseOptions, withReuse } from '../../runs/comparison/reuse.ts';
import { scoringOf } from '../../runs/comparison/scores.ts';
import { chosen, type SuiteOptions, screenReps, workingSuite } from '../../runs/comparison/suite.ts';
import type { Context, RunOptions } from '../../runs/context.ts';
import type { Planned } from '../../runs/feature.ts';
import { makePlan, repsOf } from '../../runs/plan/plan.ts';
import type { AblateSettings } from './ablate.ts';

export interface AblateOptions extends RunOptions, SuiteOptions, ReuseOptions {
  /** Default: skills and hooks, or `section` for a pack with neither. */
  by?: AblateSettings['by'];
  /** Only the parts whose names contain one of these. */
  parts?: string[];
  /** The largest effect on the hold rate that counts as none. Default 0.1. */
  margin?: number;
}

const optionsSchema = z.object({ by: choice(['skill', 'section', 'hook']), margin: share, maxAge: positive }).partial();

const FIXES = {
  skill: 'List them under agent.skills, or use --by section.',
  hook: 'List a plugin that has some under agent.plugins.',
  section: 'List its files under agent.instructions.',
};

function named(parts: Part[], wanted: string[]): Part[] {
  const has = ({ name }: Part, text: string): boolean => name.toLowerCase().includes(text.toLowerCase());
  const unknown = wanted.find((text) => !parts.some((part) => has(part, text)));
  if (unknown === undefined)
    return parts.filter((part) => wanted.length === 0 || wanted.some((text) => has(part, text)));
  throw new UsageError(
    `--part: no part's name contains "${unknown}". They are ${listOf(
      parts.map(({ name }) => name),
      20,
    )}.`,
  );
}

/** A skill that no scenario names, and that is always in context, is tried on so many of the others. */
const SAMPLE = 3;

/** The scenarios that can show what a skill, or a part of it, is worth. */
function showing(whole: Arm, scenarios: Scenario[], { pasts }: History, seed: number): (skill?: Skill) => Scenario[] {
  const bearings = scenarios.map((own) => bearingsOn(own, whole.pack, pasts.get(own.name)));
  const ofSkill = oncePer((skill: Skill): Scenario[] => {
    const whys = bearings.map((bearingOf) => bearingOf(skill));
    const rest = scenarios.filter((_, index) => isApart(whys[index] as string));
    const isOrphan = isAlwaysInContext(whole, skill) && !whys.includes('names');
    const sample = isOrphan ? sampleOf(rest, SAMPLE, seed, skill.name) : [];
    return [...scenarios.filter((_, index) => !isApart(whys[index] as string)), ...sample];
  });
  return (skill) => (skill ? ofSkill(skill) : scenarios);
}

export async function planAblation(context: Context, options: AblateOptions): Promise<Planned<AblateSettings>> {
  const given = parseWith(optionsSchema, inMemory(options, 'options'));
  const { project } = context;
  const working = {
    name: 'M',
    agent: await agentSpecOf(project),
    pack: (await workingPack(project, project.agent)).pack,
  };
  const suite = workingSuite(project, [working]);
  const [whole = working] = withoutAnswerKeys([working], suite.written, project.dir);
  const { pack } = whole;
  const cut = { skill: skillParts, hook: hookParts, section: sectionParts };
  const hooks = given.by ? [] : hookParts(pack);
  const by = given.by ?? (pack.skills.length > 0 ? 'skill' : hooks.length > 0 ? 'hook' : 'section');
  const all = [...cut[by](pack), ...(by === 'skill' ? hooks : [])];
  if (all.length === 0) throw new UsageError(`The pack has no ${by}s to remove. ${FIXES[by]}`);
  const parts = named(all, options.parts ?? []).map((part, index) => ({ ...part, arm: `A${index + 1}` }));
  const arms = [whole, ...parts.map(({ arm, without }) => ({ ...whole, name: arm, pack: without }))];
  const { written, warnings } = chosen(project, suite, arms, options);
  const scenarios = written.map(({ scenario }) => scenario);
  const history = await historyOf(context, whole, whole.agent.delivery === 'native' ? scenarios : []);
  const shownBy = showing(whole, scenarios, history, options.seed ?? 1);
  const skills = new Map(pack.skills.map((skill) => [skill.name, skill]));
  const players = new Map(scenarios.map((scenario) => [scenario, ['M']]));
  // Scenarios that were asked for by name are played for every part.
  const areNamed = scenarios.every(({ name }) => options.scenarios?.includes(name));
  for (const { arm, skill = '' } of parts) {
    for (const scenario of shownBy(areNamed ? undefined : skills.get(skill))) players.get(scenario)?.push(arm);
  }
  const cases = written.map((own) => ({
    ...own,
    ...repsOf(own, options, screenReps(own.scenario)),
    arms: players.get(own.scenario) ?? [],
  }));
  const settings: AblateSettings = {
    ...scoringOf(project, written, given.margin),
    by,
    parts: parts.map(({ without: _, skill: __, ...part }) => part),
  };
  const plan = makePlan(project, options, { kind: 'ablate', arms, cases, settings, warnings });
  const played = plan.cases.filter((planned) => planned.arms.length > 1);
  if (played.length > 0)
    return withReuse(context, await withArrival(context, { ...plan, cases: played }, options), options);
  throw new UsageError(
    `No scenario names or has loaded ${listOf(parts.map(({ name }) => name))}. Write one with skill_under_test, or name the scenarios to play.`,
  );
}
