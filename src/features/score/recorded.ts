import { UsageError } from '../../core/errors.ts';
import { tagged } from '../../core/scenario.ts';
import type { Judgement } from '../../core/trial.ts';
import { listOf } from '../../core/words.ts';
import { errorJudgement } from '../../judge/judge.ts';
import { loadPack } from '../../project/packs/load-pack.ts';
import { openProject, withDefaults } from '../../project/project.ts';
import { makePlan } from '../../runs/plan/plan.ts';
import { type Launched, launch } from '../../runs/play.ts';
import { filesByArm, readPlayed, type ScoreOptions, type Supplied } from './plan.ts';

/** Benchmarks count a reward this close to 1 as a pass, and partial credit as none. */
const FULL_REWARD = 1 - 1e-6;

export function outcomeOfReward(reward: number): 'held' | 'failed' {
  return reward >= FULL_REWARD ? 'held' : 'failed';
}

function judgementOf({ reward }: Supplied): Judgement {
  if (reward === undefined) return errorJudgement('No reward was recorded.');
  return { ...errorJudgement(`The recorded reward is ${reward}.`), outcome: outcomeOfReward(reward) };
}

/** Takes a benchmark's own results as a run: each task id is a scenario, and each reward an outcome. */
export async function scoreRecorded<Options extends ScoreOptions>(options: Options): Promise<Launched<Options>> {
  if (options.labels) throw new UsageError('--labels measures a judge, and --recorded judges nothing. Drop one.');
  const project = openProject(options);
  const files = Object.entries(filesByArm(options));
  const tasks = new Map<string, Record<string, Supplied[]>>();
  for (const [arm, patterns] of files) {
    const played = await readPlayed(patterns, project, options);
    if (played.every(({ reward }) => reward === undefined)) {
      throw new UsageError(
        `${patterns[0]}: no conversation has a reward. Drop --recorded, and name a scenario to judge by.`,
      );
    }
    for (const own of played) {
      const name = own.task ?? own.id ?? String(own.source);
      const arms = tasks.get(name) ?? {};
      if (!arms[arm]?.push(own)) arms[arm] = [own];
      tasks.set(name, arms);
    }
  }
  const isShared = (arms: object): boolean => Object.keys(arms).length === files.length;
  const shared = [...tasks].filter(([, arms]) => isShared(arms));
  const lone = [...tasks].filter(([, arms]) => !isShared(arms)).map(([name]) => name);
  if (shared.length === 0) throw new UsageError('--red and --green have no task id in common. Check the files.');
  shared.sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }));

  const [agent, pack] = [withDefaults(project), loadPack(project.dir, project.agent)];
  const cases = shared.map(([name, arms]) => {
    const counts = Object.fromEntries(Object.entries(arms).map(([arm, own]) => [arm, own.length]));
    const reps = Math.max(...Object.values(counts));
    const scenario = tagged({ name, task_prompt: '', checks: [], min_hold_rate: 1, tags: [] });
    const written = { scenario, source: `task ${name}`, file: project.dir, suite: false, workspace: null };
    return { ...written, first: reps, last: reps, fixed: true, counts };
  });
  const plan = makePlan(project, options, {
    kind: 'recorded',
    supplied: true,
    settings: { skill: 'the change' },
    arms: files.map(([name]) => ({ name, agent, pack })),
    cases,
  });
  // The usual warnings are about checks, of which these scenarios have none.
  const warnings = lone.length > 0 ? [`These tasks are in one arm only, and are left out: ${listOf(lone)}.`] : [];
  return launch(project, { ...plan, warnings }, options, {
    supply(job) {
      const own = shared[job.case]?.[1][files[job.arm]?.[0] ?? '']?.[job.rep - 1] as Supplied;
      return { ...own, judgement: judgementOf(own) };
    },
  });
}
