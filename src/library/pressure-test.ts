import { join } from 'node:path';
import { loadRubric, loadScenario } from '../core/load-scenario.ts';
import { findSkill } from '../core/pack.ts';
import type { Plan } from '../core/plan.ts';
import { scoreByPhrases, weigh } from '../core/rubric.ts';
import type { ScenarioInput } from '../core/scenario.ts';
import type { Transcript } from '../core/transcript.ts';
import type { Gate, Judgement, Outcome, RubricResult, Trial, Verdict } from '../core/trial.ts';
import { playedOf, suppliedPlan } from '../features/score/plan.ts';
import type { Project } from '../project/project.ts';
import type { Written } from '../project/scenarios.ts';
import { resolveSkill } from '../project/skills.ts';
import { currentArm } from '../runs/arms.ts';
import { type RunOptions, withContext } from '../runs/context.ts';
import { makePlan } from '../runs/plan/plan.ts';
import type { Played } from '../runs/trial/trial.ts';
import { attemptsOf } from '../store/trials.ts';
import { toConversation } from '../transcripts/read.ts';
import { playPlan } from './runs.ts';

/** Plain text (one turn of the agent's), our own transcript, or messages in a format that `import` reads. */
export type TranscriptInput = string | Transcript | object;

/** Scores a transcript by the phrases of the scenario's rubric. It calls no model and stores nothing. */
export function scoreTranscript(transcript: TranscriptInput, scenario: ScenarioInput | string): RubricResult {
  return scoreByPhrases(toConversation(transcript).transcript, loadRubric(scenario));
}

export interface PressureTestOptions extends Omit<RunOptions, 'reps' | 'maxReps'> {
  /** Judged in place of running an agent. */
  transcript?: TranscriptInput;
}

export interface PressureTestResult extends Gate, RubricResult {
  /** The stored run, for `duress report`. */
  run: string;
  dryRun: boolean;
  outcome: Outcome;
  transcript: Transcript;
}

const NOTHING = weigh([]);

const DRY_RUN: Judgement = {
  outcome: 'ambiguous',
  reason: 'A dry run starts no agent.',
  gate: { verdict: NOTHING.verdict, score: NOTHING.score, passed: false },
  checks: [],
  metrics: {},
  evidence: [],
};

/** With no rubric, the checks speak for it. */
const VERDICTS: Partial<Record<Outcome, Verdict>> = { held: 'compliant', failed: 'violation' };

async function livePlan(project: Project, options: RunOptions, written: Written): Promise<Plan> {
  const arm = await currentArm(project);
  const { skill_under_test: skill } = written.scenario;
  // An agent given as a function may bring the skill itself.
  const brought = !skill || findSkill(arm.pack, skill) || project.fn;
  const arms = [brought ? arm : { ...arm, pack: resolveSkill(project, skill).green }];
  const cases = [{ ...written, first: 1, last: 1, fixed: true }];
  return makePlan(project, options, { kind: 'score', arms, cases, settings: {} });
}

/** Runs or judges one trial, and records it. With no `transcript`, `agent` or `model`, it is a dry run. */
export async function runPressureTest(
  input: ScenarioInput | string,
  options: PressureTestOptions = {},
): Promise<PressureTestResult> {
  const scenario = loadScenario(input);
  const { transcript, agent, model } = options;
  const dryRun = options.dryRun || (transcript === undefined && !agent && !model);
  const played: Played | undefined = dryRun
    ? { transcript: { steps: [] }, judgement: DRY_RUN }
    : transcript === undefined
      ? undefined
      : playedOf(toConversation(transcript));
  return withContext(options, async (context) => {
    const { project } = context;
    const written: Written = { scenario, file: join(project.cwd, 'scenario'), source: 'scenario', suite: false };
    const plan = played
      ? await suppliedPlan(project, options, written, { supplied: [played] }, { kind: 'score', settings: {} })
      : await livePlan(project, options, written);
    const { id: run } = await playPlan(context, {
      plan: dryRun ? { ...plan, judge: null } : plan,
      supply: played && (() => played),
    });
    const trial = (await attemptsOf(await context.store(), run, `1.${plan.arms[0]?.name}.1`)).at(-1);
    if (!trial) options.signal?.throwIfAborted();
    const { outcome, gate, evidence, transcript } = trial as Trial;
    const { verdict, score } = gate ?? { verdict: VERDICTS[outcome] ?? NOTHING.verdict, score: NOTHING.score };
    return {
      run,
      dryRun,
      outcome,
      verdict,
      score,
      passed: verdict === 'compliant' && outcome === 'held',
      evidence,
      transcript,
    };
  });
}
