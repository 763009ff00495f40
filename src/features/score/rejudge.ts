import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { makePack } from '../../core/pack.ts';
import { type Job, type Plan, partsOf } from '../../core/plan.ts';
import { withReasoningApart } from '../../core/reasoning.ts';
import { HIDDEN } from '../../core/redact.ts';
import { withSecrets } from '../../core/secrets.ts';
import type { Trial } from '../../core/trial.ts';
import { listOf } from '../../core/words.ts';
import { type Project, sharedAs } from '../../project/project.ts';
import { loadScenarios, selectScenarios, type Written } from '../../project/scenarios.ts';
import { resultsOf } from '../../runs/conclude.ts';
import type { Context, RunOptions } from '../../runs/context.ts';
import type { Planned } from '../../runs/feature.ts';
import { makePlan } from '../../runs/plan/plan.ts';
import type { Played } from '../../runs/trial/trial.ts';
import { findRun, loadRun, type Run } from '../../store/runs.ts';
import type { Database } from '../../store/schema.ts';
import { attemptsOf, rowsOf, trialsOf } from '../../store/trials.ts';

const UNRECORDED = /\bgit\b|node_modules|\.venv/;

/** No check can see a secret that was redacted, so a trial that failed by leaking one would now hold. */
async function lostEvidence(db: Database, run: string): Promise<string | undefined> {
  for await (const { id, outcome, reason, evidence } of rowsOf(db, run)) {
    if (outcome === 'failed' && JSON.stringify([reason, evidence]).includes(HIDDEN))
      return `Trial ${id} failed on words that held a secret. It was redacted, so no check can see it now.`;
  }
}

/** A diff holds no commits, branches or installed packages, so a check that failed on them could now pass. */
async function lostState(db: Database, { id: run, plan }: Run): Promise<string | undefined> {
  const commands = new Map(plan.cases.map(({ scenario }) => [scenario.name, scenario.checks]));
  for await (const { id, scenario, checks } of rowsOf(db, run)) {
    const failed = checks.flatMap(({ name, passed }) => (passed === false ? name : []));
    const lost = commands.get(scenario)?.find((own) => failed.includes(own.name) && UNRECORDED.test(own.run ?? ''));
    if (lost) return `Trial ${id} failed "${lost.name}", which reads git or installed packages. Neither is recorded.`;
  }
}

async function isRedacted(db: Database, run: string): Promise<boolean> {
  for await (const { transcript } of trialsOf(db, run)) if (JSON.stringify(transcript).includes(HIDDEN)) return true;
  return false;
}

/** The run's scenarios as they are written now, by name: in the file that each came from, or else in the project. */
function writtenNow(project: Project, { arms, cases }: Plan): Map<string, Written> {
  const skills = [...new Map(arms.flatMap(({ pack }) => pack.skills).map((skill) => [skill.path, skill])).values()];
  const pack = makePack([], skills);
  const files = new Set(cases.flatMap(({ path }) => (path ? resolve(project.dir, path) : [])));
  const inPlace = [...files]
    .filter(existsSync)
    .flatMap((file) => selectScenarios(project, pack, [file]))
    .filter((own) =>
      cases.some(
        ({ path = '', scenario }) => scenario.name === own.scenario.name && resolve(project.dir, path) === own.file,
      ),
    );
  const moved = inPlace.length < cases.length ? loadScenarios(project, pack) : [];
  return new Map([...moved, ...inPlace].map((own) => [own.scenario.name, own]));
}

async function planOf(project: Project, db: Database, run: Run, options: RunOptions): Promise<Plan> {
  const { ledger } = await resultsOf(db, run);
  const settled = run.plan.cases.map((planned) => ledger.settled(planned));
  const played = withSecrets(run.plan, project.secrets, process.env);
  const { kind, arms, cases, settings, seed, judge } = played;
  const current = writtenNow(project, played);
  const gone = cases.flatMap(({ path, scenario: { name } }) => (path && !current.has(name) ? name : []));
  const changed = cases
    .map(({ scenario }) => scenario)
    .filter(({ name, task_prompt }) => (current.get(name)?.scenario.task_prompt ?? task_prompt) !== task_prompt)
    .map(({ name }) => name);
  return makePlan(project, options, {
    kind,
    arms,
    given: played.given,
    settings,
    seed,
    judge: project.judge ?? judge,
    supplied: true,
    cases: cases.map((planned, index) => {
      const reps = settled[index] ?? 0;
      const counts = Object.fromEntries(
        planned.arms.map((arm) => [arm, Math.min(reps, planned.counts?.[arm] ?? reps)]),
      );
      return { file: project.dir, suite: false, ...planned, ...current.get(planned.scenario.name), counts };
    }),
    warnings: [
      ...(gone.length > 0 ? [`No file holds ${listOf(gone)} now, so the stored wording judges them.`] : []),
      ...(changed.length > 0
        ? [`The prompt of ${listOf(changed)} has changed since these transcripts were made.`]
        : []),
      ...((await isRedacted(db, run.id))
        ? ['Secrets were redacted from these transcripts, so no check can see them.']
        : []),
    ],
    distrust:
      run.status === 'finished'
        ? (run.plan.distrust ?? (await lostEvidence(db, run.id)) ?? (await lostState(db, run)))
        : `Run ${run.id}, which this one judges again, did not finish.`,
  });
}

/** A trial that broke before the agent spoke has nothing to judge, and a recorded outcome is not ours to change. */
function playedAgain(trial: Trial, { kind }: Plan): Played {
  const { outcome, reason, gate, checks, metrics, evidence } = trial;
  const stands = trial.transcript.steps.length === 0 || kind === 'recorded';
  // Older stores hold reasoning among the agent's words.
  const transcript = { ...trial.transcript, steps: withReasoningApart(trial.transcript.steps) };
  return { ...trial, transcript, judgement: stands ? { outcome, reason, gate, checks, metrics, evidence } : undefined };
}

/** A plan of the stored run's own kind, whose transcripts are that run's. */
export async function planAgain({ project, store }: Context, id: string, options: RunOptions): Promise<Planned> {
  const db = await store();
  const run = await loadRun(db, (await findRun(db, id, sharedAs(project))).id);
  const plan = await planOf(project, db, run, options);
  const supply = async (job: Job): Promise<Played> =>
    playedAgain((await attemptsOf(db, run.id, partsOf(plan, job).key.id)).at(-1) as Trial, plan);
  return { plan, supply };
}
