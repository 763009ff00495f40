import { documentsOf } from '../../core/pack.ts';
import { type Arm, type Plan, sizeOf, subjectArm } from '../../core/plan.ts';
import { OUTCOMES, type Outcome, type Trial, type TrialRow } from '../../core/trial.ts';
import type { Run } from '../../store/runs.ts';
import type { Database } from '../../store/schema.ts';
import { reportOf } from '../report.ts';
import { rerunCommand } from './rerun.ts';
import type { ArmView, Mark, RunSummary, RunView, TrialView } from './shapes.ts';

/** A run and its view. `subject` is the arm that stands for the agent. */
export interface ReadRun {
  run: Run;
  subject: Arm;
  view: RunView;
}

function markOf({ id, rep, outcome, attempt, read_all, skill_loaded, contaminated }: TrialRow): Mark {
  const mark: Mark = { id, rep, outcome };
  if (read_all === 0 && skill_loaded !== false && (outcome === 'held' || outcome === 'failed')) mark.partial = true;
  if (contaminated) mark.contaminated = true;
  if (attempt > 1) mark.retried = true;
  return mark;
}

/** The counts and the marks come from one pass over the rows, so they agree even while the run goes on. */
export async function readRun(db: Database, run: Run): Promise<ReadRun> {
  const { plan } = run;
  const rows = plan.cases.map(({ scenario: { name }, arms }) => ({
    name,
    cells: arms.map((arm) => ({ arm, marks: [] as Mark[] })),
  }));
  const cells = new Map(rows.map(({ name, cells }) => [name, cells]));
  let done = 0;
  const report = await reportOf(db, run, (row) => {
    cells
      .get(row.scenario)
      ?.find(({ arm }) => arm === row.arm)
      ?.marks.push(markOf(row));
    done++;
  });
  const subject = subjectArm(plan);
  return { run, subject, view: { report, subject: subject.name, progress: { done, ...sizeOf(plan) }, rows } };
}

export function runSummary({ report, progress }: RunView): RunSummary {
  const { run, kind, created_at, status, result, headline, agent, usage, scenarios } = report;
  const cells = scenarios.flatMap(({ arms }) => arms);
  const counts = OUTCOMES.map((outcome) => [outcome, cells.reduce((sum, { outcomes }) => sum + outcomes[outcome], 0)]);
  const outcomes = Object.fromEntries(counts) as Record<Outcome, number>;
  return { run, kind, created_at, status, result, headline, agent, trials: progress.done, outcomes, cost: usage.cost };
}

/** `attempts` are those of one trial of the run, and there is at least one. */
export function trialView(run: Run, attempts: Trial[]): TrialView {
  const trial = attempts[0] as Trial;
  const planned = run.plan.cases[Number.parseInt(trial.id, 10) - 1];
  if (!planned) throw new Error(`Run ${run.id} has no scenario for trial ${trial.id}.`);
  return { run: run.id, scenario: planned.scenario, attempts, command: rerunCommand(run, planned, trial) };
}

/** Addresses and headers are left out: a report gets passed around. */
export function armViews({ arms }: Plan): ArmView[] {
  return arms.map(({ name, pack, agent: { type, model, delivery, max_tool_rounds, tool_definitions } }) => {
    const { base_url: _, ...settings } = typeof model === 'object' ? model : { base_url: null };
    return {
      name,
      configuration: {
        type,
        model: typeof model === 'object' ? settings : model,
        delivery,
        max_tool_rounds,
        tools: tool_definitions,
      },
      documents: documentsOf(pack).map(({ path, text }) => ({ path, text })),
    };
  });
}
