import { stringsIn } from '../../core/fields.ts';
import { hashOf } from '../../core/hash.ts';
import { oncePer } from '../../core/once.ts';
import {
  findSkill,
  hasSkill,
  type Instruction,
  namesOf,
  type Pack,
  type Plugin,
  pluginOf,
  type Skill,
  splitFrontMatter,
} from '../../core/pack.ts';
import type { Arm } from '../../core/plan.ts';
import { seeded } from '../../core/random.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { Past } from './past.ts';

/** Why a skill can bear on a scenario. `mentions` and `no_history` are reasons not to rule it out. */
export type Bearing = 'names' | 'loaded' | 'mentions' | 'no_history';
/** Why it cannot. */
export type Apart = 'never_loaded' | 'other_skill';

export const isApart = (why: string): why is Apart => why === 'never_loaded' || why === 'other_skill';

const wordsIn = oncePer(
  (value: object) => new Set(stringsIn(value).flatMap((text) => text.toLowerCase().split(/[^\p{L}\p{N}_-]+/u))),
);
export const proseOf = oncePer(({ text }: Instruction) => wordsIn([text]));

/** The folders of other skills whose files it uses. No transcript shows what a script reads. */
const borrowedBy = oncePer(({ text, files }: Skill): string[] => {
  const all = [text, ...files.flatMap((file) => ('base64' in file ? atob(file.base64) : []))].join('\n');
  return Array.from(all.matchAll(/(?:\.\.|skills)\/(?=([\w-]+)\b(?!\/SKILL\.md))/g), ([, name = '']) =>
    name.toLowerCase(),
  );
});

/** The skill that a scenario tests, and those that it has loaded. */
export function skillsReadBy({ skill_under_test }: Scenario, pack: Pack, past: Past | undefined): Skill[] {
  return [skill_under_test, ...(past?.loaded ?? [])].flatMap((name) => findSkill(pack, name) ?? []);
}

/** How a skill bears on a scenario, where the agent loads skills as it needs them. */
export function bearingsOn(scenario: Scenario, pack: Pack, past: Past | undefined): (skill: Skill) => Bearing | Apart {
  const { skill_under_test: tested, tags } = scenario;
  const own = findSkill(pack, tested);
  const named = new Set([tested?.replace(/^.*:/, '') ?? [], tags].flat().map((name) => name.toLowerCase()));
  const [words, prose] = [wordsIn(scenario), own && proseOf(own)];
  const borrowed = new Set(skillsReadBy(scenario, pack, past).flatMap(borrowedBy));
  return (skill) => {
    const [name = '', folder = ''] = namesOf(skill);
    const isIn = (names: Set<string> | undefined): boolean => !!names && (names.has(name) || names.has(folder));
    if (isIn(named)) return 'names';
    if (isIn(past?.loaded)) return 'loaded';
    if (isIn(words) || isIn(borrowed)) return 'mentions';
    for (const offered of past?.offered ?? []) if (hasSkill(offered, skill)) return 'never_loaded';
    return own && !isIn(prose) ? 'other_skill' : 'no_history';
  };
}

/** A hook or a subagent may put any of the plugin's skills into context. */
const injects = oncePer(({ files }: Plugin): boolean =>
  files.some(
    (file) =>
      /^(hooks|agents)\//.test(file.path) ||
      (file.path.endsWith('.json') && 'base64' in file && /"(hooks|agents)"/.test(atob(file.base64))),
  ),
);

export function isAlwaysInContext({ agent, pack }: Pick<Arm, 'agent' | 'pack'>, skill: Skill): boolean {
  const plugin = pluginOf(pack, skill);
  return agent.delivery !== 'native' || (!!plugin && injects(plugin));
}

/** How two arms differ. */
export interface Change {
  /** Those that changed, came or went. */
  skills: Skill[];
  /** Those of them whose front matter did, which is all that an agent knows of a skill before it loads it. */
  described: Skill[];
  /** The agent differs, or something that is always in its context. */
  everywhere: boolean;
}

const contentOf = oncePer(({ text, files }: Skill) => hashOf([text, files]));
const listingOf = ({ text, description }: Skill): string => `${splitFrontMatter(text).frontMatter}\n${description}`;

export function changeOf(before: Arm, after: Arm): Change {
  const [was, now] = [before, after].map(({ pack }) => new Map(pack.skills.map((skill) => [skill.name, skill])));
  const all = [...new Map([...(was ?? []), ...(now ?? [])]).values()];
  const differsIn = (part: (skill: Skill) => string) => (skill: Skill) => {
    const [old, fresh] = [was?.get(skill.name), now?.get(skill.name)];
    return !old || !fresh || part(old) !== part(fresh);
  };
  const skills = all.filter(differsIn(contentOf));
  // Skills that are all given at once are read in their order.
  const rest = ({ agent, pack }: Arm): string =>
    hashOf([
      agent,
      pack.instructions.map(({ text }) => text),
      pack.plugins?.map(({ name, files }) => [name, files]),
      (agent.delivery !== 'native' || skills.length === 0) && pack.skills.map(({ name }) => name),
    ]);
  return {
    skills,
    described: skills.filter(differsIn(listingOf)),
    everywhere:
      rest(before) !== rest(after) ||
      skills.some((skill) => [before, after].some((arm) => isAlwaysInContext(arm, skill))),
  };
}

const changeFrom = oncePer((arm: Arm) => oncePer((pack: Pack) => changeOf({ ...arm, pack }, arm)));

/** Whether trials on this pack are trials of `arm`: the two differ only within skills that the scenario never loads. */
export function standsIn(pack: Pack, arm: Arm, scenario: Scenario, past: Past | undefined): boolean {
  const { everywhere, described, skills } = changeFrom(arm)(pack);
  const bearingOf = bearingsOn(scenario, arm.pack, past);
  return !everywhere && described.length === 0 && skills.every((skill) => bearingOf(skill) === 'never_loaded');
}

/** The same seed always picks the same ones, which stay in their order. */
export function sampleOf<T>(items: T[], size: number, ...seed: (string | number)[]): T[] {
  const random = seeded('sample', ...seed);
  const order = items.map((_, index) => ({ index, key: random() })).sort((a, b) => a.key - b.key);
  const picked = new Set(order.slice(0, size).map(({ index }) => index));
  return items.filter((_, index) => picked.has(index));
}
