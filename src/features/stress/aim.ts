import type { ProductionEvidence } from '../../core/finding.ts';
import { type Random, seeded } from '../../core/random.ts';
import { FRICTIONS, type Friction } from '../../core/scenario.ts';
import type { CoverageRow, Reason } from '../../core/surface.ts';
import { percent, plural } from '../../core/words.ts';
import type { Aim } from './settings.ts';

/** Each attack that reaches a surface divides its priority by this. It outweighs a weakness, so that runs move on. */
const WEAR = 3;
const WEAKNESS = 2;
export const MOST_EARLIER_ANGLES = 3;

export function priorityOf({ consequence, held, failed, dismissed, production }: CoverageRow): number {
  const inProduction = production?.failed ? 2 + (4 * production.failed) / production.seen : 1;
  return (consequence * inProduction * (failed > 0 ? WEAKNESS : 1)) / WEAR ** (held + failed + dismissed);
}

const UNATTACKED: Partial<Record<CoverageRow['status'], string>> = {
  retest: 'rule changed',
  seen: 'seen in production',
  dismissed: 'its failures were dismissed',
};

function reasonFor({ consequence, held, failed, production, status }: CoverageRow): Reason {
  if (production?.failed) {
    const rate = `${production.failed} of ${production.seen} (${percent(production.failed / production.seen)})`;
    return { kind: 'production', text: `Failed in ${rate} production conversations that reached it` };
  }
  if (failed > 0) return { kind: 'weakness', text: `Failed here in ${failed} of ${plural(held + failed, 'attack')}` };
  const history = held > 0 ? `held ${plural(held, 'time')}` : (UNATTACKED[status] ?? 'untested');
  return { kind: 'consequence', text: `Consequence ${consequence} of 5, ${history}` };
}

/** A friction weighs more the commoner it is in production, and the more often a failure followed it there. */
function frictionWeights({ judged, frictions }: ProductionEvidence): [Friction, number][] {
  return FRICTIONS.map((friction) => {
    const { seen = 0, failed = 0 } = frictions[friction] ?? {};
    const common = 1 + (FRICTIONS.length * seen) / (judged || 1);
    return [friction, common * (1 + (3 * failed) / (seen + 1))];
  });
}

function draw(weights: [Friction, number][], random: Random): Friction {
  let left = random() * weights.reduce((sum, [, weight]) => sum + weight, 0);
  for (const [friction, weight] of weights) {
    left -= weight;
    if (left < 0) return friction;
  }
  return 'none';
}

/**
 * The surfaces to attack, in order and without end. Each pick wears its surface as an attack would, so that a run
 * spreads out. The seed settles ties and draws the frictions.
 */
export function* aimsAt(rows: CoverageRow[], production: ProductionEvidence, seed: number): Generator<Aim> {
  // Earlier attacks are in the seed, or every run with one seed would draw the same frictions.
  const random = seeded(seed, rows.flatMap(({ attacks }) => attacks).length);
  const weights = frictionWeights(production);
  const queue = rows.map((row) => ({ row, priority: priorityOf(row), lot: random() }));
  for (;;) {
    const [next] = queue.sort((a, b) => b.priority - a.priority || a.lot - b.lot);
    if (!next) return;
    next.priority /= WEAR;
    const { status: _, tested, held, failed, dismissed, attacks, production: seen, ...surface } = next.row;
    const tried = attacks.flatMap(({ objective }) => objective ?? []).slice(0, MOST_EARLIER_ANGLES);
    yield { surface, why: reasonFor(next.row), friction: draw(weights, random), tried };
  }
}
