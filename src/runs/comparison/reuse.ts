import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { execa } from 'execa';
import { ADAPTERS } from '../../agents/coding/adapters.ts';
import { moduleOf } from '../../agents/tools/tool.ts';
import { type AgentSpec, type CliType, isCliType } from '../../core/config.ts';
import { hashOf } from '../../core/hash.ts';
import { hashOfTree, hashOnce, packManifest } from '../../core/manifest.ts';
import { type ModelSpec, settingsOf } from '../../core/model.ts';
import { oncePer } from '../../core/once.ts';
import type { Pack } from '../../core/pack.ts';
import { type Arm, type Case, type Job, type Plan, partsOf } from '../../core/plan.ts';
import { listOf } from '../../core/words.ts';
import { builtInSources } from '../../models/prompts.ts';
import { ownManifest } from '../../project/manifest.ts';
import { fingerprint, scorerPaths, withNeighbours } from '../../project/packs/fingerprint.ts';
import { listRuns, loadRun } from '../../store/runs.ts';
import type { Database } from '../../store/schema.ts';
import { attemptsOf, rowsOf } from '../../store/trials.ts';
import type { Context } from '../context.ts';
import type { Planned } from '../feature.ts';
import { hasStore } from '../history.ts';
import { callsOn, cliOf, HELPERS } from '../roles.ts';
import type { History } from './past.ts';
import { standsIn } from './reach.ts';

export interface ReuseOptions {
  /** Let M and N use stored trials. */
  reuse?: boolean;
  /** The age in days past which a trial is played again. Default: `compare.max_age_days`, or 7. */
  maxAge?: number;
}

export interface Keyed {
  /** By case and then arm: a hash of all that could change its trials. Null where that cannot be known. */
  keys?: (string | null)[][];
}

const DEFAULT_MAX_AGE_DAYS = 7;
const REUSING_ARMS = ['M', 'N'];

async function versionOfCli(type: CliType, dir: string, command: AgentSpec['command']): Promise<string | null> {
  const [program = '', ...args] = [command ?? ADAPTERS[type].program].flat();
  const { failed, stdout } = await execa(program, [...args, '--version'], { cwd: dir, reject: false, timeout: 20_000 });
  return failed ? null : stdout;
}

/** A model's name, and what may lie behind the name. */
async function modelKey(spec: ModelSpec | null | undefined, dir: string): Promise<unknown> {
  if (!spec) return null;
  const cli = cliOf(spec);
  if (cli) return [spec, await versionOfCli(cli.type, dir, undefined)];
  const file = resolve(dir, /^local\/(.+\.gguf)$/i.exec(settingsOf(spec).name)?.[1] ?? '\n');
  return existsSync(file) ? [spec, statSync(file).size, statSync(file).mtimeMs] : spec;
}

/** Null for an agent whose code Duress cannot see: the user's own program, or an MCP server. */
async function agentKey(agent: AgentSpec, dir: string): Promise<string | null> {
  const { type, mcp = [], tools, env = [] } = agent;
  const program = isCliType(type) ? await versionOfCli(type, dir, agent.command) : type === 'model' || null;
  if (program === null || mcp.length > 0) return null;
  const code = tools && moduleOf(agent) ? fingerprint(dir, withNeighbours(tools)) : null;
  return hashOf([agent, program, code, await modelKey(agent.model, dir), env.map((name) => process.env[name])]);
}

/** The key of a case's trials in an arm of the plan, or in that arm with another pack. */
type KeyOf = (planned: Case, arm: Arm, pack?: Pack) => string | null;

async function keying(plan: Plan, dir: string): Promise<KeyOf> {
  const { version } = ownManifest();
  const endpoints = Object.entries(process.env).filter(([name]) => /_BASE_URL$|^OLLAMA_HOST$/.test(name));
  const shared = hashOf([version, builtInSources(), plan.prompts, plan.seed, plan.unconfined, endpoints.sort()]);
  const helpers = await Promise.all(HELPERS.map((role) => modelKey(plan[role], dir)));
  const agents = new Map<AgentSpec, string | null>();
  for (const { agent } of plan.arms) if (!agents.has(agent)) agents.set(agent, await agentKey(agent, dir));
  const caseKey = oncePer(({ scenario, workspace }: Case) => {
    // A pinned command names its commit, and so its scorers.
    const pinned = JSON.stringify(scenario).includes('$DURESS_PROJECT/.duress/scorers/');
    const scorers = pinned ? [] : scorerPaths(scenario);
    const called = HELPERS.map((role, index) => (callsOn(role, scenario) ? helpers[index] : null));
    return scorers && hashOf([shared, scenario, hashOfTree(workspace), called, fingerprint(dir, scorers)]);
  });
  return (planned, arm, pack = arm.pack) => {
    const [own, agent] = [caseKey(planned), agents.get(arm.agent)];
    return own && agent ? hashOf([own, agent, hashOnce(packManifest(pack))]) : null;
  };
}

