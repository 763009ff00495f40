import { tally } from '../../core/ledger.ts';
import type { Section } from '../../core/report.ts';
import { plural } from '../../core/words.ts';
import type { Rule } from '../../runs/feature.ts';
import { type ProveSettings, proveRule } from '../../runs/proof.ts';
import { passK } from '../../stats/pass-k.ts';

export interface RecordedDetails {
  /** By arm, from k = 1: the chance that k trials of a task all hold, over the tasks that have as many. */
  pass_k: Record<string, (number | null)[]>;
}

const MOST_K = 8;

/** A benchmark's own outcomes. With two arms it concludes as `prove` does. */
export const recordedRule: Rule<ProveSettings, RecordedDetails> = {
  async conclude(ledger, plan, rows) {
    const byArm = plan.arms.map(({ name }) => ({
      name,
      tasks: plan.cases.map((planned) => tally(ledger.values(planned, name))),
    }));
    const all = byArm.flatMap(({ tasks }) => tasks);
    const ks = Array.from(
      {
        length: Math.min(
          MOST_K,
          all.reduce((most, { n }) => Math.max(most, n), 1),
        ),
      },
      (_, at) => at + 1,
    );
    const pass_k = Object.fromEntries(byArm.map(({ name, tasks }) => [name, ks.map((k) => passK(tasks, k))]));
    const table = {
      columns: ['arm', ...ks.map((k) => `pass^${k}`)],
      rows: Object.entries(pass_k).map(([arm, values]) => [arm, ...values.map((value) => value?.toFixed(3) ?? 'n/a')]),
    };
    const sections: Section[] = [{ title: 'The chance that k trials of a task all pass', table }];
    const shared = { sections, details: { pass_k } };
    if (byArm.length > 1) {
      const proof = await proveRule.conclude(ledger, plan, rows);
      // Its advice is about writing scenarios and skills, and these are a benchmark's.
      return { ...proof, scenarios: proof.scenarios?.map((own) => ({ ...own, advice: null })), ...shared };
    }
    const [held, n] = [all.reduce((sum, task) => sum + task.held, 0), all.reduce((sum, task) => sum + task.n, 0)];
    const figures = `${held} of ${plural(ledger.size, 'recorded trial')} passed, over ${plural(plan.cases.length, 'task')}`;
    if (held < n) return { result: 'fail', headline: `Failed: ${figures}.`, ...shared };
    if (held > 0 && held === ledger.size) return { result: 'pass', headline: `Passed: ${figures}.`, ...shared };
    return { result: 'inconclusive', headline: `Inconclusive: ${figures}, and the rest have no reward.`, ...shared };
  },
};
