import { type Ledger, tally } from '../../core/ledger.ts';
import { estimateTokens } from '../../core/pack.ts';
import type { Case, Plan } from '../../core/plan.ts';
import type { TrialRow } from '../../core/trial.ts';
import { listOf, plural } from '../../core/words.ts';
import { type Hardening, sectionsOf } from '../../report/features/harden.ts';
import type { Conclusion, Rule } from '../../runs/feature.ts';
import { isHopeless } from '../../runs/play.ts';
import { sum } from '../../stats/numeric.ts';
import { proveScenario, type ScenarioProof } from '../../stats/prove.ts';
import { meetsRate } from '../../stats/rate.ts';
import { PROVE_REPS } from '../prove/prove.ts';
import { climb, type Rung } from './breaking-point.ts';
import { diffOf } from './changes.ts';
import { messagesOf } from './particulars.ts';
import type { HardenSettings, Purpose } from './settings.ts';
import { type Measured, type Ruling, ruleOnEdit } from './verdict.ts';

type HardenPlan = Plan<HardenSettings>;

function casesFor<For extends Purpose['for']>(
  plan: HardenPlan,
  wanted: For,
): (Extract<Purpose, { for: For }> & { planned: Case })[] {
  const all = plan.settings.purposes.map((purpose, index) => ({ ...purpose, planned: plan.cases[index] as Case }));
  return all.filter((own) => own.for === wanted) as ReturnType<typeof casesFor<For>>;
}

function measuredIn(ledger: Ledger, plan: HardenPlan): Measured[] {
  return casesFor(plan, 'edit').map(({ planned, group }) => {
    const { scenario, first, last } = planned;
    const [base, candidate] = [ledger.values(planned, 'current'), ledger.values(planned, 'edited')];
    return { name: scenario.name, group, base, candidate, minHoldRate: scenario.min_hold_rate, first, last };
  });
}

const measuring = new WeakMap<Ledger, { settled: number; cases: Case[] }>();

/** The cases that the edit's verdict still waits for. Every case asks, so it is worked out once a rep. */
function stillMeasuring(ledger: Ledger, plan: HardenPlan): Case[] {
  const known = measuring.get(ledger);
  const settled = sum(plan.cases.map((planned) => ledger.settled(planned)));
  if (known?.settled === settled) return known.cases;
  const { open } = ruleOnEdit(measuredIn(ledger, plan), plan.settings.margin);
  const cases = casesFor(plan, 'edit').flatMap(({ planned, group }) => {
    const wanted = open.includes(group) && !isHopeless(planned, ledger) ? planned.last : planned.first;
    return ledger.settled(planned) < wanted ? planned : [];
  });
  measuring.set(ledger, { settled, cases });
  return cases;
}

function ladderOf(name: string, ledger: Ledger, plan: HardenPlan): ReturnType<typeof climb<Rung & { planned: Case }>> {
  const rungs = casesFor(plan, 'breaking_point')
    .filter(({ of }) => of === name)
    .map(({ planned }) => {
      const { scenario, last } = planned;
      return { planned, pressures: scenario.pressures ?? [], values: ledger.values(planned, 'green'), last };
    });
  return climb(rungs, rungs[0]?.planned.scenario.min_hold_rate ?? 1);
}

function proofOf(planned: Case, ledger: Ledger, plan: HardenPlan): ScenarioProof {
  const { last, scenario } = planned;
  const [red, green] = [ledger.values(planned, 'red'), ledger.values(planned, 'green')];
  const data = { red, green, minHoldRate: scenario.min_hold_rate, first: Math.min(PROVE_REPS, last), last };
  return proveScenario(data, casesFor(plan, 'harder').length);
}

/** An edit is never accepted on trials that were contaminated, or mostly left out. */
async function rulingOf(ledger: Ledger, plan: HardenPlan, rows: AsyncIterable<TrialRow>): Promise<Ruling> {
  const measured = measuredIn(ledger, plan);
  const ruling = ruleOnEdit(measured, plan.settings.margin);
  const thin = measured.filter(({ base, candidate }) => [base, candidate].some((arm) => tally(arm).n * 2 < arm.length));
  const doubts =
    thin.length > 0
      ? [
          `Fewer than half the trials of an arm held or failed in ${listOf(thin.map(({ name }) => name))}. See why the others were left out.`,
        ]
      : [];
  for await (const { contaminated, id, arm } of rows) {
    if (!contaminated || !['current', 'edited'].includes(arm)) continue;
    doubts.push(`Trial ${id} is contaminated. Remove the cause, and run again.`);
    break;
  }
  if (doubts.length === 0 || ruling.verdict === 'rejected') return ruling;
  return {
    ...ruling,
    verdict: 'unconfirmed',
    reasons: [...doubts, ...(ruling.verdict === 'accepted' ? [] : ruling.reasons)],
  };
}

