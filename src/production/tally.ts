import type { ProductionEvidence } from '../core/finding.ts';
import type { Surface } from '../core/surface.ts';
import { allIssues } from '../issues/inbox.ts';
import type { Records } from '../issues/records.ts';
import { reviewsOf } from '../store/conversations.ts';

interface Failure {
  surface: string | null;
  step: number;
}

/** By conversation. A fault that was dismissed is no failure. */
async function failuresOf(records: Records, agent: string): Promise<Map<string, Failure[]>> {
  const failures = new Map<string, Failure[]>();
  const issues = (await allIssues(records, agent)).filter(({ status }) => status !== 'dismissed');
  for (const { proof, surface } of issues.flatMap(({ findings }) => findings)) {
    if (proof.source !== 'production') continue;
    failures.set(proof.conversation, [...(failures.get(proof.conversation) ?? []), { surface, step: proof.step }]);
  }
  return failures;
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
  const failures = await failuresOf(records, agent);
  const evidence: ProductionEvidence = { judged: reviews.length, surfaces: {}, frictions: {} };
  for (const { conversation: id, friction, reached, bases } of reviews) {
    const faults = failures.get(id) ?? [];
    const { seen = 0, failed = 0 } = evidence.frictions[friction] ?? {};
    evidence.frictions[friction] = { seen: seen + 1, failed: failed + Math.min(1, faults.length) };

    const visits = new Map<string, { step: number; failed: boolean }>();
    for (const { surface, step } of reached) visits.set(surface, { step, failed: false });
    for (const { surface, step } of faults) if (surface) visits.set(surface, { step, failed: true });
    for (const [surface, visit] of visits) {
      if (current && current.get(surface) !== bases[surface]) continue;
      const tally = evidence.surfaces[surface] ?? { seen: 0, failed: 0, conversations: [] };
      evidence.surfaces[surface] = tally;
      tally.seen++;
      tally.failed += Number(visit.failed);
      tally.conversations.push({ id, ...visit });
    }
  }
  return evidence;
}
