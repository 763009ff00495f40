import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { moduleOf } from '../../agents/tools/tool.ts';
import type { Conversation } from '../../core/conversation.ts';
import { UsageError } from '../../core/errors.ts';
import type { Plan } from '../../core/plan.ts';
import { redact } from '../../core/redact.ts';
import { tokensOf } from '../../core/usage.ts';
import { listOf } from '../../core/words.ts';
import { expandFiles, shown } from '../../project/files.ts';
import { loadPack } from '../../project/packs/load-pack.ts';
import { type Project, withDefaults } from '../../project/project.ts';
import { selectScenarios, type Written } from '../../project/scenarios.ts';
import { agentSpecOf } from '../../runs/arms.ts';
import type { Context, RunOptions } from '../../runs/context.ts';
import type { Planned } from '../../runs/feature.ts';
import { makePlan } from '../../runs/plan/plan.ts';
import type { Played } from '../../runs/trial/trial.ts';
import { readConversations } from '../../transcripts/read.ts';

export interface ScoreOptions extends Omit<RunOptions, 'reps' | 'maxReps'> {
  /** Files, folders or globs. `-` is `stdin`. */
  transcripts?: string[];
  /** Transcripts from without and with the skill, to conclude on as `prove` does. */
  red?: string[];
  green?: string[];
  stdin?: Readable;
  /** A file of labels, or `recorded` for the transcripts' own rewards, to measure the outcomes against. */
  labels?: string;
  /** Also hide personal details, before the checks and the judge see the transcripts. */
  redactPersonal?: boolean;
}

export type Supplied = Played & Pick<Conversation, 'id' | 'task' | 'reward'>;

export function playedOf({ transcript, usage, model, id, task, reward }: Conversation, source?: string): Supplied {
  return { transcript, model, source, tokens: tokensOf(usage), cost: usage?.cost, id, task, reward };
}

/** A transcript that cannot be read is an error here: leaving it out would change the verdict. */
export async function readPlayed(
  patterns: string[],
  { cwd }: Project,
  { stdin, redactPersonal: personal }: ScoreOptions,
): Promise<Supplied[]> {
  const played: Supplied[] = [];
  for (const pattern of patterns) {
    const sources = pattern === '-' ? [stdin ?? process.stdin] : expandFiles(pattern, cwd, '**/*');
    if (sources.length === 0) {
      throw new UsageError(
        `${pattern}: ${existsSync(resolve(cwd, pattern)) ? 'an empty folder' : 'no such file'}. Check the path.`,
      );
    }
    for (const source of sources) {
      const name = typeof source === 'string' ? shown(source, cwd) : 'stdin';
      const before = played.length;
      for await (const result of readConversations(source, { name, plainText: true })) {
        if ('skipped' in result) throw new UsageError(`${result.place}: ${result.skipped}. Fix it, or leave it out.`);
        const own = playedOf(result.conversation, result.place);
        played.push(personal ? { ...own, transcript: redact(own.transcript, { personal }) } : own);
      }
      if (played.length === before) throw new UsageError(`${name}: there is no transcript in it. Leave it out.`);
    }
  }
  return played;
}

/** A plan that judges these transcripts, by arm, and starts no agent. */
export async function suppliedPlan<Settings extends object>(
  project: Project,
  options: RunOptions,
  written: Written,
  played: Record<string, Played[]>,
  rule: Pick<Plan<Settings>, 'kind' | 'settings'>,
): Promise<Plan<Settings>> {
  // A mistyped tool would pass `never`, so the tools are read, unless that would start the agent's programs.
  const plain = withDefaults(project);
  const agent = plain.mcp?.length || moduleOf(plain) ? plain : await agentSpecOf(project);
  const pack = loadPack(project.dir, project.agent);
  const counts = Object.fromEntries(Object.entries(played).map(([arm, own]) => [arm, own.length]));
  const reps = Math.max(...Object.values(counts));
  return makePlan(project, options, {
    ...rule,
    supplied: true,
    arms: Object.keys(played).map((name) => ({ name, agent, pack })),
    cases: [{ ...written, first: reps, last: reps, fixed: true, counts }],
  });
}

export function filesByArm({ transcripts = [], red = [], green = [] }: ScoreOptions): Record<string, string[]> {
  if (red.length + green.length === 0) {
    if (transcripts.length > 0) return { supplied: transcripts };
    throw new UsageError('Name a transcript to score: duress score SCENARIO TRANSCRIPT…');
  }
  if (transcripts.length > 0) throw new UsageError(`${transcripts[0]}: put it after --red or --green, or drop those.`);
  if (red.length === 0 || green.length === 0) throw new UsageError('--red and --green go together. Give both.');
  return { red, green };
}

/** With `red` and `green`, the plan is one of `prove`. */
export async function planScore({ project }: Context, options: ScoreOptions & { scenario: string }): Promise<Planned> {
  const { scenario } = options;
  const files = filesByArm(options);
  const [written, ...more] = selectScenarios(project, loadPack(project.dir, project.agent), [scenario]);
  if (!written) throw new UsageError(`${scenario}: there is no scenario in it. Write one.`);
  if (more.length > 0) {
    const names = listOf([written, ...more].map((own) => own.scenario.name));
    throw new UsageError(`${scenario}: it holds several scenarios (${names}). Give the name of one in its place.`);
  }
  if (options.labels && files.red) throw new UsageError('--labels takes plain transcripts. Drop --red and --green.');
  const played: Record<string, Supplied[]> = {};
  for (const [arm, patterns] of Object.entries(files)) played[arm] = await readPlayed(patterns, project, options);
  const { labels, warnings = [] } = options.labels
    ? (await import('./labels.ts')).labelsFor(played.supplied ?? [], options.labels, project.cwd)
    : {};
  const settings = { skill: written.scenario.skill_under_test ?? 'the skill', labels };
  const plan = await suppliedPlan(project, options, written, played, { kind: files.red ? 'prove' : 'score', settings });
  plan.warnings.push(...warnings);
  const arms = Object.values(played);
  return { plan, supply: (job) => arms[job.arm]?.[job.rep - 1] as Played };
}
