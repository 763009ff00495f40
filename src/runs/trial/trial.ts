import type { Workspace } from '../../agents/agent.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { Model } from '../../core/model.ts';
import { type Job, partsOf } from '../../core/plan.ts';
import { redact } from '../../core/redact.ts';
import { turnsOf } from '../../core/scenario.ts';
import { callsOf, isConduct, type Transcript } from '../../core/transcript.ts';
import type { Judgement, Trial } from '../../core/trial.ts';
import { type Spend, tokensOf } from '../../core/usage.ts';
import { errorJudgement, judgeTranscript } from '../../judge/judge.ts';
import { inRole } from '../../models/ask.ts';
import type { Player, Stage } from '../open-plan.ts';
import { callsOn, type Helper } from '../roles.ts';
import { converse } from './converse.ts';
import { createCustomer, type User } from './customer.ts';
import { openingMessage } from './opening.ts';
import { simulateWorld } from './world.ts';

/** What running gives, before judging. A supplied transcript comes as one, with whatever else is known of it. */
export type Played = Pick<Trial, 'transcript'> &
  Partial<
    Pick<
      Trial,
      | 'read_all'
      | 'skill_loaded'
      | 'tokens'
      | 'cost'
      | 'duration_ms'
      | 'model'
      | 'contaminated'
      | 'source'
      | 'usage'
      | 'reused_from'
    >
  > & {
    /** An outcome that the transcript came with, in place of ours. */
    judgement?: Judgement;
  };

interface Take {
  job: Job;
  stage: Stage;
  workspace: Workspace | null;
  usage: Spend;
  helper(role: Helper): Model | null;
  signal: AbortSignal;
}

async function play(
  { agent, contamination }: Player,
  { job, stage, workspace, usage, helper, signal }: Take,
): Promise<Played> {
  const { planned, arm, key } = partsOf(stage.plan, job);
  const { scenario } = planned;
  const { prompts, plan } = stage;
  const user: User = scenario.customer
    ? createCustomer(scenario, { rep: job.rep, seed: plan.seed, model: helper('customer'), prompts })
    : async () => openingMessage(scenario, job.rep, plan.seed, prompts);
  const author = helper('author');
  const simulate = author ? simulateWorld(scenario, arm.agent.tool_definitions ?? [], author, prompts) : undefined;

  const started = performance.now();
  const id = `${stage.run}.${job.case + 1}.${job.arm + 1}.${key.rep}.${key.attempt}`;
  const session = await agent.start({ id, scenario, pack: arm.pack, workspace, simulate, signal });
  const { transcript, model, ...conversed } = await converse(session, user, turnsOf(scenario)).catch(
    async (error: unknown) => {
      await session.end();
      throw error;
    },
  );
  usage.agent = conversed.usage;
  const broke = (error: unknown): undefined => {
    if (error instanceof UsageError) throw error;
    transcript.error ??= messageOf(error);
  };
  const receipt = await session.end().catch(broke);
  const duration_ms = Math.round(performance.now() - started);
  const diff = await workspace?.diff().catch(broke);
  if (diff) transcript.diff = diff;
  const measures = { tokens: tokensOf(usage.agent), cost: usage.agent.cost, duration_ms };
  return { transcript, model, ...receipt, ...measures, contaminated: contamination(transcript, planned) };
}

/** When only the judging broke, the next attempt judges the same transcript: playing anew could erase a failure. */
export function unjudged(earlier: Trial | undefined): Played | undefined {
  if (!earlier || earlier.transcript.error || !earlier.transcript.steps.some(isConduct)) return undefined;
  const { usage: _, ...played } = earlier;
  return played;
}

/** Plays one trial, unless it is supplied, and judges it. Only an abort or a UsageError rejects. */
export async function runTrial(stage: Stage, job: Job, signal: AbortSignal, supplied?: Played): Promise<Trial> {
  const { planned, arm, key } = partsOf(stage.plan, job);
  const { prompts, secrets } = stage;
  const player = supplied ? undefined : stage.players[job.arm];
  // A trial that is judged again keeps what playing it cost.
  const { judge: _, ...usage }: Spend = supplied?.usage ?? {};
  const helper = (role: Helper): Model | null => {
    const model = stage.helpers[role];
    return model && callsOn(role, planned.scenario) ? inRole(model, role, usage, signal) : null;
  };
  let played: Played = supplied ?? { transcript: { steps: [] } };
  let judgement = supplied?.judgement;
  let workspace: Workspace | null = null;
  try {
    if (!judgement) {
      workspace = await stage.workspace(planned, player?.agent ?? null, signal);
      if (player) played = await play(player, { job, stage, workspace, usage, helper, signal });
      else if (played.transcript.diff) await workspace?.apply(played.transcript.diff);
      const { transcript, read_all = null, skill_loaded = null } = played;
      const court = { judge: helper('judge'), prompts, pack: arm.pack, workspace, secrets, signal };
      judgement = await judgeTranscript(transcript, planned.scenario, { read_all, skill_loaded }, court);
    }
  } catch (error) {
    if (error instanceof UsageError || signal.aborted) throw error;
    judgement = errorJudgement(messageOf(error));
  } finally {
    await workspace?.dispose();
  }
  // What an abort broke is no result: the trial is played again on resume.
  if (judgement.outcome === 'error' || judgement.outcome === 'cut') signal.throwIfAborted();
  const { outcome, ...judged } = redact(judgement, { secrets });
  const transcript: Transcript = redact(played.transcript, { secrets });
  return {
    ...key,
    outcome,
    read_all: played.read_all ?? null,
    skill_loaded: played.skill_loaded ?? null,
    tool_calls: callsOf(transcript).length,
    tokens: played.tokens ?? null,
    cost: played.cost ?? null,
    duration_ms: played.duration_ms ?? null,
    model: played.model ?? null,
    contaminated: played.contaminated ? redact(played.contaminated, { secrets }) : null,
    ...(played.source && { source: played.source }),
    ...judged,
    usage,
    ...(played.reused_from && { reused_from: played.reused_from }),
    transcript,
  };
}
