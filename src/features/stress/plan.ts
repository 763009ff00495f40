import { join } from 'node:path';
import { moduleOf } from '../../agents/tools/tool.ts';
import { UsageError } from '../../core/errors.ts';
import { loadScenario } from '../../core/load-scenario.ts';
import type { Arm, Plan } from '../../core/plan.ts';
import type { DryRun } from '../../core/report.ts';
import type { Scenario } from '../../core/scenario.ts';
import { instructionsOf, subjectOf } from '../../core/subject.ts';
import { DEFAULT_STRESS_COUNT, MAX_STRESS_COUNT, type StressDetails, type Surface } from '../../core/surface.ts';
import { plural } from '../../core/words.ts';
import { withinAllowance } from '../../critic/permission.ts';
import { auditOnce } from '../../issues/audit-once.ts';
import { currentArm, openProject, type Project } from '../../project/project.ts';
import { withReaders } from '../../runs/context.ts';
import { openStage } from '../../runs/open-plan.ts';
import { dryRunOf } from '../../runs/plan/estimate.ts';
import { makePlan, type RunOptions } from '../../runs/plan/plan.ts';
import { type Launched, play } from '../../runs/play.ts';
import { withStore } from '../../store/open-store.ts';
import type { Database } from '../../store/schema.ts';
import { cover } from '../../surfaces/coverage.ts';
import { currentMap, ensureMap } from '../../surfaces/current.ts';
import { checkEdits, SURFACES_FILE } from '../../surfaces/edits.ts';
import { aimsAt } from './aim.ts';
import { MOST_RECORDS, recordsOf } from './draft.ts';
import { nameFor, narrow, planScenarios, surfaceNamed } from './drafting.ts';
import type { StressSettings } from './stress.ts';

export interface StressOptions extends RunOptions {
  /** How many conversations. Default 8, at most 24. */
  count?: number;
  /** A surface's id, or what to test in free text. */
  focus?: string;
}

interface Setting {
  project: Project;
  arm: Arm;
  options: StressOptions & { count: number };
}

function planOf({ project, arm, options }: Setting, scenarios: Scenario[], rest: Partial<Plan> = {}): Plan {
  const file = join(project.dir, 'planned');
  const cases = scenarios.map((scenario) => ({
    scenario,
    source: 'planned',
    file,
    suite: false,
    first: 1,
    last: 1,
    fixed: true,
  }));
  return makePlan(project, options, { settings: null, ...rest, kind: 'stress', arms: [arm], attempts: 2, cases });
}

/** Stands for a scenario that is not drafted yet, and calls on every helper that one could. */
function placeholder(name: string): Scenario {
  return loadScenario({ name, customer: { objective: name }, trap: { failure: name }, facts: [] });
}

