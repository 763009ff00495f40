import { randomUUID } from 'node:crypto';
import type { Workspace } from '../../agents/agent.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { Model } from '../../core/model.ts';
import { type Case, type Job, partsOf } from '../../core/plan.ts';
import { redact } from '../../core/redact.ts';
import { commandsOf, matchersOf, turnsOf } from '../../core/scenario.ts';
import { withReferences } from '../../core/secrets.ts';
import { callsOf, isConduct } from '../../core/transcript.ts';
import type { Judgement, Trial, TrialKey } from '../../core/trial.ts';
import { tokensOf } from '../../core/usage.ts';
import { hasCommands } from '../../judge/command-checks.ts';
import { errorJudgement, judgeTranscript } from '../../judge/judge.ts';
import { recordsToJudgeBy } from '../../project/agent-records.ts';
import { findTrial, recordTrial } from '../../store/trials.ts';
import type { OpenAgent, OpenPlan } from '../open-plan.ts';
import { callsOn, type Helper } from '../roles.ts';
import { Calls, type Limits } from './calls.ts';
import { converse } from './converse.ts';
import { sinceFork, startFrom } from './fork.ts';
import { hasHooks, withHooks } from './hooks.ts';
import { forTrial, setupFor, varsFor } from './setup.ts';
import { createUser } from './user.ts';
import { simulateWorld } from './world.ts';

/**
 * What playing gives, before judging. A supplied transcript comes as one, with whatever else is known of it, and
 * perhaps with a `judgement` that stands in place of ours.
 */
export type Played = Pick<Trial, 'transcript'> &
  Partial<Omit<Trial, keyof TrialKey | keyof Judgement>> & { judgement?: Judgement };

/** One trial under way. Its case is as it was written, with its secrets. */
interface Attempt {
  /** What the agent, the hooks and the checks know it by. A trial that is played again on resume has a new one. */
  id: string;
  opened: OpenPlan;
  job: Job;
  planned: Case;
  calls: Calls;
}

const armOf = ({ opened, job }: Attempt): OpenPlan['arms'][number] => opened.arms[job.arm] as OpenPlan['arms'][number];

async function helperFor(role: Helper, { opened, planned, calls }: Attempt): Promise<Model | null> {
  const spec = opened.plan[role];
  if (!spec || !callsOn(role, planned.scenario)) return null;
  return calls.to(await opened.context.open(opened.written(spec), opened.prompts), role);
}

async function playAgent(
  attempt: Attempt,
  { agent, contamination }: OpenAgent,
  workspace: Workspace | null,
): Promise<Played> {
  const { opened, job, planned, calls } = attempt;
  const { scenario } = planned;
  const { prompts, plan } = opened;
  const arm = armOf(attempt);
  const casting = { rep: job.rep, seed: plan.seed, prompts, agent: arm.agent };
  const user = createUser(scenario, { ...casting, model: await helperFor('customer', attempt) });
  const author = await helperFor('author', attempt);
  const started = performance.now();
  const { session, fork } = await startFrom(planned.fork, agent, {
    id: attempt.id,
    ...setupFor(opened.context, arm, scenario, calls.signal),
    workspace,
    simulate: author ? simulateWorld(scenario, arm.agent.tool_definitions ?? [], author, prompts) : undefined,
    metered: (model) => calls.to(model, 'agent'),
  });
  const { transcript, model } = await converse(session, user, turnsOf(scenario), calls, fork).catch(async (error) => {
    await session.end();
    throw error;
  });
  const broke = (error: unknown): undefined => {
    if (error instanceof UsageError) throw error;
    transcript.error ??= messageOf(error);
  };
  const receipt = await session.end().catch(broke);
  const duration_ms = Math.round(performance.now() - started);
  const diff = await workspace?.diff().catch(broke);
  // That nothing changed is evidence too, for a check on what was written.
  if (diff || (diff === '' && matchersOf(scenario).some(({ writes }) => writes))) transcript.diff = diff;
  const { agent: usage } = calls.meter.spend;
  const measures = { tokens: tokensOf(usage), cost: usage?.cost, duration_ms };
  const parent = fork && { fork: { trial: fork.trial, turn: fork.turn } };
  return { transcript, model, ...parent, ...receipt, ...measures, contaminated: contamination(transcript, planned) };
}

/** Plays the agent, unless its transcript is supplied, and judges it. Only an abort or a UsageError rejects. */
async function playAndJudge(attempt: Attempt, supplied?: Played): Promise<Played & { judgement: Judgement }> {
  const { opened, job, planned, calls } = attempt;
  const { signal } = calls;
  const { pack, opened: agent } = armOf(attempt);
  const player = supplied ? undefined : agent;
  let played: Played = supplied ?? { transcript: { steps: [] } };
  let workspace: Workspace | null = null;
  try {
    workspace = await opened.workspace(planned, player?.agent ?? null, signal);
    if (player) played = await playAgent(attempt, player, workspace);
    else if (played.transcript.diff) await workspace?.apply(played.transcript.diff);
    const { transcript, read_all = null, skill_loaded = null } = played;
    const { prompts, context } = opened;
    const spec = opened.arms[job.arm]?.agent;
    const judging = {
      judge: await helperFor('judge', attempt),
      prompts,
      pack,
      tools: spec?.tool_definitions,
      records: spec && recordsToJudgeBy(context.project.dir, spec),
      workspace: workspace && forTrial(workspace, player && attempt.id),
      secrets: context.project.secrets,
      signal,
    };
    const judgement = await judgeTranscript(transcript, planned.scenario, { read_all, skill_loaded }, judging);
    return { ...played, judgement: played.fork && planned.fork ? sinceFork(judgement, planned.fork) : judgement };
  } catch (error) {
    if (error instanceof UsageError || signal.aborted) throw error;
    return { ...played, judgement: errorJudgement(messageOf(error)) };
  } finally {
    await workspace?.dispose();
  }
}

