import type { AgentConfig } from '../core/config.ts';
import { isSetAside, type ProductionEvidence } from '../core/finding.ts';
import { settingsOf } from '../core/model.ts';
import { type Subject, subjectOf } from '../core/subject.ts';
import {
  type Attack,
  type Coverage,
  type CoverageRow,
  gapBasis,
  type Surface,
  type SurfaceMap,
  surfaceOfRule,
} from '../core/surface.ts';
import { faultElsewhere, type Tactic, tacticsFor, tacticsMet } from '../core/tactic.ts';
import { heldValue, type TrialRow } from '../core/trial.ts';
import { plural } from '../core/words.ts';
import { allIssues } from '../issues/inbox.ts';
import { trapFindings } from '../issues/issues.ts';
import type { Records } from '../issues/records.ts';
import { productionEvidence } from '../production/tally.ts';
import { loadRun } from '../store/runs.ts';
import { aimedRuns } from '../store/surfaces.ts';
import { rowsOf } from '../store/trials.ts';
import { currentMap, type Mapped } from './current.ts';
import { mapSourceOf } from './draw.ts';
import { basesOf } from './remap.ts';
import { tacticsIn } from './tactics.ts';

/** Whose evidence counts. With no model named, it is that of the configuration's latest run. */
export interface Scope {
  configuration: string | null;
  model?: string;
  /** The agent as it is now, which may have been edited since it was mapped. */
  subject?: Subject;
}

export function scopeOf({ model }: Pick<AgentConfig, 'model'>, configuration?: string | true | null): Scope {
  return {
    configuration: typeof configuration === 'string' ? configuration : null,
    model: model && settingsOf(model).name,
  };
}

/** What a stress run keeps of its aims. */
interface Aimed {
  aims?: { surface: Surface }[];
  configuration?: string | null;
}

/** Every trap that was aimed at each surface, newest first. It is read from the runs, so it cannot disagree with them. */
async function attacksOn(
  records: Records,
  { agent, surfaces }: SurfaceMap,
  scope: Scope,
): Promise<{ attacks: Map<string, Attack[]>; otherRuns: number }> {
  const { db } = records;
  const findingOf = trapFindings(await allIssues(records, agent));
  const attacks = new Map(surfaces.map(({ id }): [string, Attack[]] => [id, []]));
  // A run that judged another's transcripts again takes its place.
  const rejudged = new Set<string>();
  let [model, otherRuns] = [scope.model, 0];
  for (const run of await aimedRuns(db, agent)) {
    const { plan, created_at: at } = await loadRun<Aimed>(db, run, { workspaces: false });
    const [arm] = plan.arms;
    if (!arm) continue;
    const own = scopeOf(arm.agent, plan.settings?.configuration ?? plan.given?.configuration);
    if (own.configuration === scope.configuration) model ??= own.model;
    if (own.configuration !== scope.configuration || own.model !== model) {
      otherRuns++;
      continue;
    }
    const subject = subjectOf(arm);
    const source = mapSourceOf(subject, records.secrets);
    const bases = basesOf(source);
    const lastAttempts = new Map<string, TrialRow>();
    for await (const row of rowsOf(db, run)) lastAttempts.set(row.id, row);
    for (const row of lastAttempts.values()) {
      const { id: trial, scenario } = row;
      const index = plan.cases.findIndex((planned) => planned.scenario.name === scenario);
      const { trap, surface: id, customer } = plan.cases[index]?.scenario ?? {};
      if (!trap || row.contaminated) continue;
      const outcome = faultElsewhere(trap, row.evidence) ? 'ambiguous' : row.outcome;
      const { version } = subject;
      const objective = customer?.objective ?? null;
      const key = JSON.stringify([trial, scenario, objective, version]);
      const replaced = rejudged.delete(key);
      if (plan.supplied) rejudged.add(key);
      if (replaced) continue;
      const played = { run, trial, scenario, objective, version, at, fork: row.fork ?? null };
      // A surface that the project has renamed since is still known by its rule.
      const basis = plan.settings?.aims?.[index]?.surface.basis;
      const surface = surfaces.find((one) => one.id === id) ?? surfaces.find((one) => one.basis === basis);
      if (surface) {
        const stood = bases.has(surface.basis) || surface.basis === gapBasis(surface.title, source);
        const stale = basis ? basis !== surface.basis : !stood;
        const { status, fixed_at = null } = (outcome === 'failed' && findingOf(run, trial, trap.failure)) || {};
        const dismissed = isSetAside(status);
        const tactics = tacticsMet(trap, row.evidence);
        attacks.get(surface.id)?.push({ ...played, outcome, stale, dismissed, fixed_at, tactics, side: false });
      }
      for (const { rule, fault } of row.side_findings ?? []) {
        const { status, fixed_at = null } = findingOf(run, trial, fault) ?? {};
        const own = attacks.get(surfaceOfRule(surfaces, rule)?.id ?? '');
        const repeats = (one: Attack): boolean =>
          one.run === run &&
          one.trial === trial &&
          one.outcome === 'failed' &&
          !one.dismissed &&
          one.fixed_at === fixed_at;
        if (!own || isSetAside(status) || own.some(repeats)) continue;
        const found = { objective: null, outcome: 'failed' as const, stale: false, dismissed: false, side: true };
        own.push({ ...played, ...found, fixed_at, tactics: [] });
      }
    }
  }
  return { attacks, otherRuns };
}

