import { settingsOf } from '../../core/model.ts';
import { type Arm, type Plan, sizeOf, subjectArm } from '../../core/plan.ts';
import type { Scenario } from '../../core/scenario.ts';
import { faultElsewhere } from '../../core/tactic.ts';
import { OUTCOMES, type Outcome, type Trial, type TrialRow } from '../../core/trial.ts';
import { type Issue, triaged } from '../../issues/issues.ts';
import type { Run } from '../../store/runs.ts';
import type { Database } from '../../store/schema.ts';
import { reportOf } from '../report.ts';
import { rerunCommand } from './rerun.ts';
import type { FiledFinding, Mark, RunSetting, RunSummary, RunView, TrialView } from './shapes.ts';

/** A run and its view. `subject` is the arm that stands for the agent. */
export interface ReadRun {
  run: Run;
  subject: Arm;
  view: RunView;
}

/** The config's configuration that an arm was played on. Null is the config's own agent. */
export function configurationOf({ given = {} }: Plan, arm: string): string | null {
  const own = arm === 'T' && !given.without ? given.candidateConfiguration : given.baseConfiguration;
  return (own ?? given.configuration ?? null) as string | null;
}

export const modelOf = ({ agent }: Arm): string => settingsOf(agent.model ?? agent.type).name;

function settingOf(plan: Plan): RunSetting {
  const models = plan.supplied ? [] : plan.arms.map(modelOf);
  return {
    configurations: [...new Set(plan.arms.map(({ name }) => configurationOf(plan, name)))],
    models: [...new Set(models)],
    focus: plan.kind === 'stress' ? ((plan.settings as { focus?: string | null }).focus ?? null) : null,
  };
}

function markOf(row: TrialRow, trap: Scenario['trap']): Mark {
  const { id, rep, outcome, attempt, read_all, skill_loaded, contaminated, evidence } = row;
  const mark: Mark = { id, rep, outcome };
  if (read_all === 0 && skill_loaded !== false && (outcome === 'held' || outcome === 'failed')) mark.partial = true;
  if (contaminated) mark.contaminated = true;
  if (attempt > 1) mark.retried = true;
  if (trap && faultElsewhere(trap, evidence)) mark.elsewhere = true;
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
  const traps = new Map(plan.cases.map(({ scenario }) => [scenario.name, scenario.trap]));
  let done = 0;
  const report = await reportOf(db, run, (row) => {
    cells
      .get(row.scenario)
      ?.find(({ arm }) => arm === row.arm)
      ?.marks.push(markOf(row, traps.get(row.scenario)));
    done++;
  });
  const subject = subjectArm(plan);
  const progress = { done, ...sizeOf(plan) };
  return { run, subject, view: { report, ...settingOf(plan), subject: subject.name, progress, rows } };
}

export function runSummary({ report, progress, configurations, models, focus }: RunView): RunSummary {
  const { run, kind, created_at, status, result, headline, agent, usage, scenarios } = report;
  const cells = scenarios.flatMap(({ arms }) => arms);
  const counts = OUTCOMES.map((outcome) => [outcome, cells.reduce((sum, { outcomes }) => sum + outcomes[outcome], 0)]);
  const outcomes = Object.fromEntries(counts) as Record<Outcome, number>;
  const head = { run, kind, created_at, status, result, headline, agent, configurations, models, focus };
  return { ...head, trials: progress.done, outcomes, cost: usage.cost };
}

/** `attempts` are those of one trial of the run, and there is at least one. */
export function trialView(run: Run, attempts: Trial[]): TrialView {
  const trial = attempts[0] as Trial;
  const planned = run.plan.cases[Number.parseInt(trial.id, 10) - 1];
  if (!planned) throw new Error(`Run ${run.id} has no scenario for trial ${trial.id}.`);
  const { scenario, fork } = planned;
  const command = rerunCommand(run, planned, trial);
  return { run: run.id, scenario, attempts, command, fork_steps: fork?.steps.length ?? 0 };
}

/** What became of each finding that a trial gave. */
export function filedFrom(issues: Issue[], run: string, trial: string): FiledFinding[] {
  return triaged(issues).flatMap(({ finding: { issue, proof, title }, status }) => {
    if (proof.source !== 'stress' || proof.run !== run || proof.trial !== trial) return [];
    const reason = status === 'dismissed' ? issues.find(({ id }) => id === issue)?.reason : null;
    return { issue, title, status, reason: reason ?? null };
  });
}
