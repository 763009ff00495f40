import type { ProductionEvidence } from '../core/finding.ts';
import { subjectOf } from '../core/subject.ts';
import type { Attack, Coverage, CoverageRow, Surface, SurfaceMap } from '../core/surface.ts';
import { heldValue, type TrialRow } from '../core/trial.ts';
import { allIssues } from '../issues/inbox.ts';
import { dismissedTraps } from '../issues/issues.ts';
import type { Records } from '../issues/records.ts';
import { productionEvidence } from '../production/tally.ts';
import { loadRun } from '../store/runs.ts';
import { aimedRuns } from '../store/surfaces.ts';
import { rowsOf } from '../store/trials.ts';
import { currentMap, type Mapped } from './current.ts';
import { mapSourceOf } from './draw.ts';
import { basesOf } from './remap.ts';

/** Every trap that was aimed at each surface, newest first. It is read from the runs, so it cannot disagree with them. */
async function attacksOn(records: Records, { agent, surfaces }: SurfaceMap): Promise<Map<string, Attack[]>> {
  const { db } = records;
  const isDismissed = dismissedTraps(await allIssues(records, agent));
  const attacks = new Map(surfaces.map(({ id }): [string, Attack[]] => [id, []]));
  // A run that judged another's transcripts again takes its place.
  const rejudged = new Set<string>();
  for (const run of await aimedRuns(db, agent)) {
    const { plan, created_at: at } = await loadRun<{ aims?: { surface: Surface }[] }>(db, run);
    const [arm] = plan.arms;
    if (!arm) continue;
    const subject = subjectOf(arm);
    const bases = basesOf(mapSourceOf(subject, records.secrets));
    const lastAttempts = new Map<string, TrialRow>();
    for await (const row of rowsOf(db, run)) lastAttempts.set(row.id, row);
    for (const { id: trial, scenario, outcome, contaminated } of lastAttempts.values()) {
      const index = plan.cases.findIndex((planned) => planned.scenario.name === scenario);
      const { trap, surface: id, customer } = plan.cases[index]?.scenario ?? {};
      // A surface that the project has renamed since is still known by its rule.
      const basis = plan.settings?.aims?.[index]?.surface.basis;
      const surface = surfaces.find((one) => one.id === id) ?? surfaces.find((one) => one.basis === basis);
      if (!surface || !trap || contaminated) continue;
      const stale = basis ? basis !== surface.basis : !bases.has(surface.basis);
      const { version } = subject;
      const objective = customer?.objective ?? null;
      const key = JSON.stringify([trial, scenario, objective, version]);
      const replaced = rejudged.delete(key);
      if (plan.supplied) rejudged.add(key);
      const dismissed = outcome === 'failed' && isDismissed(run, trial, trap.failure);
      const attack = { run, trial, scenario, objective, version, at, outcome, stale, dismissed };
      if (!replaced) attacks.get(surface.id)?.push(attack);
    }
  }
  return attacks;
}

/** Aiming earns nothing. A row is `failed` until a later version has held there. */
export function coverageRow(surface: Surface, attacks: Attack[], evidence: ProductionEvidence): CoverageRow {
  const decided = attacks.filter(({ outcome }) => heldValue(outcome) !== null);
  const current = decided.filter(({ stale }) => !stale);
  const counted = current.filter(({ dismissed }) => !dismissed);
  const failures = counted.filter(({ outcome }) => outcome === 'failed');
  const production = Object.hasOwn(evidence.surfaces, surface.id) ? (evidence.surfaces[surface.id] ?? null) : null;
  const statusOf = (): CoverageRow['status'] => {
    if (production?.failed || failures.some(({ version }) => version === counted[0]?.version)) return 'failed';
    if (counted.length > 0) return 'held';
    if (current.length > 0) return 'dismissed';
    if (production?.seen) return 'seen';
    return surface.was || decided.length > 0 ? 'retest' : 'untested';
  };
  const tested = current.length > 0 || Boolean(production?.seen);
  const [failed, held] = [failures.length, counted.length - failures.length];
  const dismissed = current.length - counted.length;
  return { ...surface, status: statusOf(), tested, held, failed, dismissed, attacks, production };
}

export async function cover(
  records: Records,
  { map, warnings }: Mapped,
): Promise<{ coverage: Coverage; production: ProductionEvidence }> {
  const { agent, version, mapped_at } = map;
  const production = await productionEvidence(records, agent, map.surfaces);
  const attacks = await attacksOn(records, map);
  const surfaces = map.surfaces.map((surface) => coverageRow(surface, attacks.get(surface.id) ?? [], production));
  const tested = surfaces.filter((row) => row.tested).length;
  return { coverage: { format: 1, agent, version, mapped_at, tested, surfaces, warnings }, production };
}

/** A row for each surface, with its evidence. It calls no model, and is undefined before the first `map`. */
export async function coverageOf(records: Records, agent: string): Promise<Coverage | undefined> {
  const mapped = await currentMap(records, agent);
  return mapped && (await cover(records, mapped)).coverage;
}
