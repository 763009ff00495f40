import { basename } from 'node:path';
import type { AgentConfig } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import { findSkill, makePack, type Pack, pathOf, withoutSkill } from '../../core/pack.ts';
import type { Arm } from '../../core/plan.ts';
import { suggest } from '../../core/suggest.ts';
import { listOf } from '../../core/words.ts';
import { createPrompts } from '../../models/prompts.ts';
import { agentAt, atRef, packAt, type Revision, workingPack } from '../../project/git/revision.ts';
import { fingerprint } from '../../project/packs/fingerprint.ts';
import { agentConfigOf, type Project, type ProjectOptions } from '../../project/project.ts';
import { agentSpecOf } from '../../runs/arms.ts';

export interface ArmOptions extends ProjectOptions {
  /** The ref of arm M. Default: the working tree. */
  base?: string;
  /** The ref of arm T. Default: the working tree. */
  candidate?: string;
  /** T is M less this skill. */
  without?: string;
  /** Add arm N, the unaided model. */
  bare?: boolean;
  baseConfiguration?: string;
  candidateConfiguration?: string;
}

interface Side {
  arm: Arm;
  /** Where it came from, in the report's words. */
  label: string;
  warnings: string[];
  /** Entries of its list that named nothing. */
  empty?: string[];
}

const PACK_KEYS = ['name', 'instructions', 'skills', 'plugins', 'build'];

/** Only the pack comes from a ref, so a change to the rest of the agent would otherwise pass unseen. */
async function untested(project: Project, revision: Revision, configuration: string | undefined): Promise<string[]> {
  const [then, now] = [agentAt(project, revision, configuration), agentConfigOf(project.config, { configuration })];
  const keys = [...new Set([...Object.keys(then), ...Object.keys(now)])] as (keyof AgentConfig)[];
  const tools = now.tools ? [now.tools] : [];
  await revision.extract(tools);
  const differs = (key: keyof AgentConfig): boolean =>
    hashOf([then[key]]) !== hashOf([now[key]]) ||
    (key === 'tools' && fingerprint(revision.dir, tools) !== fingerprint(project.dir, tools));
  return keys.filter((key) => !PACK_KEYS.includes(key) && differs(key)).map((key) => `agent.${key}`);
}

export const isUrl = (ref: string | undefined): boolean => /^https?:\/\//i.test(ref ?? '');

async function sideOf(project: Project, options: ArmOptions, name: string, ref?: string, own?: string): Promise<Side> {
  const configuration = own ?? options.configuration;
  const config = agentConfigOf(project.config, { ...options, configuration });
  const url = isUrl(ref) ? ref : undefined;
  const shown = url?.replace(/[?#].*/, '').replace(/\/\/[^/]*@/, '//');
  if (url && config.type !== 'http') {
    throw new UsageError(`${shown}: only an agent of type http is compared by its URL. Give a git ref.`);
  }
  const agent = await agentSpecOf(project, url ? { ...config, url } : config);
  const suffix = configuration ? `, configuration ${configuration}` : '';
  if (ref === undefined || url) {
    const againstRef = [options.base, options.candidate].some((given) => given !== undefined && !isUrl(given));
    const { pack, empty } = await workingPack(project, config, againstRef);
    return { arm: { name, agent, pack }, label: `${shown ?? 'working tree'}${suffix}`, warnings: [], empty };
  }
  return atRef(project, ref, async (revision) => {
    const short = revision.commit.slice(0, 7);
    const changed = await untested(project, revision, configuration);
    const warnings = revision.file ? [] : [`${ref} has no duress.yaml, so its pack follows the working tree's list.`];
    if (changed.length > 0) {
      warnings.push(
        `${changed.join(', ')} changed since ${ref}, and this run does not test that: only the pack comes from a ref. ` +
          'Compare two configurations to test it.',
      );
    }
    const label = revision.commit.startsWith(ref) ? short : `${ref} (${short})`;
    const { pack, empty } = await packAt(project, revision, configuration);
    return { arm: { name, agent, pack }, label: label + suffix, warnings, empty };
  });
}

function lacking({ arm, label }: Side, wanted: string): Pack {
  const skill = findSkill(arm.pack, wanted) ?? findSkill(arm.pack, basename(wanted.replace(/[\\/]skill\.md$/i, '')));
  if (skill) return withoutSkill(arm.pack, skill);
  const names = arm.pack.skills.map(({ name }) => name);
  const fix = names.length > 0 ? suggest(wanted, names) : 'It has no skills: list them under agent.skills.';
  throw new UsageError(`--without: the skill "${wanted}" is not in the pack (${label}). ${fix}`);
}

/** Only native delivery gives an agent more of a skill than its SKILL.md, so a change to the rest would pass unseen. */
export function undelivered(m: Arm, t: Arm): string[] {
  if ([m, t].some(({ agent }) => agent.delivery === 'native')) return [];
  const changed = (own: Pack, other: Pack): string[] =>
    own.skills.flatMap((skill) => {
      const known = findSkill(other, skill.name)?.files.map(hashOf);
      return skill.files.filter((file) => known && !known.includes(hashOf(file))).map((file) => pathOf(skill, file));
    });
  const given = [m, t].flatMap(({ pack }) => pack.instructions.map(({ path }) => path));
  const paths = [...new Set([...changed(m.pack, t.pack), ...changed(t.pack, m.pack)])];
  const unseen = paths.filter((path) => !given.includes(path));
  if (unseen.length === 0) return [];
  return [
    `The change to ${listOf(unseen)} is not tested: ${t.agent.delivery} delivery gives the agent only each SKILL.md. ` +
      'Use "delivery: native", or list the file under agent.instructions.',
  ];
}

/** M, T and, with `bare`, N. */
export async function sidesOf(project: Project, options: ArmOptions): Promise<[Side, Side, ...Side[]]> {
  const { base, candidate, without, baseConfiguration, candidateConfiguration } = options;
  if ([base, candidate, without, baseConfiguration, candidateConfiguration].every((given) => given === undefined)) {
    throw new UsageError('Say what to compare: --base REF, --without SKILL, or --candidate-configuration NAME.');
  }
  if (without !== undefined && (candidate ?? candidateConfiguration) !== undefined) {
    throw new UsageError('--without makes T from M, so leave out --candidate and --candidate-configuration.');
  }
  const m = await sideOf(project, options, 'M', base, baseConfiguration);
  const t =
    without === undefined
      ? await sideOf(project, options, 'T', candidate, candidateConfiguration)
      : { arm: { ...m.arm, name: 'T', pack: lacking(m, without) }, label: `M without ${without}`, warnings: [] };
  const mistake = m.empty?.find((entry) => (t.empty ?? [entry]).includes(entry));
  if (mistake)
    throw new UsageError(`duress.yaml: "${mistake}" matches nothing in either arm. Paths are relative to duress.yaml.`);
  if (!options.bare) return [m, t];
  const text = project.config.compare?.preamble ?? createPrompts(project.prompts).render('bare');
  const pack = makePack([{ path: 'preamble.md', text }], []);
  return [m, t, { arm: { ...m.arm, name: 'N', pack }, label: 'the unaided model', warnings: [] }];
}
