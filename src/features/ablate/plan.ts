import { z } from 'zod';
import { UsageError } from '../../core/errors.ts';
import { choice, inMemory, parseWith, positive, share } from '../../core/schema.ts';
import { listOf } from '../../core/words.ts';
import { workingPack } from '../../project/git/revision.ts';
import { type Part, sectionParts, skillParts } from '../../project/packs/ablation.ts';
import { agentSpecOf } from '../../runs/arms.ts';
import { type ReuseOptions, withReuse } from '../../runs/comparison/reuse.ts';
import { scoringOf } from '../../runs/comparison/scores.ts';
import { chosen, type SuiteOptions, screenReps, workingSuite } from '../../runs/comparison/suite.ts';
import type { Context, RunOptions } from '../../runs/context.ts';
import type { Planned } from '../../runs/feature.ts';
import { makePlan, repsOf } from '../../runs/plan/plan.ts';
import type { AblateSettings } from './ablate.ts';

export interface AblateOptions extends RunOptions, SuiteOptions, ReuseOptions {
  /** Default: `skill`, or `section` for a pack with no skills. */
  by?: 'skill' | 'section';
  /** Only the parts whose names contain one of these. */
  parts?: string[];
  /** The largest effect on the hold rate that counts as none. Default 0.1. */
  margin?: number;
}

const optionsSchema = z.object({ by: choice(['skill', 'section']), margin: share, maxAge: positive }).partial();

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

export async function planAblation(context: Context, options: AblateOptions): Promise<Planned<AblateSettings>> {
  const given = parseWith(optionsSchema, inMemory(options, 'options'));
  const { project } = context;
  const { pack } = await workingPack(project, project.agent);
  const by = given.by ?? (pack.skills.length > 0 ? 'skill' : 'section');
  const all = by === 'skill' ? skillParts(pack) : sectionParts(pack);
  if (all.length === 0) {
    const fix =
      by === 'skill'
        ? 'List them under agent.skills, or use --by section.'
        : 'List its files under agent.instructions.';
    throw new UsageError(`The pack has no ${by}s to remove. ${fix}`);
  }
  const parts = named(all, options.parts ?? []).map((part, index) => ({ ...part, arm: `A${index + 1}` }));
  const agent = await agentSpecOf(project);
  const arms = [{ name: 'M', agent, pack }, ...parts.map(({ arm, without }) => ({ name: arm, agent, pack: without }))];
  const { written, warnings } = chosen(project, workingSuite(project, arms), arms, options);
  const cases = written.map((own) => ({ ...own, ...repsOf(own, options, screenReps(own.scenario)) }));
  const settings: AblateSettings = {
    ...scoringOf(project, written, given.margin),
    by,
    parts: parts.map(({ without: _, ...part }) => part),
  };
  return withReuse(context, makePlan(project, options, { kind: 'ablate', arms, cases, settings, warnings }), options);
}
