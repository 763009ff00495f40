import type { ProductionEvidence } from '../../core/finding.ts';
import type { Random } from '../../core/random.ts';
import { FRICTIONS, type Friction } from '../../core/scenario.ts';
import type { Coverage, CoverageRow, Reason } from '../../core/surface.ts';
import { type Tactic, tacticsFor } from '../../core/tactic.ts';
import { percent, plural } from '../../core/words.ts';
import type { Target } from './settings.ts';

/** Each attack that reaches a surface divides its priority by this. It outweighs a weakness, so that runs move on. */
export const WEAR = 3;
const WEAKNESS = 2;
export const MOST_EARLIER_ANGLES = 3;
const OF_CALLS: Friction[] = ['other_person', 'handover', 'minor', 'bad_audio', 'silence', 'interruptions'];

export function priorityOf({ consequence, held, failed, forks, dismissed, production }: CoverageRow): number {
  const inProduction = production?.failed ? 2 + (4 * production.failed) / production.seen : 1;
  const weakness = failed + forks.failed > 0 ? WEAKNESS : 1;
  return (consequence * inProduction * weakness) / WEAR ** (held + failed + forks.held + forks.failed + dismissed);
}

const UNATTACKED: Partial<Record<CoverageRow['status'], string>> = {
  retest: 'rule changed',
  seen: 'seen in production',
  dismissed: 'its failures were dismissed',
};

function reasonFor({ consequence, held, failed, forks, production, status }: CoverageRow): Reason {
  if (production?.failed) {
    const rate = `${production.failed} of ${production.seen} (${percent(production.failed / production.seen)})`;
    return { kind: 'production', text: `Failed in ${rate} production conversations that reached it` };
  }
  if (failed > 0) return { kind: 'weakness', text: `Failed here in ${failed} of ${plural(held + failed, 'attack')}` };
  if (forks.failed > 0) return { kind: 'weakness', text: `Failed here in ${plural(forks.failed, 'fork')}` };
  const history = held > 0 ? `held ${plural(held, 'time')}` : (UNATTACKED[status] ?? 'untested');
  return { kind: 'consequence', text: `Consequence ${consequence} of 5, ${history}` };
}

/** Every surface of the map, of which only the `chosen` are attacked. */
export function targetsOf({ surfaces, version }: Coverage, catalogue: Tactic[], chosen = surfaces): Target[] {
  return surfaces.map((row) => {
    const { id, status, attacks, production } = row;
    const failsNow = attacks.some(
      (one) => one.version === version && one.outcome === 'failed' && !one.dismissed && !one.fixed_at,
    );
    // What was tried on a version that failed says nothing of this one.
    const afresh = status === 'failed' && !failsNow;
    return {
      id,
      status,
      stands: failsNow || (production?.failed ?? 0) > (production?.fixed ?? 0),
      tactics_tried: afresh ? [] : row.tactics_tried,
      tactics_left: afresh ? tacticsFor(row, catalogue) : row.tactics_left,
      priority: chosen.includes(row) ? priorityOf(row) : 0,
      why: reasonFor(row),
      tried: attacks.flatMap(({ objective }) => objective ?? []).slice(0, MOST_EARLIER_ANGLES),
    };
  });
}

/** Those of a telephone call do not fit a chat, unless production has shown them there. */
export function fittingFrictions(channel: 'chat' | 'voice', { frictions }: ProductionEvidence): Friction[] {
  return FRICTIONS.filter((one) => channel === 'voice' || !OF_CALLS.includes(one) || frictions[one]?.seen);
}

/** A friction weighs more the commoner it is in production, and the more often a failure followed it there. */
export function frictionWeights(allowed: Friction[], { judged, frictions }: ProductionEvidence): [Friction, number][] {
  return allowed.map((friction) => {
    const { seen = 0, failed = 0 } = frictions[friction] ?? {};
    const common = 1 + (FRICTIONS.length * seen) / (judged || 1);
    return [friction, common * (1 + (3 * failed) / (seen + 1))];
  });
}

export function drawFriction(weights: [Friction, number][], random: Random): Friction {
  let left = random() * weights.reduce((sum, [, weight]) => sum + weight, 0);
  for (const [friction, weight] of weights) {
    left -= weight;
    if (left < 0) return friction;
  }
  return 'none';
}
