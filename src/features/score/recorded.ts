import { UsageError } from '../../core/errors.ts';
import { tally } from '../../core/ledger.ts';
import { tagged } from '../../core/scenario.ts';
import type { Judgement } from '../../core/trial.ts';
import { listOf } from '../../core/words.ts';
import { errorJudgement } from '../../judge/judge.ts';
import { loadPack } from '../../project/packs/load-pack.ts';
import { withDefaults } from '../../project/project.ts';
import type { Context } from '../../runs/context.ts';
import type { Facts, Feature, Planned } from '../../runs/feature.ts';
import { makePlan } from '../../runs/plan/plan.ts';
import { concludeProof, type ProofFacts, type ProofSettings, proofSettings } from '../../runs/proof.ts';
import { sum } from '../../stats/numeric.ts';
import { passK } from '../../stats/pass-k.ts';
import { outcomeOfReward } from './labels.ts';
import { filesByArm, readPlayed, type ScoreOptions, type Supplied } from './plan.ts';

function judgementOf({ reward }: Supplied): Judgement {
  if (reward === undefined) return errorJudgement('No reward was recorded.');
  return { ...errorJudgement(`The recorded reward is ${reward}.`), outcome: outcomeOfReward(reward) };
}

async function planRecorded({ project }: Context, options: ScoreOptions): Promise<Planned<ProofSettings>> {
  if (options.labels) throw new UsageError('--labels measures a judge, and --recorded judges nothing. Drop one.');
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
  return {
    plan: { ...plan, warnings },
    supply(job) {
      const own = shared[job.case]?.[1][files[job.arm]?.[0] ?? '']?.[job.rep - 1] as Supplied;
      return { ...own, judgement: judgementOf(own) };
    },
  };
}

export interface RecordedFacts extends Facts {
  /** By arm, from k = 1: the chance that k trials of a task all hold, over the tasks that have as many. */
  pass_k: Record<string, (number | null)[]>;
  held: number;
  trials: number;
  proof?: ProofFacts;
}

const MOST_K = 8;

/** A benchmark's own outcomes. With two arms it concludes as `prove` does. */
export const recorded: Feature<ScoreOptions, ProofSettings, RecordedFacts> = {
  settings: proofSettings,
  plan: planRecorded,

  conclude(results) {
    const { plan, ledger } = results;
    const byArm = plan.arms.map(({ name }) => ({
      name,
      tasks: plan.cases.map((own) => tally(ledger.values(own, name))),
    }));
    const all = byArm.flatMap(({ tasks }) => tasks);
    const length = Math.min(
      MOST_K,
      all.reduce((most, { n }) => Math.max(most, n), 1),
    );
    const pass_k = Object.fromEntries(
      byArm.map(({ name, tasks }) => [name, Array.from({ length }, (_, k) => passK(tasks, k + 1))]),
    );
    const [held, n] = [sum(all.map((task) => task.held)), sum(all.map((task) => task.n))];
    const proof = byArm.length > 1 ? concludeProof(results) : undefined;
    const result = held < n ? 'fail' : held > 0 && held === ledger.size ? 'pass' : 'inconclusive';
    return { result, ...proof, proof, pass_k, held, trials: ledger.size };
  },
};
