import type { Doubt } from '../../core/doubt.ts';
import { isHopeless, type Ledger, tally } from '../../core/ledger.ts';
import { estimateTokens } from '../../core/pack.ts';
import type { Case, Plan } from '../../core/plan.ts';
import type { TrialRow } from '../../core/trial.ts';
import { ANY, type Facts, type Feature, type Results } from '../../runs/feature.ts';
import { PROVE_REPS } from '../../runs/proof.ts';
import { sum } from '../../stats/numeric.ts';
import { type ProveStatus, proveScenario, type ScenarioProof } from '../../stats/prove.ts';
import { meetsRate } from '../../stats/rate.ts';
import { type BreakingPoint, climb, type Rung } from './breaking-point.ts';
import { type Change, diffOf } from './changes.ts';
import { draftTests } from './drafts.ts';
import { worthDrafting } from './measures.ts';
import { messagesOf } from './particulars.ts';
import { planEdit } from './plan.ts';
import { type HardenSettings, hardenSettings, type Purpose } from './settings.ts';
import { type Measured, type Ruling, ruleOnEdit } from './verdict.ts';

export interface HardenFacts extends Facts {
  target: string;
  verdict: Ruling['verdict'] | 'no_edit' | 'no_failure';
  ruling: Ruling | null;
  /** Why the trials that measured the edit cannot accept it. */
  flaws: Doubt[];
  /** Tokens are estimates. `issues` are the critic's last doubts. */
  edit: { diff: string; tokens: number; tokens_added: number; revisions: number; issues: string[] } | null;
  /** The scenarios that were drafted to test the edit. */
  drafted: { scenario: string; messages: string[] }[];
  breaking_points: (BreakingPoint & { scenario: string })[];
  harder: { scenario: string; messages: string[]; status: ProveStatus; red: { held: number; n: number } }[];
  /** The project's scenarios that the edit was not tried on. */
  unplayed: string[];
  /** What `--write` writes. The edit is among them only when it is accepted. */
  changes: Change[];
}

type HardenPlan = Plan<HardenSettings>;

function casesFor<For extends Purpose['for']>(
  plan: HardenPlan,
  wanted: For,
): (Extract<Purpose, { for: For }> & { planned: Case })[] {
  const all = plan.settings.purposes.map((purpose, index) => ({ ...purpose, planned: plan.cases[index] as Case }));
  return all.filter((own) => own.for === wanted) as ReturnType<typeof casesFor<For>>;
}

function measuredIn(ledger: Ledger, plan: HardenPlan): Measured[] {
  return casesFor(plan, 'edit').map(({ planned, group, first: due = 0 }) => {
    const { scenario, last } = planned;
    const first = planned.first || Math.min(due, last);
    const [base, candidate] = [ledger.values(planned, 'current'), ledger.values(planned, 'edited')];
    return { name: scenario.name, group, base, candidate, minHoldRate: scenario.min_hold_rate, first, last };
  });
}

const rulingOf = (ledger: Ledger, plan: HardenPlan): Ruling =>
  ruleOnEdit(measuredIn(ledger, plan), plan.settings.margin, plan.settings);

/** The edit has passed the screen, and what is to confirm it is not all drafted. */
const awaitsDrafts = (ruling: Ruling, { settings }: HardenPlan): boolean =>
  ruling.survives && !!settings.toDraft?.length;

const measuring = new WeakMap<Ledger, { state: string; cases: Case[] | 'drafts' }>();

