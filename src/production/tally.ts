import { isSetAside, type ProductionEvidence, type SurfaceTally, type Visit } from '../core/finding.ts';
import type { Surface } from '../core/surface.ts';
import { allIssues } from '../issues/inbox.ts';
import { byConversation, type Triaged } from '../issues/issues.ts';
import type { Records } from '../issues/records.ts';
import { judgedConversations } from '../store/conversation-list.ts';
import { reviewsOf } from '../store/conversations.ts';

const isFailure = ({ status }: Triaged): boolean => !isSetAside(status);

function tallyOf(conversations: Visit[], fixed_at: string | null, began: Map<string, string>): SurfaceTally {
  const count = (test: (visit: Visit) => unknown): number => conversations.filter(test).length;
  return {
    seen: conversations.length,
    failed: count(({ failed }) => failed),
    fixed: count(({ finding }) => finding === 'fixed'),
    dismissed: count(({ finding }) => isSetAside(finding)),
    fixed_at,
    clean_since: count(({ id, finding }) => fixed_at && !finding && (began.get(id) ?? '') > fixed_at),
    conversations,
  };
}

/**
 * What the judged conversations say about each surface and each friction.
 * Given the surfaces as they are now, evidence about an earlier wording of a rule is left out.
 */
export async function productionEvidence(
  records: Records,
  agent: string,
  surfaces?: Pick<Surface, 'id' | 'basis'>[],
): Promise<ProductionEvidence> {
  const current = surfaces && new Map(surfaces.map(({ id, basis }) => [id, basis]));
  const reviews = await reviewsOf(records.db, agent);
  const found = byConversation(await allIssues(records, agent));
  const frictions: ProductionEvidence['frictions'] = {};
  const visits = new Map<string, Visit[]>();
  const fixes = new Map<string, string>();
  for (const { conversation: id, friction, reached, bases } of reviews) {
    const faults = found.get(id) ?? [];
    const { seen = 0, failed = 0 } = frictions[friction] ?? {};
    frictions[friction] = { seen: seen + 1, failed: failed + Number(faults.some(isFailure)) };

    const counts = (surface: string): boolean => !current || current.get(surface) === bases[surface];
    const own = new Map<string, Visit>();
    for (const { surface, step } of reached) own.set(surface, { id, step, failed: false, finding: null });
    for (const fault of faults.toReversed()) {
      const { surface, proof } = fault.finding;
      if (!surface || !('step' in proof) || !counts(surface)) continue;
      own.set(surface, { id, step: proof.step, failed: isFailure(fault), finding: fault.status });
      if (fault.fixed_at && fault.fixed_at > (fixes.get(surface) ?? '')) fixes.set(surface, fault.fixed_at);
    }
    for (const [surface, visit] of own) {
      if (counts(surface)) visits.get(surface)?.push(visit) ?? visits.set(surface, [visit]);
    }
  }
  const times = fixes.size > 0 ? await judgedConversations(records.db, agent) : [];
  const began = new Map(times.map(({ id, began_at }) => [id, began_at]));
  const tallies = Array.from(visits, ([id, own]) => [id, tallyOf(own, fixes.get(id) ?? null, began)]);
  return { judged: reviews.length, surfaces: Object.fromEntries(tallies), frictions };
}
