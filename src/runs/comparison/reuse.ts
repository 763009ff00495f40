import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { execa } from 'execa';
import { ADAPTERS } from '../../agents/coding/adapters.ts';
import { moduleOf } from '../../agents/tools/tool.ts';
import { type AgentSpec, type CliType, isCliType } from '../../core/config.ts';
import { hashOf } from '../../core/hash.ts';
import { type ModelSpec, settingsOf } from '../../core/model.ts';
import { type Plan, partsOf } from '../../core/plan.ts';
import { listOf } from '../../core/words.ts';
import { builtInSources } from '../../models/prompts.ts';
import { ownManifest } from '../../project/manifest.ts';
import { fingerprint, scorerPaths, withNeighbours } from '../../project/packs/fingerprint.ts';
import { listRuns, loadRun } from '../../store/runs.ts';
import type { Database } from '../../store/schema.ts';
import { attemptsOf, rowsOf } from '../../store/trials.ts';
import type { Context } from '../context.ts';
import type { Planned } from '../feature.ts';
import { callsOn, cliOf, HELPERS } from '../roles.ts';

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

async function keysOf(plan: Plan, dir: string): Promise<NonNullable<Keyed['keys']>> {
  const { version } = ownManifest();
  const endpoints = Object.entries(process.env).filter(([name]) => /_BASE_URL$|^OLLAMA_HOST$/.test(name));
  const shared = hashOf([version, builtInSources(), plan.prompts, plan.seed, plan.unconfined, endpoints.sort()]);
  const helpers = await Promise.all(HELPERS.map((role) => modelKey(plan[role], dir)));
  const agents = new Map<AgentSpec, string | null>();
  for (const { agent } of plan.arms) if (!agents.has(agent)) agents.set(agent, await agentKey(agent, dir));
  return plan.cases.map(({ scenario, workspace }) => {
    // A pinned command names its commit, and so its scorers.
    const pinned = JSON.stringify(scenario).includes('$DURESS_PROJECT/.duress/scorers/');
    const scorers = pinned ? [] : scorerPaths(scenario);
    const called = HELPERS.map((role, index) => (callsOn(role, scenario) ? helpers[index] : null));
    const own = scorers && hashOf([shared, scenario, workspace, called, fingerprint(dir, scorers)]);
    return plan.arms.map(
      ({ agent, pack }) => own && (agents.get(agent) ?? null) && hashOf([own, agents.get(agent), pack]),
    );
  });
}

/** Where the newest usable trial of each key and rep is. Only originals count, so that reuse never makes one younger. */
async function storedTrials(db: Database, wanted: Set<string>, days: number): Promise<Map<string, [string, string]>> {
  const since = new Date(Math.max(0, Date.now() - days * 86_400_000)).toISOString();
  const found = new Map<string, [run: string, trial: string]>();
  for (const head of await listRuns(db)) {
    if (head.created_at < since || !['compare', 'ablate'].includes(head.kind)) continue;
    const { plan } = await loadRun<Keyed>(db, head.id);
    const { keys = [] } = plan.settings;
    if (plan.supplied || !keys.flat().some((key) => key && wanted.has(key))) continue;
    const cases = new Map(plan.cases.map(({ scenario }, index) => [scenario.name, keys[index]]));
    for await (const row of rowsOf(db, head.id)) {
      const key = cases.get(row.scenario)?.[plan.arms.findIndex(({ name }) => name === row.arm)];
      const usable = key && wanted.has(key) && !row.reused_from && !row.contaminated && row.outcome !== 'error';
      if (usable && !found.has(`${key} ${row.rep}`)) found.set(`${key} ${row.rep}`, [head.id, row.id]);
    }
  }
  return found;
}

/** Keys a plan's trials for later runs, and with `reuse` lets rep k of M and N be an earlier run's rep k. */
export async function withReuse<Settings extends Keyed>(
  { project, store }: Context,
  unkeyed: Plan<Settings>,
  { reuse, maxAge = project.config.compare?.max_age_days ?? DEFAULT_MAX_AGE_DAYS }: ReuseOptions,
): Promise<Planned<Settings>> {
  const keys = await keysOf(unkeyed, project.dir);
  const plan = { ...unkeyed, settings: { ...unkeyed.settings, keys } };
  if (!reuse) return { plan };
  const blind = plan.cases.filter((_, index) => !keys[index]?.[0]).map(({ scenario }) => scenario.name);
  if (blind.length > 0) {
    plan.warnings = [
      ...plan.warnings,
      `No trial of ${listOf(blind)} is reused, since Duress cannot tell whether its code has changed: ` +
        'your own agent, an MCP server, or a command that does not name its files as $DURESS_PROJECT/PATH.',
    ];
  }
  let stored: ReturnType<typeof storedTrials> | undefined;
  const taken = new Set<string>();
  return {
    plan,
    async reuse(job) {
      const db = await store();
      const { arm, key } = partsOf(plan, job);
      const slot = `${keys[job.case]?.[job.arm]} ${job.rep}`;
      if (!REUSING_ARMS.includes(arm.name) || taken.has(slot)) return undefined;
      taken.add(slot);
      stored ??= storedTrials(db, new Set(keys.flat().filter((own) => own !== null)), maxAge);
      const place = (await stored).get(slot);
      const trial = place && (await attemptsOf(db, ...place)).at(-1);
      return trial && { ...trial, ...key, reused_from: place[0] };
    },
  };
}
