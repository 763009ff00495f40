import type { AgentSpec } from './config.ts';
import type { ModelSpec } from './model.ts';
import type { Instruction, Pack, Tree } from './pack.ts';
import type { Scenario } from './scenario.ts';
import type { Step } from './transcript.ts';
import type { TrialKey } from './trial.ts';
import type { Budget, Spend } from './usage.ts';

export type RunKind = 'test' | 'prove' | 'score' | 'recorded' | 'compare' | 'ablate' | 'stress' | 'replay' | 'harden';

/** One pack on one agent configuration. */
export interface Arm {
  name: string;
  agent: AgentSpec;
  pack: Pack;
}

/** A scenario as a run plays it. */
export interface Case {
  scenario: Scenario;
  /** Where it was written, such as `scenarios/refunds.yaml:12`. */
  source: string;
  /** That file, relative to the project. A scenario that was drafted, or passed as a value, has none. */
  path?: string;
  workspace: Tree | null;
  /** The names of the arms that play it. */
  arms: string[];
  /** It gets at least `first` reps and at most `last`. */
  first: number;
  last: number;
  /** The user asked for exactly this many. */
  fixed: boolean;
  /** A pass takes evidence of the hold rate. Without it the observed rate decides, as it did in older runs. */
  sequential?: boolean;
  /** Arms that play exactly so many reps: supplied transcripts, and the unaided arm. */
  counts?: Record<string, number>;
  fork?: Fork;
}

/** The first `turn` turns of another trial, from which a conversation goes on where its agent can be rewound. */
export interface Fork {
  trial: string;
  turn: number;
  steps: Step[];
}

/** All that a run needs, as plain data: it is stored with the run, with a reference in place of each secret. */
export interface Plan<Settings = object> {
  kind: RunKind;
  arms: Arm[];
  cases: Case[];
  /** In a plan that grows, the most cases of one trial that it may come to. */
  room?: number;
  judge: ModelSpec | null;
  customer: ModelSpec | null;
  author: ModelSpec | null;
  /** The project's overrides of the built-in prompts. */
  prompts: Instruction[];
  /** Paths that the agent must not see, relative to the project. */
  hidden: string[];
  seed: number;
  concurrency: number;
  budget: Budget;
  unconfined: boolean;
  /** The options that chose its arms and models, from which the command that repeats it is written. */
  given?: Record<string, string | true>;
  /** How often a trial that ends in `error` is tried, the first time included. */
  attempts: number;
  /** The transcripts were supplied, and no agent is started. */
  supplied: boolean;
  /** What was spent outside its trials, such as on drafts. */
  spent: Spend;
  /** Shown before anything is spent, and again in the report. */
  warnings: string[];
  /** Why the run cannot be trusted, whatever its trials show. */
  distrust?: string;
  /** The feature's own. */
  settings: Settings;
}

/** A trial to play. `case` and `arm` are indices into the plan. */
export interface Job {
  case: number;
  arm: number;
  rep: number;
  attempt: number;
}

export function partsOf(plan: Plan, job: Job): { planned: Case; arm: Arm; key: TrialKey } {
  const [planned, arm] = [plan.cases[job.case], plan.arms[job.arm]];
  if (!planned || !arm) throw new Error(`The plan has no case ${job.case} or no arm ${job.arm}.`);
  const { rep, attempt } = job;
  const id = `${job.case + 1}.${arm.name}.${rep}`;
  return { planned, arm, key: { id, scenario: planned.scenario.name, arm: arm.name, rep, attempt } };
}

/** The arms that play this rep of the case. */
export function armsAt({ arms, counts }: Case, rep: number): string[] {
  return counts ? arms.filter((arm) => rep <= (counts[arm] ?? rep)) : arms;
}

/** The fewest and the most trials that the plan can come to. */
export function sizeOf({ cases, room = 0 }: Plan): { least: number; most: number } {
  const trials = (bound: 'first' | 'last'): number =>
    cases.reduce((sum, c) => c.arms.reduce((n, arm) => n + (c.counts?.[arm] ?? c[bound]), sum), 0);
  return { least: trials('first'), most: Math.max(room, trials('last')) };
}

/** The arm that stands for the agent. `compare --without` takes a skill out of T, which leaves M. */
export function subjectArm({ arms, given }: Plan): Arm {
  const own = ['green', given?.without ? 'M' : 'T'];
  return arms.find(({ name }) => own.includes(name)) ?? (arms[0] as Arm);
}