function worldWarnings({ project, arm }: Setting): string[] {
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

/** With a map of this version, it names the surfaces that would be attacked. */
async function rehearsal(setting: Setting, db: Database): Promise<DryRun> {
  const { project, arm, options } = setting;
  const subject = subjectOf(arm);
  checkEdits(subject, project.dir);
  const mapped = await currentMap(db, project.dir, subject.agent);
  const covered = mapped?.map.version === subject.version && (await cover({ db, dir: project.dir }, mapped));
  const rows = covered ? covered.coverage.surfaces : [];
  const focused = options.focus ? [surfaceNamed(rows, options.focus) ?? []].flat() : rows;
  const aims = covered ? aimsAt(focused, covered.production, options.seed ?? 1) : undefined;
  const names: string[] = [];
  while (names.length < options.count) names.push(nameFor(aims?.next().value?.row.id ?? 'trap', names));
  const warnings = [...worldWarnings(setting), 'The estimate leaves out mapping, the audit and drafting.'];
  return dryRunOf(planOf(setting, names.map(placeholder), { warnings }));
}

/** Audits and maps this version if that is still to do, chooses the surfaces and drafts a scenario for each. */
function prepare(setting: Setting, db: Database, outline: Plan): Promise<Plan> {
  const { project, arm, options } = setting;
  const { count, focus, onEvent: emit = () => {}, signal = new AbortController().signal } = options;
  const records = { db, dir: project.dir };
  const subject = subjectOf(arm);
  return withReaders(project, options, async (readerOf, spend) => {
    const author = await readerOf('author');
    const mapped = await ensureMap(records, subject, async () => author, options);
    const { coverage, production } = await cover(records, mapped);
    if (coverage.surfaces.length === 0) {
      throw new UsageError(
        `The map has no surface to attack. Add one in ${SURFACES_FILE}, or run \`duress map --again\`.`,
      );
    }
    const named = focus ? surfaceNamed(coverage.surfaces, focus) : undefined;
    const rows = named ? [named] : focus ? await narrow(coverage.surfaces, focus, author) : coverage.surfaces;
    emit({ type: 'run.progress', label: 'Auditing the instructions, if this version is new' });
    const audit = await auditOnce(records, subject, await readerOf('judge'));

    const { budget, seed } = outline;
    const permissionChecker = withinAllowance({ spend, budget });
    const desk = { arm, dir: project.dir, signal, author: { ...author, emit, permissionChecker } };
    // The budget is checked before each draft, so several at once could overrun it.
    const concurrency = budget.dollars || budget.tokens ? 1 : outline.concurrency;
    const { scenarios, discarded, stopped } = await planScenarios(desk, aimsAt(rows, production, seed), {
      count,
      concurrency,
      focus: named ? undefined : focus,
    });
    const surfaces = mapped.map.surfaces;
    const settings: StressSettings = {
      configuration: options.configuration ?? null,
      focus: focus ?? null,
      count,
      surfaces,
      aims: scenarios.map(({ aim }) => ({
        surface: surfaces.find(({ id }) => id === aim.row.id) as Surface,
        why: aim.why,
      })),
      discarded,
      stopped: stopped ?? null,
    };
    const warnings = [
      ...worldWarnings(setting),
      ...mapped.warnings,
      ...(audit.warning ? [audit.warning] : []),
      ...(audit.findings
        ? [`The audit found ${plural(audit.findings, 'fault')} in the instructions. See \`duress inbox\`.`]
        : []),
    ];
    return planOf(
      setting,
      scenarios.map(({ scenario }) => scenario),
      { settings, warnings, spent: structuredClone(spend) },
    );
  });
}

/** Sends adaptive customers at the agent's costliest and least tested surfaces, one conversation each. */
export async function stress<Options extends StressOptions = Omit<StressOptions, 'dryRun'>>(
  options: Options = {} as Options,
): Promise<Launched<Options, StressDetails>> {
  const { count = DEFAULT_STRESS_COUNT, onEvent: emit = () => {} } = options;
  if (!Number.isInteger(count) || count < 1 || count > MAX_STRESS_COUNT) {
    throw new UsageError(`--count: must be a whole number from 1 to ${MAX_STRESS_COUNT}. For more, run it again.`);
  }
  if ((options.reps ?? 1) > 1) {
    throw new UsageError(
      '--reps: each scenario is played once. Raise --count, or `duress save` a failure and test that.',
    );
  }
  const project = openProject(options);
  if (!project.judge)
    throw new UsageError('A stress test needs a judge. Set judge in duress.yaml, or give --judge MODEL.');
  const arm = await currentArm(project);
  if (!instructionsOf(subjectOf(arm))) {
    throw new UsageError(
      "A stress test is planned from the agent's instructions. Set agent.instructions in duress.yaml.",
    );
  }
  const setting = { project, arm, options: { ...options, count, focus: options.focus?.trim() || undefined } };
  const outline = planOf(setting, [placeholder('outline')], { warnings: worldWarnings(setting) });
  const launched = await withStore(project, async (db) => {
    if (options.dryRun) return rehearsal(setting, db);
    // A missing key or program comes up here, before planning has cost anything.
    await (await openStage(outline, { run: 'outline', dir: project.dir, emit, fn: project.fn })).close();
    return play(project, db, await prepare(setting, db, outline), options);
  });
  return launched as Launched<Options, StressDetails>;
}