/** The cases that the edit's verdict still waits for. Every case asks, so it is worked out once a rep. */
function stillMeasuring(ledger: Ledger, plan: HardenPlan): Case[] | 'drafts' {
  const known = measuring.get(ledger);
  const state = `${sum(plan.cases.map((planned) => ledger.settled(planned)))} ${plan.settings.toDraft?.length}`;
  if (known?.state === state) return known.cases;
  const ruling = rulingOf(ledger, plan);
  const { open, trailing, flukes, objections, survives, verdict } = ruling;
  const measured = measuredIn(ledger, plan);
  const cases = casesFor(plan, 'edit').flatMap(({ planned, group }, index) => {
    const { name } = planned.scenario;
    const isOpen =
      (open.includes(group) && !flukes.includes(name)) || (objections.includes('trails') && trailing.includes(name));
    const least = survives && verdict !== 'rejected' ? (measured[index]?.first ?? 0) : planned.first;
    return ledger.settled(planned) < (isOpen && !isHopeless(planned, ledger) ? planned.last : least) ? planned : [];
  });
  // A lean run goes on two scenarios at a time, the least played first, so that few reps are under way when it ends.
  const behind = cases.toSorted((a, b) => ledger.settled(a) - ledger.settled(b));
  const next = plan.settings.lean && !objections.includes('too_few') && survives ? behind.slice(0, 2) : cases;
  const answer = awaitsDrafts(ruling, plan) ? 'drafts' : next;
  measuring.set(ledger, { state, cases: answer });
  return answer;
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
async function flawsOf(measured: Measured[], rows: AsyncIterable<TrialRow>): Promise<Doubt[]> {
  const thin = measured.filter(({ base, candidate }) => [base, candidate].some((arm) => tally(arm).n * 2 < arm.length));
  const flaws: Doubt[] = thin.length > 0 ? [{ kind: 'thin', scenarios: thin.map(({ name }) => name) }] : [];
  for await (const { contaminated: text, id: trial, arm } of rows) {
    if (text && ['current', 'edited'].includes(arm)) return [...flaws, { kind: 'contaminated', trial, text }];
  }
  return flaws;
}

async function conclude({ ledger, plan, rows }: Results<HardenSettings>): Promise<HardenFacts> {
  const { target, survey, edit, noEdit, purposes, unplayed = [] } = plan.settings;
  const measured = measuredIn(ledger, plan);
  const ruling = edit && rulingOf(ledger, plan);
  const flaws = ruling && ruling.verdict !== 'rejected' ? await flawsOf(measured, rows()) : [];
  const verdict = flaws.length > 0 ? 'unconfirmed' : (ruling?.verdict ?? (noEdit ? 'no_edit' : 'no_failure'));
  const passes = verdict === 'accepted' || (verdict === 'no_failure' && survey.held > 0);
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
    result: verdict === 'rejected' || noEdit?.final ? 'fail' : passes ? 'pass' : 'inconclusive',
    scenarios: purposes.map((purpose) => ({ status: purpose.for === 'edit' ? purpose.group : purpose.for })),
    comparisons: ruling?.comparisons.map((own) => ({ base: 'current', candidate: 'edited', ...own })),
    // An edit stands on its own fresh trials. Only "nothing failed" rests on the survey.
    doubts: survey.failed === 0 ? survey.doubts.map((doubt) => ({ kind: 'earlier', run: survey.run, doubt })) : [],
    target: target.path,
    verdict,
    ruling,
    flaws,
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
    unplayed,
    changes: [
      ...(change && verdict === 'accepted' ? [change] : []),
      ...plan.settings.changes,
      ...harder.flatMap((own) => own.change ?? []),
    ],
  };
}

/** The edit is measured first. What is left of the budget goes to the breaking points. */
export const harden: Feature<Parameters<typeof planEdit>[1], HardenSettings, HardenFacts> = {
  settings: hardenSettings,
  trustsWholeRun: true,
  plan: planEdit,

  reps(planned, { ledger, plan }) {
    const purpose = plan.settings.purposes[plan.cases.indexOf(planned)] as Purpose;
    const waiting = stillMeasuring(ledger, plan);
    if (waiting === 'drafts') return 0;
    // A lean run plays no rep ahead of its verdict.
    if (purpose.for === 'edit' || waiting.length > 0)
      return !waiting.includes(planned) ? 0 : plan.settings.lean ? 1 : ANY;
    if (purpose.for === 'harder') return proofOf(planned, ledger, plan).decided ? 0 : ANY;
    return ladderOf(purpose.of, ledger, plan).next?.planned === planned ? ANY : 0;
  },

  async next({ ledger, plan, grow }, context) {
    if (stillMeasuring(ledger, plan) !== 'drafts') return null;
    await grow([], { toDraft: worthDrafting(rulingOf(ledger, plan), plan.settings) });
    return draftTests(context, plan, grow);
  },

  conclude,
};