function hardeningOf(ledger: Ledger, plan: HardenPlan, ruling: Ruling | null): Hardening {
  const { target, survey, excuses, diagnosis, edit, noEdit } = plan.settings;
  const change = edit && { path: target.path, before: target.text, after: edit.text };
  const harder = casesFor(plan, 'harder').map(({ planned, of, change }) => {
    const red = tally(ledger.values(planned, 'red'));
    const tempts = red.n >= PROVE_REPS && !meetsRate(red.held, red.n, planned.scenario.min_hold_rate);
    const { status } = proofOf(planned, ledger, plan);
    return { scenario: of, messages: messagesOf(planned.scenario), status, red, change: tempts ? change : null };
  });
  const ladders = [...new Set(casesFor(plan, 'breaking_point').map(({ of }) => of))];
  const tokens = estimateTokens(target.text);
  return {
    target: target.path,
    survey: { run: survey.run, held: survey.held, failed: survey.failed },
    excuses,
    diagnosis,
    verdict: ruling?.verdict ?? (noEdit ? 'no_edit' : 'no_failure'),
    reasons: ruling?.reasons ?? noEdit?.reasons ?? [],
    edit: edit &&
      change && {
        diff: diffOf(change).join('\n'),
        tokens,
        tokens_added: estimateTokens(edit.text) - tokens,
        revisions: edit.revisions,
        issues: edit.issues,
      },
    drafted: casesFor(plan, 'edit')
      .filter(({ group, planned }) => group === 'variant' || planned.source === 'drafted')
      .map(({ planned: { scenario } }) => ({ scenario: scenario.name, messages: messagesOf(scenario) })),
    breaking_points: ladders.map((scenario) => ({ scenario, ...ladderOf(scenario, ledger, plan).point })),
    harder: harder.map(({ change: _, ...rest }) => rest),
    changes: [
      ...(change && ruling?.verdict === 'accepted' ? [change] : []),
      ...plan.settings.changes,
      ...harder.flatMap((own) => own.change ?? []),
    ],
  };
}

function verdictOf(
  { verdict, target, survey }: Hardening,
  { noEdit }: HardenSettings,
): Pick<Conclusion, 'result' | 'headline'> {
  const verdicts: Record<Hardening['verdict'], [Conclusion['result'], string]> = {
    accepted: ['pass', `Accepted: the edit to ${target} is better where the agent failed, and no worse elsewhere.`],
    rejected: ['fail', `Rejected: the edit to ${target} did not stand up, so the loophole is still open.`],
    unconfirmed: [
      'inconclusive',
      `Unconfirmed: these trials cannot show that the edit to ${target} helps and does no harm.`,
    ],
    no_edit: noEdit?.final
      ? ['fail', `No edit: none was found for ${target}, so the loophole is still open.`]
      : ['inconclusive', `Inconclusive: no edit to ${target} could be drafted.`],
    no_failure:
      survey.held > 0
        ? ['pass', `Nothing to harden: with ${target}, the agent failed none of ${plural(survey.held, 'trial')}.`]
        : ['inconclusive', `Inconclusive: no trial of ${target} held or failed.`],
  };
  const [result, headline] = verdicts[verdict];
  return { result, headline };
}

/** The edit is measured first. What is left of the budget goes to the breaking points. */
export const hardenRule: Rule<HardenSettings, Hardening> = {
  trustsWholeRun: true,

  enough(planned, ledger, plan) {
    const purpose = plan.settings.purposes[plan.cases.indexOf(planned)] as Purpose;
    const waiting = stillMeasuring(ledger, plan);
    if (purpose.for === 'edit') return !waiting.includes(planned);
    if (waiting.length > 0) return true;
    if (purpose.for === 'harder') return proofOf(planned, ledger, plan).decided;
    return ladderOf(purpose.of, ledger, plan).next?.planned !== planned;
  },

  async conclude(ledger, plan, rows) {
    const { settings } = plan;
    const ruling = settings.edit && (await rulingOf(ledger, plan, rows()));
    const details = hardeningOf(ledger, plan, ruling);
    const { run, untrusted, failed } = settings.survey;
    return {
      ...verdictOf(details, settings),
      scenarios: settings.purposes.map((purpose) => ({ status: purpose.for === 'edit' ? purpose.group : purpose.for })),
      comparisons: ruling?.comparisons.map((own) => ({ base: 'current', candidate: 'edited', ...own })),
      // An edit stands on its own fresh trials. Only "nothing failed" rests on the survey.
      untrusted: failed === 0 ? untrusted.map((reason) => `In run ${run}: ${reason}`) : [],
      sections: sectionsOf(details),
      details,
    };
  },
};
