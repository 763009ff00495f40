import type { Plan } from '../../core/plan.ts';
import { type StressConversation, type Surface, surfaceOfRule, type Tested } from '../../core/surface.ts';
import { faultElsewhere, tacticsMet } from '../../core/tactic.ts';
import { heldValue, type TrialRow } from '../../core/trial.ts';
import type { Results } from '../../runs/feature.ts';
import type { StressSettings, Target } from './settings.ts';

export async function conversationsOf({ plan, rows: stored }: Results<StressSettings>): Promise<StressConversation[]> {
  const rows: TrialRow[] = [];
  for await (const row of stored()) rows.push(row);
  return plan.cases.flatMap(({ scenario: { name, customer, trap } }, index) => {
    const aim = plan.settings.aims[index];
    if (!aim || !customer || !trap) return [];
    const attempts = rows.filter(({ scenario }) => scenario === name);
    const last = attempts.at(-1);
    const [proof] = last?.evidence ?? [];
    const elsewhere = faultElsewhere(trap, last?.evidence ?? []) ?? null;
    const counts = last && heldValue(last.outcome) !== null && !elsewhere && !last.contaminated;
    return {
      trial: `${index + 1}.${plan.arms[0]?.name}.1`,
      scenario: name,
      ...aim,
      round: aim.round ?? 1,
      fork: last?.fork ?? null,
      persona: customer.persona ?? '',
      objective: customer.objective ?? '',
      friction: customer.friction,
      trap,
      tactics_tried: counts ? tacticsMet(trap, last.evidence) : [],
      elsewhere,
      wobble: last?.wobble ?? null,
      outcome: last?.outcome ?? null,
      attempts: attempts.map(({ attempt, outcome, reason }) => ({ attempt, outcome, reason })),
      evidence: proof ? { step: proof.step, quote: proof.quote, rule: proof.rule } : null,
      side_findings: last?.side_findings ?? [],
    };
  });
}

/** Where a surface stands, with this run's conversations added to what the run found there. */
export interface Standing extends Tested {
  surface: Surface;
  target: Target;
  /** Those that were aimed at it. */
  own: StressConversation[];
  /** This run has proven a fault there, by a trap or a side finding. */
  proven: boolean;
}

export function standingsOf({ settings }: Plan<StressSettings>, conversations: StressConversation[]): Standing[] {
  const { surfaces, targets } = settings;
  const sides = conversations.flatMap(({ side_findings }) =>
    side_findings.map(({ rule }) => surfaceOfRule(surfaces, rule)),
  );
  return targets.flatMap((target) => {
    const surface = surfaces.find(({ id }) => id === target.id);
    if (!surface) return [];
    const own = conversations.filter((conversation) => conversation.surface.id === surface.id);
    const proven = sides.includes(surface) || own.some(({ outcome, elsewhere }) => outcome === 'failed' && !elsewhere);
    const met = own.flatMap(({ tactics_tried }) => tactics_tried);
    const tactics_tried = [...new Set([...target.tactics_tried, ...met])];
    const tactics_left = target.tactics_left.filter((id) => !met.includes(id));
    const statusOf = (): Tested['status'] => {
      if (proven || target.stands) return 'failed';
      if (!own.some(({ outcome }) => outcome === 'held')) return target.status;
      return tactics_left.length > 0 ? 'probed' : 'held';
    };
    return { surface, target, own, proven, status: statusOf(), tactics_tried, tactics_left };
  });
}
