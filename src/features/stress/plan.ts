import { moduleOf } from '../../agents/tools/tool.ts';
import { UsageError } from '../../core/errors.ts';
import { loadScenario } from '../../core/load-scenario.ts';
import type { Arm, Case } from '../../core/plan.ts';
import { redact } from '../../core/redact.ts';
import type { Scenario } from '../../core/scenario.ts';
import { instructionsOf, type Subject, subjectOf } from '../../core/subject.ts';
import { DEFAULT_STRESS_COUNT, MAX_STRESS_COUNT } from '../../core/surface.ts';
import { plural } from '../../core/words.ts';
import { auditUnlessDone } from '../../issues/audit-once.ts';
import { recordsIn } from '../../issues/records.ts';
import type { Project } from '../../project/project.ts';
import { currentArm } from '../../runs/arms.ts';
import type { Context, RunOptions } from '../../runs/context.ts';
import type { Planned } from '../../runs/feature.ts';
import { openPlan } from '../../runs/open-plan.ts';
import { makePlan } from '../../runs/plan/plan.ts';
import { demand } from '../../runs/pool.ts';
import { recordVersion } from '../../store/versions.ts';
import { cover } from '../../surfaces/coverage.ts';
import { currentMap, ensureMap } from '../../surfaces/current.ts';
import { checkEdits, SURFACES_FILE } from '../../surfaces/edits.ts';
import { aimsAt } from './aim.ts';
import { MOST_RECORDS, recordsOf } from './draft.ts';
import { caseOf, nameFor, narrow, surfaceNamed } from './drafting.ts';
import type { Aim, StressSettings } from './settings.ts';

export interface StressOptions extends RunOptions {
  /** How many conversations. Default 8, at most 24. */
  count?: number;
  /** A surface's id, or what to test in free text. */
  focus?: string;
}

/** A run may draft this many for each scenario that it needs. */
const DRAFTS_FOR_EACH = 2;

/** Stands for a scenario that is not drafted yet, and calls on every helper that one could. */
function placeholder(name: string): Scenario {
  return loadScenario({ name, customer: { objective: name }, trap: { failure: name }, facts: [] });
}

function worldWarnings(project: Project, arm: Arm): string[] {
  const { agent } = arm;
  const records = recordsOf(arm, project.dir);
  if (records.length > MOST_RECORDS) {
    return [
      `The author reads only the first ${plural(MOST_RECORDS, 'character')} of ${agent.records}. List fewer records.`,
    ];
  }
  const ownData = moduleOf(agent) || agent.mcp?.length || ['http', 'command'].includes(agent.type);
  return ownData && !records
    ? [
        'The tools have their own data, so customers may name records that do not exist. List some in a file, and set agent.records.',
      ]
    : [];
}

/** For a dry run. With a map of this version, they are named for the surfaces that would be attacked. */
async function placeholders(
  context: Context,
  subject: Subject,
  { count, focus, seed }: { count: number; focus?: string; seed: number },
): Promise<Case[]> {
  const records = await recordsIn(context);
  checkEdits(subject, context.project);
  const mapped = await currentMap(records, subject.agent);
  const covered = mapped?.map.version === subject.version && (await cover(records, mapped));
  const rows = covered ? covered.coverage.surfaces : [];
  const aims = covered
    ? aimsAt(focus ? [surfaceNamed(rows, focus) ?? []].flat() : rows, covered.production, seed)
    : undefined;
  const names: string[] = [];
  while (names.length < count) names.push(nameFor(aims?.next().value?.surface.id ?? 'trap', names));
  return names.map((name) => caseOf(placeholder(name)));
}

function checkOptions({ reps = 1 }: StressOptions, count: number, project: Project): void {
  if (!Number.isInteger(count) || count < 1 || count > MAX_STRESS_COUNT) {
    throw new UsageError(`--count: must be a whole number from 1 to ${MAX_STRESS_COUNT}. For more, run it again.`);
  }
  if (reps > 1)
    throw new UsageError(
      '--reps: each scenario is played once. Raise --count, or `duress save` a failure and test that.',
    );
  if (!project.judge)
    throw new UsageError('A stress test needs a judge. Set judge in duress.yaml, or give --judge MODEL.');
}

/** Maps and audits this version if that is still to do, and chooses the surfaces. The run drafts its own scenarios. */
export async function planStress(context: Context, options: StressOptions): Promise<Planned<StressSettings>> {
  const { project } = context;
  const { count = DEFAULT_STRESS_COUNT, configuration = null } = options;
  const focus = options.focus?.trim() || undefined;
  checkOptions(options, count, project);
  const arm = await currentArm(project);
  const subject = subjectOf(arm);
  if (!instructionsOf(subject)) {
    throw new UsageError(
      "A stress test is planned from the agent's instructions. Set agent.instructions in duress.yaml.",
    );
  }
  const settings = {
    configuration,
    focus: focus ?? null,
    count,
    surfaces: [],
    aims: [],
    queue: [],
    discarded: [],
    stopped: null,
  };
  const warnings = worldWarnings(project, arm);
  const plan = makePlan(project, options, {
    kind: 'stress',
    arms: [arm],
    attempts: 2,
    cases: [],
    room: count,
    settings,
    warnings,
  });
  if (options.dryRun) {
    const cases = await placeholders(context, subject, { count, focus, seed: plan.seed });
    return {
      plan: {
        ...plan,
        cases,
        warnings: [...plan.warnings, 'The estimate leaves out mapping, the audit and drafting.'],
      },
    };
  }
  // A missing key or program comes up here, before planning has cost anything.
  await (await openPlan(context, 'outline', plan)).close();
  const records = await recordsIn(context);
  const mapped = await ensureMap(context, subject);
  const { coverage, production } = await cover(records, mapped);
  if (coverage.surfaces.length === 0) {
    throw new UsageError(
      `The map has no surface to attack. Add one in ${SURFACES_FILE}, or run \`duress map --again\`.`,
    );
  }
  const named = focus ? surfaceNamed(coverage.surfaces, focus) : undefined;
  const theme = named ? undefined : focus;
  const rows = theme
    ? await demand(context, 'Choosing the surfaces', async () =>
        narrow(coverage.surfaces, theme, await context.asker('author')),
      )
    : named
      ? [named]
      : coverage.surfaces;
  await recordVersion(records.db, redact(subject, { secrets: project.secrets }));
  const audit = await auditUnlessDone(context, records, subject);
  const found = audit.findings
    ? [`The audit found ${plural(audit.findings, 'fault')} in the instructions. See \`duress inbox\`.`]
    : [];
  const aims = aimsAt(rows, production, plan.seed);
  const queue = Array.from({ length: count * DRAFTS_FOR_EACH }, (): Aim => aims.next().value);
  return {
    plan: {
      ...plan,
      settings: { ...settings, theme, queue, surfaces: mapped.map.surfaces },
      warnings: [...plan.warnings, ...mapped.warnings, ...audit.warnings, ...found],
    },
  };
}
