import { oncePer } from '../../core/once.ts';
import { type Arm, type Case, type Job, type Plan, partsOf, sizeOf } from '../../core/plan.ts';
import { pick, seeded } from '../../core/random.ts';
import type { DryRun, Interval } from '../../core/report.ts';
import { turnsOf } from '../../core/scenario.ts';
import type { TrialRow } from '../../core/trial.ts';
import { tokensOf, totalUsage } from '../../core/usage.ts';
import { dollars } from '../../core/words.ts';
import { sum } from '../../stats/numeric.ts';
import { rowsOf } from '../../store/trials.ts';
import type { Context } from '../context.ts';
import type { Feature, Planned } from '../feature.ts';
import { isSameAgent, recentRuns } from '../history.ts';
import { type Drawn, rehearse } from '../rehearse.ts';
import { dryRunOf, packTokens, trialEstimate } from './estimate.ts';

/** What a trial took, over all roles. */
interface Bill {
  tokens: number;
  cost: number | null;
  ms: number;
}

interface Sample extends Drawn {
  tool_calls: number;
  bill: Bill;
  played: Arm;
}

const SAMPLES_KEPT = 40;
/** A large plan is rehearsed fewer times, and varies less. */
const REHEARSALS = { least: 2, most: 12, trials: 3000 };
/** What a few rehearsals of a few stored trials leave unsaid. */
const SLACK = 1.2;
const LACKING = /^(red|N|A\d+)$/;

function billOf({ usage, duration_ms, tool_calls }: TrialRow, share: Pick<Bill, 'tokens' | 'cost'>): Bill {
  const total = totalUsage(usage);
  // The judge is not timed, so it is taken for one more call of the agent's.
  const judging = usage.judge ? 1 + 1 / (tool_calls + 1) : 1;
  const cost = total.cost === null ? null : total.cost + (share.cost ?? 0);
  return { tokens: (tokensOf(total) ?? 0) + share.tokens, cost, ms: (duration_ms ?? 0) * judging };
}

const groupsOf = ({ scenario }: Case): string[] => [`scenario ${scenario.name}`, `kind ${scenario.kind}`];

/** This agent's newest trials, by their scenario and by its kind. */
async function samplesFor(context: Context, plan: Plan): Promise<Map<string, Sample[]>> {
  const samples = new Map<string, Sample[]>();
  const counts = new Map<string, number>();
  for await (const { id, plan: past } of plan.supplied ? [] : recentRuns(context)) {
    if (plan.room && !past.room) continue;
    const alike = past.arms.filter((arm) => plan.arms.some((own) => isSameAgent(arm, own)));
    const arms = new Map(alike.map((arm) => [arm.name, arm]));
    const cases = new Map(past.cases.map((planned) => [planned.scenario.name, planned]));
    // A run that drafts its own scenarios pays for each.
    const drafts = totalUsage(plan.room ? past.spent : {});
    const share = { tokens: (tokensOf(drafts) ?? 0) / cases.size, cost: (drafts.cost ?? 0) / cases.size };
    for await (const row of arms.size > 0 ? rowsOf(await context.store(), id) : []) {
      const [played, planned] = [arms.get(row.arm), cases.get(row.scenario)];
      if (!played || !planned || row.reused_from || row.outcome === 'error') continue;
      const { outcome, metrics, read_all, tool_calls } = row;
      const sample = { outcome, metrics, read_all, tool_calls, played, bill: billOf(row, share) };
      const cell = `${row.arm} ${row.scenario}`;
      counts.set(cell, (counts.get(cell) ?? 0) + 1);
      if ((counts.get(cell) as number) > SAMPLES_KEPT) continue;
      for (const group of groupsOf(planned))
        samples
          .set(group, samples.get(group) ?? [])
          .get(group)
          ?.push(sample);
    }
  }
  return samples;
}

/** The stored trials that are most like those of this case and arm. */
function likeliest(samples: Map<string, Sample[]>, planned: Case, arm: Arm): Sample[] {
  const tests = [
    ({ played }: Sample) => played.pack.hash === arm.pack.hash,
    ({ played }: Sample) => LACKING.test(played.name) === LACKING.test(arm.name),
    () => true,
  ];
  for (const group of groupsOf(planned)) {
    const own = samples.get(group)?.filter(({ played }) => isSameAgent(played, arm)) ?? [];
    const test = tests.find((one) => own.some(one));
    if (test) return own.filter(test);
  }
  return [];
}

