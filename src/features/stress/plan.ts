import { moduleOf } from '../../agents/tools/tool.ts';
import { UsageError } from '../../core/errors.ts';
import { loadScenario } from '../../core/load-scenario.ts';
import type { Arm, Case, Plan } from '../../core/plan.ts';
import { MOST_RECORDS } from '../../core/records.ts';
import { redact } from '../../core/redact.ts';
import { FRICTIONS, type Friction, type Scenario } from '../../core/scenario.ts';
import { instructionsOf, type Subject, subjectOf } from '../../core/subject.ts';
import { suggest } from '../../core/suggest.ts';
import { DEFAULT_STRESS_COUNT, MAX_STRESS_COUNT } from '../../core/surface.ts';
import { plural } from '../../core/words.ts';
import { auditUnlessDone } from '../../issues/audit-once.ts';
import { recordsIn } from '../../issues/records.ts';
import { tellWebhook } from '../../issues/webhook.ts';
import type { Project } from '../../project/project.ts';
import { currentArm } from '../../runs/arms.ts';
import type { Context, RunOptions } from '../../runs/context.ts';
import type { Planned } from '../../runs/feature.ts';
import { openPlan } from '../../runs/open-plan.ts';
import { makePlan } from '../../runs/plan/plan.ts';
import { demand } from '../../runs/pool.ts';
import { recordVersion } from '../../store/versions.ts';
import { recordsOf } from '../../surfaces/briefing.ts';
import { cover, scopeOf } from '../../surfaces/coverage.ts';
import { currentMap, ensureMap } from '../../surfaces/current.ts';
import { checkEdits, SURFACES_FILE } from '../../surfaces/edits.ts';
import { tacticsIn } from '../../surfaces/tactics.ts';
import { fittingFrictions, frictionWeights, targetsOf } from './aim.ts';
import { caseOf, nameFor, narrow, surfaceNamed } from './drafting.ts';
import { chosenFor } from './rounds.ts';
import type { StressSettings } from './settings.ts';

export interface StressOptions extends RunOptions {
  /** How many conversations. Default 8, at most 24. */
  count?: number;
  /** A surface's id, or what to test in free text. */
  focus?: string;
  /** Go on until every surface has met its tactics. It needs a budget, and takes the place of `count`. */
  untilCovered?: boolean;
  /** The frictions to draw from, or `['none']`. Default: those that fit the channel. */
  frictions?: string[];
}

/** Bounds a run that goes on until it has covered the map. */
const MOST_TO_COVER = 1000;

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
async function placeholders(context: Context, subject: Subject, plan: Plan<StressSettings>): Promise<Case[]> {
  const { count, focus, configuration, tactics, untilCovered } = plan.settings;
  const records = await recordsIn(context);
  checkEdits(subject, context.project);
  const mapped = await currentMap(records, subject.agent);
  const covered =
    mapped?.map.version === subject.version &&
    (await cover(records, mapped, scopeOf(context.project.agent, configuration)));
  const surfaces = covered ? covered.coverage.surfaces : [];
  const rows = focus ? [surfaceNamed(surfaces, focus) ?? []].flat() : surfaces;
  const targets = covered ? targetsOf(covered.coverage, tactics, rows) : [];
  const settings = { ...plan.settings, surfaces, targets, count: MOST_TO_COVER, untilCovered: false };
  const ids = chosenFor({ ...plan, settings }, []).map(({ target }) => target.id);
  // It takes two conversations at the least to try every tactic.
  const size = untilCovered ? 2 * ids.length || MAX_STRESS_COUNT : count;
  const names: string[] = [];
  while (names.length < size) names.push(nameFor(ids[names.length % ids.length] ?? 'trap', names));
  return names.map((name) => caseOf(placeholder(name)));
}

function frictionsNamed(names: string[]): Friction[] {
  return [...new Set(names.length > 0 ? names : [''])].map((name) => {
    const known = FRICTIONS.find((friction) => friction === name.trim().toLowerCase().replace(/[ -]/g, '_'));
    if (known) return known;
    throw new UsageError(`--frictions: there is no friction "${name}". ${suggest(name, [...FRICTIONS])}`);
  });
}

function checkOptions(options: StressOptions, project: Project): void {
  const { reps = 1, count = DEFAULT_STRESS_COUNT, untilCovered } = options;
  if (untilCovered && options.count !== undefined) throw new UsageError('Give --count or --until-covered, not both.');
  if (untilCovered && !options.budget && !options.tokenBudget)
    throw new UsageError('--until-covered: needs a limit. Give --budget DOLLARS or --token-budget N.');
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
  const { untilCovered = false, configuration = null } = options;
  const count = untilCovered ? MOST_TO_COVER : (options.count ?? DEFAULT_STRESS_COUNT);
  const focus = options.focus?.trim() || undefined;
  checkOptions(options, project);
  const frictions = options.frictions && frictionsNamed(options.frictions);
  const arm = await currentArm(project);
  const subject = subjectOf(arm);
  if (!instructionsOf(subject)) {
    throw new UsageError(
      "A stress test is planned from the agent's instructions. Set agent.instructions in duress.yaml.",
    );
  }
  const settings: StressSettings = {
    configuration,
    focus: focus ?? null,
    count,
    untilCovered,
    surfaces: [],
    targets: [],
    tactics: tacticsIn(project.dir),
    frictions: [],
    aims: [],
    queue: [],
    discarded: [],
    unvetted: false,
    stopped: null,
  };
  const warnings = worldWarnings(project, arm);
  const plan = makePlan(project, options, {
    kind: 'stress',
    arms: [arm],
    attempts: 2,
    cases: [],
    room: untilCovered ? MAX_STRESS_COUNT : count,
    settings,
    warnings,
  });
  if (options.dryRun) {
    const cases = await placeholders(context, subject, plan);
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
  await tellWebhook(records, subject.agent, context.signal);
  const mapped = await ensureMap(context, subject);
  const { coverage, production } = await cover(records, mapped, scopeOf(project.agent, configuration));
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
  const targets = targetsOf(coverage, settings.tactics, rows);
  if (
    untilCovered &&
    targets.every(({ priority, stands, tactics_left }) => !priority || stands || tactics_left.length === 0)
  )
    throw new UsageError(
      'Nothing is left to cover: each surface has failed or met its tactics. For new angles, use --count.',
    );
  await recordVersion(records.db, redact(subject, { secrets: project.secrets }));
  const audit = await auditUnlessDone(context, records, subject);
  const untold = await tellWebhook(records, subject.agent, context.signal);
  const found = audit.findings
    ? [`The audit found ${plural(audit.findings, 'fault')} in the instructions. See \`duress inbox\`.`]
    : [];
  const { channel = mapped.map.channel ?? 'chat', language = mapped.map.language } = arm.agent;
  return {
    plan: {
      ...plan,
      arms: [{ ...arm, agent: { ...arm.agent, channel, language } }],
      settings: {
        ...settings,
        theme,
        surfaces: mapped.map.surfaces,
        targets,
        frictions: frictionWeights(frictions ?? fittingFrictions(channel, production), production),
      },
      warnings: [...plan.warnings, ...mapped.warnings, ...audit.warnings, ...found, ...untold],
    },
  };
}