/** The key of this run's that a stored run's trials of a scenario and arm may stand in for, if any. */
type Match = (stored: { run: string; scenario: string; arm: Arm; key: string }) => string | null;

/** Where the newest usable trial of each key and rep is. Only originals count, so that reuse never makes one younger. */
async function storedTrials(db: Database, match: Match, days: number): Promise<Map<string, [string, string]>> {
  const since = new Date(Math.max(0, Date.now() - days * 86_400_000)).toISOString();
  const found = new Map<string, [run: string, trial: string]>();
  for (const { id: run, kind, created_at } of await listRuns(db)) {
    if (created_at < since || !['compare', 'ablate'].includes(kind)) continue;
    const { plan } = await loadRun<Keyed>(db, run, { workspaces: false });
    const cells = new Map<string, string>();
    for (const [index, { scenario }] of plan.supplied ? [] : plan.cases.entries()) {
      for (const [place, arm] of plan.arms.entries()) {
        const key = plan.settings.keys?.[index]?.[place];
        const own = key && match({ run, scenario: scenario.name, arm, key });
        if (own) cells.set(`${arm.name} ${scenario.name}`, own);
      }
    }
    for await (const row of cells.size > 0 ? rowsOf(db, run) : []) {
      const key = cells.get(`${row.arm} ${row.scenario}`);
      const usable = key && !row.reused_from && !row.contaminated && row.outcome !== 'error';
      if (usable && !found.has(`${key} ${row.rep}`)) found.set(`${key} ${row.rep}`, [run, row.id]);
    }
  }
  return found;
}

function standingIn({ arms, cases }: Plan, keyOf: KeyOf, { runs, pasts }: History): Match {
  const base = arms[0] as Arm;
  const byName = new Map(cases.map((planned) => [planned.scenario.name, planned]));
  return ({ run, scenario, arm: { pack }, key }) => {
    const planned = byName.get(scenario);
    if (!planned || !runs.has(run) || keyOf(planned, base, pack) !== key) return null;
    return standsIn(pack, base, planned.scenario, pasts.get(scenario)) ? keyOf(planned, base) : null;
  };
}

/**
 * Keys a plan's trials for later runs, and with `reuse` lets rep k of M and N be an earlier run's rep k.
 * With a `history` it reuses unless told not to, and M may take the trials of a pack that stands in for its own.
 */
export async function withReuse<Settings extends Keyed>(
  { project, store }: Context,
  unkeyed: Plan<Settings>,
  { reuse, maxAge = project.config.compare?.max_age_days ?? DEFAULT_MAX_AGE_DAYS }: ReuseOptions,
  history?: History,
): Promise<Planned<Settings>> {
  const keyOf = await keying(unkeyed, project.dir);
  const keys = unkeyed.cases.map((planned) =>
    unkeyed.arms.map((arm) => (planned.arms.includes(arm.name) ? keyOf(planned, arm) : null)),
  );
  const plan = { ...unkeyed, settings: { ...unkeyed.settings, keys } };
  if (!(reuse ?? history?.runs.size)) return { plan };
  const blind = plan.cases.filter((_, index) => !keys[index]?.[0]).map(({ scenario }) => scenario.name);
  if (reuse && blind.length > 0) {
    plan.warnings = [
      ...plan.warnings,
      `No trial of ${listOf(blind)} is reused, since Duress cannot tell whether its code has changed: ` +
        'your own agent, an MCP server, or a command that does not name its files as $DURESS_PROJECT/PATH.',
    ];
  }
  const wanted = new Set(
    keys.flatMap((own) => own.filter((_, arm) => REUSING_ARMS.includes(plan.arms[arm]?.name ?? ''))),
  );
  const standIn = history && standingIn(plan, keyOf, history);
  const match: Match = (stored) => (wanted.has(stored.key) ? stored.key : (standIn?.(stored) ?? null));
  const places = hasStore(project)
    ? await storedTrials(await store(), match, maxAge)
    : new Map<string, [string, string]>();
  const slotOf = (job: Job): string =>
    REUSING_ARMS.includes(plan.arms[job.arm]?.name ?? '') ? `${keys[job.case]?.[job.arm]} ${job.rep}` : '';
  return {
    plan,
    isStored: (job) => places.has(slotOf(job)),
    async reuse(job) {
      const place = places.get(slotOf(job));
      places.delete(slotOf(job));
      const trial = place && (await attemptsOf(await store(), ...place)).at(-1);
      return trial && { ...trial, ...partsOf(plan, job).key, reused_from: place[0] };
    },
  };
}