/** A pack that is given whole is paid for again in each call. */
function withPack({ bill, played, tool_calls }: Sample, { scenario }: Case, arm: Arm): Bill {
  if (arm.agent.delivery === 'native' || bill.tokens === 0) return bill;
  const [was, now] = [packTokens(played.pack), packTokens(arm.pack)];
  const calls = Math.min(turnsOf(scenario) + tool_calls, bill.tokens / (was + 1));
  const tokens = bill.tokens + calls * (now - was);
  return { ...bill, tokens, cost: bill.cost && (bill.cost * tokens) / bill.tokens };
}

/** The range of a run that goes as the stored trials did: the feature's own rules are rehearsed on draws from them. */
function rehearsed(
  feature: Feature,
  { plan, isStored }: Planned,
  samples: Map<string, Sample[]>,
  more: number,
): Partial<DryRun> {
  const poolsOf = oncePer((planned: Case) => oncePer((arm: Arm) => likeliest(samples, planned, arm)));
  const random = seeded('forecast', plan.seed);
  const { least } = sizeOf(plan);
  const times = Math.max(REHEARSALS.least, Math.min(REHEARSALS.most, Math.floor(REHEARSALS.trials / least)));
  const runs = Array.from({ length: times }, () => {
    const bills: Bill[] = [];
    rehearse(feature, plan, (job: Job, atOnce: number) => {
      const { planned, arm } = partsOf(plan, job);
      const sample = pick(poolsOf(planned)(arm), random) as Sample | undefined;
      const bill = sample ? withPack(sample, planned, arm) : { ...trialEstimate(plan, planned, arm), ms: 0 };
      // Trials share their time, and the last undecided scenarios have few to share it with.
      if (!isStored?.(job)) bills.push({ ...bill, ms: bill.ms / atOnce });
      // The checks of another scenario say nothing of this one's.
      const isOwn = sample && samples.has(groupsOf(planned)[0] as string);
      return isOwn ? sample : { outcome: sample?.outcome ?? 'held', metrics: {} };
    });
    return bills;
  });
  const range = (measure: (bill: Bill) => number, slack = SLACK): Interval => {
    const totals = runs.map((bills) => sum(bills.map(measure)) * (1 + more / (bills.length || 1)));
    return [Math.min(...totals) / slack, Math.max(...totals) * slack];
  };
  return {
    likely_trials: range(() => 1, 1).map(Math.round) as Interval,
    tokens: range(({ tokens }) => tokens).map(Math.round) as Interval,
    cost: runs.flat().some(({ cost }) => cost === null) ? null : range(({ cost }) => cost ?? 0),
    minutes: range(({ ms }) => ms / 60_000, SLACK ** 2),
  };
}

/** What is to be said of a budget that may end the run before its verdict. */
export function budgetWarnings({ budget }: Plan, { tokens, cost, stored_trials }: DryRun): string[] {
  const limits = [
    { limit: budget.dollars, need: cost, show: dollars },
    { limit: budget.tokens, need: tokens, show: (count: number) => `${count.toLocaleString('en')} tokens` },
  ];
  return limits.flatMap(({ limit, need, show }) => {
    // Without stored trials the top of the range is the cap on reps, which few runs come near.
    if (!limit || !need || limit >= need[stored_trials > 0 ? 1 : 0]) return [];
    const chance = limit < need[0] && stored_trials > 0 ? 'cannot' : 'may not';
    const needs = `this run needs about ${show(need[0])} to ${show(need[1])}`;
    return `The budget of ${show(limit)} ${chance} reach a verdict: ${needs}. Raise it, or play fewer scenarios.`;
  });
}

/** A dry run, from the project's stored trials where there are any. `more` trials come after those of the plan. */
export async function forecast(context: Context, feature: Feature, planned: Planned, more = 0): Promise<DryRun> {
  const { plan } = planned;
  const samples = await samplesFor(context, plan);
  const stored_trials = new Set(plan.cases.flatMap(groupsOf).flatMap((group) => samples.get(group) ?? [])).size;
  const guessed = dryRunOf(plan);
  return stored_trials === 0 ? guessed : { ...guessed, ...rehearsed(feature, planned, samples, more), stored_trials };
}
