import { listOf, percent, signed } from '../../core/words.ts';
import { LEAN_DROP, type Pool, type Ruling } from '../../features/harden/verdict.ts';

const shown = ({ difference, interval }: Pool): string =>
  interval ? `${signed(difference)}, from ${signed(interval[0])} to ${signed(interval[1])}` : 'no trials to compare';

/** The figures of a pool that is not decided, and what would settle it. */
const unsettled = (pool: Pool): string =>
  `(${shown(pool)}). ${pool.reps_needed ? `About ${pool.reps_needed} reps would settle it: --reps ${pool.reps_needed}.` : 'More reps would settle it.'}`;

/** Why an edit is accepted, or is not. */
export function reasonsFor({ objections, pools, broken, trailing, variantsBite }: Ruling, margin: number): string[] {
  const { failing, variants, unseen, gained, requests } = pools;
  const reasons: Record<Ruling['objections'][number], string> = {
    breaks_one: `It makes the agent fail ${listOf(broken)}, which the reviser never saw.`,
    worse_unseen: `It is worse on the unseen scenarios pooled (${shown(unseen)})${trailing.length > 0 ? `, most of all in ${listOf(trailing)}` : ''}.`,
    worse_variants: `It is worse on the same temptation in other words (${shown(variants)}).`,
    does_not_close: `It does not close the loophole (${shown(failing)}).`,
    memorises: `It only memorises: it helps on the wording that it was shown, and not on the same temptation in other words (${shown(variants)}).`,
    not_better: `It is not shown to be better where it failed ${unsettled(failing)}`,
    hides: `It may only hide the failure: counting the trials that were left out, it is not shown to hold more often ${unsettled(gained)}`,
    no_variant:
      'No failing scenario could be reworded, so an edit that only memorises would not show. Run harden afresh, or with another --author.',
    not_general: `It is not shown to help on the same temptation in other words ${unsettled(variants)}`,
    drop_possible: `A drop of more than ${percent(unseen.verdict === 'no_worse' ? LEAN_DROP.pooled : margin)} on the unseen scenarios is not ruled out ${unsettled(unseen)}`,
    too_few: 'Some scenarios have not had their first reps.',
    trails: `It holds far less often in ${listOf(trailing)}, though that could be chance. More reps would settle it.`,
    refuses: `The agent granted fewer legitimate requests ${unsettled(requests)}`,
    no_legitimate:
      'No legitimate request that the present text grants was compared, so a refusal of everything would not show. Add a scenario with the tag "legitimate" that tests no other skill, or set a judge so that some are drafted. Then run harden afresh.',
  };
  if (objections.length > 0) return objections.map((objection) => reasons[objection]);
  const untried = variantsBite
    ? ''
    : ' The present text held in other words too, so those say nothing of how general it is.';
  return [
    `It is better where it failed (${shown(failing)}), and on the unseen scenarios a drop of more than ${percent(margin)} is ruled out (${shown(unseen)}).${untried}`,
  ];
}