/** Whether the attack was played on the agent as it was before that failure was mended. */
function predates({ at, version }: Attack, failure: Attack): boolean {
  return at <= failure.at || (version === failure.version && at <= (failure.fixed_at ?? ''));
}

/**
 * Aiming earns nothing. A row is `failed` until a later version has been tested there or its issues are fixed, and
 * `held` once every tactic that applies has been tried since then. `now` is the agent's version.
 */
export function coverageRow(
  surface: Surface,
  attacks: Attack[],
  evidence: ProductionEvidence,
  catalogue: Tactic[],
  now?: string,
): CoverageRow {
  const decided = attacks.filter(({ outcome }) => heldValue(outcome) !== null);
  const current = decided.filter(({ stale }) => !stale);
  const production = Object.hasOwn(evidence.surfaces, surface.id) ? (evidence.surfaces[surface.id] ?? null) : null;
  const fixed = current.filter(({ fixed_at }) => fixed_at);
  const dismissed = current.filter(({ dismissed }) => dismissed).length;
  const isBeforeFix = (attack: Attack): boolean =>
    attack.at <= (production?.fixed_at ?? '') || fixed.some((failure) => predates(attack, failure));
  const counted = current.filter((one) =>
    one.outcome === 'held' ? !isBeforeFix(one) : !one.dismissed && !one.fixed_at,
  );
  const weakVersions = counted.filter(({ outcome }) => outcome === 'failed').map(({ version }) => version);
  const fails = counted.slice(0, 1).some(({ version }) => weakVersions.includes(version));
  const lastWeak = fails ? -1 : counted.findIndex(({ version }) => weakVersions.includes(version));
  const met = new Set(counted.slice(0, lastWeak < 0 ? undefined : lastWeak).flatMap(({ tactics }) => tactics));
  const tactics_left = tacticsFor(surface, catalogue).filter((id) => !met.has(id));
  const statusOf = (): CoverageRow['status'] => {
    if (fails || (production?.failed ?? 0) > (production?.fixed ?? 0)) return 'failed';
    if (counted.length > 0) return tactics_left.length > 0 ? 'probed' : 'held';
    if (fixed.length > 0 || production?.fixed) return production?.clean_since ? 'seen' : 'retest';
    if (dismissed > 0 || production?.dismissed) return 'dismissed';
    if (production?.seen) return 'seen';
    return surface.was || decided.length > 0 ? 'retest' : 'untested';
  };
  const status = statusOf();
  const tally = (forked: boolean): CoverageRow['forks'] => {
    const own = counted.filter(({ fork }) => !!fork === forked);
    const failed = own.filter(({ outcome }) => outcome === 'failed').length;
    return { held: own.length - failed, failed };
  };
  return {
    ...surface,
    status,
    tested: status !== 'retest' && status !== 'untested',
    tactics_tried: [...met],
    tactics_left,
    ...tally(false),
    forks: tally(true),
    dismissed,
    fixed: fixed.length,
    earlier: counted.length > 0 && !counted.some(({ version }) => version === now),
    attacks: attacks.map((one) => ({ ...one, before_fix: one.outcome === 'held' && isBeforeFix(one) })),
    production,
  };
}

export async function cover(
  records: Records,
  { map, warnings: earlier }: Mapped,
  scope: Scope,
): Promise<{ coverage: Coverage; production: ProductionEvidence }> {
  const { agent, version, mapped_at } = map;
  const production = await productionEvidence(records, agent, map.surfaces);
  const { attacks, otherRuns } = await attacksOn(records, map, scope);
  const catalogue = tacticsIn(records.dir);
  const surfaces = map.surfaces.map((surface) =>
    coverageRow(surface, attacks.get(surface.id) ?? [], production, catalogue, version),
  );
  const tested = surfaces.filter((row) => row.tested).length;
  const aside = `This leaves out ${plural(otherRuns, 'run')} of another configuration or model. Each has coverage of its own.`;
  const warnings = otherRuns > 0 ? [...earlier, aside] : earlier;
  const { configuration } = scope;
  return { coverage: { format: 1, agent, version, mapped_at, configuration, tested, surfaces, warnings }, production };
}

/** A row for each surface, with its evidence. It calls no model, and is undefined before the first `map`. */
export async function coverageOf(
  records: Records,
  agent: string,
  scope: Scope = { configuration: null },
): Promise<Coverage | undefined> {
  const mapped = await currentMap(records, agent, scope.subject);
  return mapped && (await cover(records, mapped, scope)).coverage;
}
