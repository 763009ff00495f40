import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { UsageError } from '../../core/errors.ts';
import type { Case } from '../../core/plan.ts';
import { messagesIn, replayOf } from '../../core/replay.ts';
import { findIssue } from '../../issues/inbox.ts';
import { scenarioOfIssue } from '../../issues/recording.ts';
import { recordsIn } from '../../issues/records.ts';
import { withDefaults } from '../../project/project.ts';
import { currentArm } from '../../runs/arms.ts';
import type { Context, RunOptions } from '../../runs/context.ts';
import type { Planned } from '../../runs/feature.ts';
import { makePlan } from '../../runs/plan/plan.ts';
import { findRun, listRuns, loadRun } from '../../store/runs.ts';
import { attemptsOf } from '../../store/trials.ts';

export interface ReplayOptions extends Omit<RunOptions, 'maxReps'> {
  /** A trial such as `3.current.1` or just `3`, or an issue's id. */
  what: string;
  /** The trial's run. Default: the latest stress run. */
  run?: string;
  /** If it still fails, find the fewest turns that do. */
  shrink?: boolean;
  /** A new file for the scenario, shrunk if it was. */
  out?: string;
}

export const replaySettings = z.object({
  source: z.union([z.object({ run: z.string(), trial: z.string() }), z.object({ issue: z.string() })]),
  shrink: z.boolean(),
  /** For each case, which of the recorded turns it sends, from 1. */
  choices: z.array(z.array(z.number())),
});
export type ReplaySettings = z.infer<typeof replaySettings>;

const REPLAY_REPS = 5;

type Recording = Pick<ReplaySettings, 'source'> & Pick<Case, 'scenario' | 'workspace'>;

async function ofTrial(context: Context, { what, run }: ReplayOptions): Promise<Recording> {
  const db = await context.store();
  const agent = withDefaults(context.project).name;
  const head = run ? await findRun(db, run) : (await listRuns(db, { agent, kind: 'stress', limit: 1 }))[0];
  if (!head) throw new UsageError('No stress run is stored here yet. Start one with `duress stress`, or give --run.');
  const { plan } = await loadRun(db, head.id);
  const planned = plan.cases[Number.parseInt(what, 10) - 1];
  const id = /^\d+$/.test(what) ? `${what}.${planned?.arms.at(-1)}.1` : what;
  const trial = (await attemptsOf(db, head.id, id)).at(-1);
  if (!trial || !planned) throw new UsageError(`Run ${head.id} has no trial "${what}". See: duress report ${head.id}`);
  const { scenario, workspace } = planned;
  if (scenario.kind !== 'conversation' || messagesIn(trial.transcript).length === 0) {
    throw new UsageError(
      `Trial ${id} has no customer's turns to replay. Play its scenario again with \`duress test\`.`,
    );
  }
  return { source: { run: head.id, trial: id }, scenario: replayOf(scenario, trial.transcript), workspace };
}

async function ofIssue(context: Context, { what }: ReplayOptions): Promise<Recording> {
  const { project } = context;
  const agent = withDefaults(project).name;
  const records = await recordsIn(context, agent);
  const issue = await findIssue(records, agent, what);
  return { source: { issue: issue.id }, scenario: await scenarioOfIssue(project, records.db, issue), workspace: null };
}

export async function planReplay(context: Context, options: ReplayOptions): Promise<Planned<ReplaySettings>> {
  const { project } = context;
  const { what, shrink = false, reps = REPLAY_REPS } = options;
  const out = options.out && resolve(project.cwd, options.out);
  if (out && existsSync(out))
    throw new UsageError(`${options.out} exists already. Remove it, or give another file with --out.`);
  const { source, scenario, workspace } = await (/^\d/.test(what) ? ofTrial : ofIssue)(context, options);
  const turns = scenario.customer?.script?.map((_, index) => index + 1) ?? [];
  const written = { scenario, workspace, file: project.dir, source: 'recorded', suite: false };
  return {
    plan: makePlan(project, options, {
      kind: 'replay',
      arms: [await currentArm(project)],
      cases: [{ ...written, first: reps, last: reps, fixed: true }],
      settings: { source, shrink, choices: [turns] },
    }),
  };
}