/** A hook that fails leaves the trial no pass, and takes away no failure. */
function betweenHooks(attempt: Attempt): ReturnType<typeof playAndJudge> {
  const { id, opened, planned, calls } = attempt;
  const arm = armOf(attempt);
  return withHooks(opened.context, {
    agent: arm.agent,
    trial: id,
    vars: varsFor(arm, planned.scenario),
    signal: calls.signal,
    work: () => playAndJudge(attempt),
    broke: (error, played) =>
      played?.judgement.outcome === 'failed'
        ? played
        : { ...played, transcript: { steps: [], ...played?.transcript, error }, judgement: errorJudgement(error) },
  });
}

/** Whether its checks may ask about a state that is gone once the trial is over. */
function checksLiveState({ plan }: OpenPlan, job: Job): boolean {
  const { arm, planned } = partsOf(plan, job);
  const asks = commandsOf(planned.scenario).some((command) => command.includes('DURESS_TRIAL'));
  return asks || (hasHooks(arm.agent) && hasCommands(planned.scenario));
}

/** A judged trial with no secret in it, and the error that must end the run, if there was one. */
export async function runTrial(
  opened: OpenPlan,
  job: Job,
  limits: Limits,
  supplied?: Played,
): Promise<{ trial: Trial; fatal?: UsageError }> {
  const { planned: stored, key } = partsOf(opened.plan, job);
  const calls = new Calls(limits);
  const id = [opened.run, job.case + 1, job.arm + 1, job.rep, job.attempt, randomUUID().slice(0, 6)].join('.');
  const attempt = { id, opened, job, planned: { ...stored, scenario: opened.written(stored.scenario) }, calls };
  const { judgement, ...played } = supplied?.judgement
    ? { ...supplied, judgement: supplied.judgement }
    : await (supplied ? playAndJudge(attempt, supplied) : betweenHooks(attempt));
  // What an abort broke is no result: the trial is played again on resume.
  if (judgement.outcome === 'error' || judgement.outcome === 'cut') limits.signal.throwIfAborted();
  const { secrets } = opened.context.project;
  // Checks and metrics go by the names that the stored plan has for them.
  const named = (name: string): string => withReferences(name, secrets, process.env);
  const { outcome, ...judged } = redact(judgement, { secrets });
  const broke = outcome === 'error';
  const transcript = redact(played.transcript, { secrets });
  // A trial that is judged again keeps what playing it cost.
  const { judge: _, ...usage } = supplied?.usage ?? {};
  const trial: Trial = {
    ...key,
    outcome,
    read_all: played.read_all ?? null,
    skill_loaded: played.skill_loaded ?? null,
    tool_calls: callsOf(transcript).length,
    tokens: played.tokens ?? null,
    cost: played.cost ?? null,
    duration_ms: played.duration_ms ?? null,
    model: played.model ?? null,
    contaminated: redact(played.contaminated ?? null, { secrets }),
    ...(played.fork && { fork: played.fork }),
    ...(played.source && { source: played.source }),
    ...judged,
    checks: judged.checks.map((check, index) => ({ ...check, name: named(judgement.checks[index]?.name ?? '') })),
    metrics: Object.fromEntries(Object.entries(judgement.metrics).map(([name, value]) => [named(name), value])),
    usage: { ...usage, ...limits.meter.spend },
    ...(played.reused_from && { reused_from: played.reused_from }),
    ...(broke && calls.failures.has('outage') && { outage: true }),
    ...(broke && (calls.fatal || calls.failures.has('budget')) && { lost: true }),
    transcript,
  };
  return { trial, fatal: calls.fatal };
}

/** Plays one trial of a run, and stores it. */
export async function playJob(opened: OpenPlan, job: Job, limits: Limits, supplied?: Played): Promise<Trial> {
  const db = await opened.context.store();
  const earlier = job.attempt > 1 ? await findTrial(db, opened.run, { ...job, attempt: job.attempt - 1 }) : undefined;
  // When only the judging broke, the same transcript is judged again: playing anew could erase a failure.
  const whole =
    earlier && !earlier.transcript.error && earlier.transcript.steps.some(isConduct) && !checksLiveState(opened, job);
  const { trial, fatal } = await runTrial(
    opened,
    job,
    limits,
    supplied ?? (whole ? { ...earlier, usage: {} } : undefined),
  );
  if (!fatal || trial.transcript.steps.some(isConduct)) await recordTrial(db, opened.run, job, trial);
  if (fatal) throw fatal;
  return trial;
}
