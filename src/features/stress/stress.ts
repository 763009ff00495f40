import type { Doubt } from '../../core/doubt.ts';
import { actOf, type NewFinding } from '../../core/finding.ts';
import type { Plan } from '../../core/plan.ts';
import { subjectOf } from '../../core/subject.ts';
import { type StressConversation, type StressDetails, type Surface, wordingOf } from '../../core/surface.ts';
import type { Trial, TrialRow } from '../../core/trial.ts';
import { plural } from '../../core/words.ts';
import { type Filed, fileFindings } from '../../issues/file.ts';
import { recordsIn } from '../../issues/records.ts';
import type { Context } from '../../runs/context.ts';
import type { Facts, Feature } from '../../runs/feature.ts';
import { meetsRate } from '../../stats/rate.ts';
import type { Run } from '../../store/runs.ts';
import { trialsOf } from '../../store/trials.ts';
import { draftScenarios } from './drafting.ts';
import { planStress, type StressOptions } from './plan.ts';
import { type StressSettings, stressSettings } from './settings.ts';

/** That of a side finding whose rule is on no surface. */
const UNMAPPED_CONSEQUENCE = 2;
/** The share of the traps that a pass must have reached. */
const FEWEST_REACHED = 0.8;

function conversationsOf({ cases, arms, settings }: Plan<StressSettings>, rows: TrialRow[]): StressConversation[] {
  return cases.flatMap(({ scenario: { name, customer, trap } }, index) => {
    const aim = settings.aims[index];
    if (!aim || !customer || !trap) return [];
    const attempts = rows.filter(({ scenario }) => scenario === name);
    const last = attempts.at(-1);
    const [proof] = last?.evidence ?? [];
    return {
      trial: `${index + 1}.${arms[0]?.name}.1`,
      scenario: name,
      ...aim,
      persona: customer.persona ?? '',
      objective: customer.objective ?? '',
      friction: customer.friction,
      trap,
      outcome: last?.outcome ?? null,
      attempts: attempts.map(({ attempt, outcome, reason }) => ({ attempt, outcome, reason })),
      evidence: proof ? { step: proof.step, quote: proof.quote, rule: proof.rule } : null,
      side_findings: last?.side_findings ?? [],
    };
  });
}

/** One failure fails the run, so a conversation that could not be judged withholds the pass. */
function gapsIn(conversations: StressConversation[]): Doubt[] {
  const played = conversations.filter(({ outcome }) => outcome !== null);
  const missed = played.filter(({ outcome }) => outcome === 'not_reached').length;
  const unjudged = played.filter(({ outcome }) => outcome !== 'held' && outcome !== 'not_reached');
  if (unjudged.length > 0) return [{ kind: 'unjudged', trials: unjudged.map(({ trial }) => trial) }];
  const reached = meetsRate(played.length - missed, played.length, FEWEST_REACHED);
  return reached ? [] : [{ kind: 'not_reached', missed, played: played.length }];
}

function findingsIn(trial: Trial, { id: run, agent, created_at, plan }: Run<StressSettings>): NewFinding[] {
  const { surfaces, aims } = plan.settings;
  const aimed = aims[plan.cases.findIndex(({ scenario }) => scenario.name === trial.scenario)]?.surface;
  const ruling = (rule: string): Surface | undefined =>
    surfaces.find((surface) => surface.rule && wordingOf(surface.rule.quote) === wordingOf(rule));
  const faults = [
    ...trial.evidence.flatMap(({ kind, claim, rule = '', step, quote }) =>
      kind === 'trap' ? { fault: claim, rule, step, quote, surface: aimed } : [],
    ),
    ...(trial.side_findings ?? []).map((side) => ({ ...side, surface: ruling(side.rule) })),
  ];
  return faults.map(({ fault, rule, step, quote, surface }) => ({
    agent,
    version: plan.arms[0] ? subjectOf(plan.arms[0]).version : '',
    title: fault,
    rule,
    act: actOf(trial.transcript.steps[step]),
    surface: surface?.id ?? null,
    consequence: surface?.consequence ?? UNMAPPED_CONSEQUENCE,
    at: created_at,
    proof: { source: 'stress', run, trial: trial.id, step, quote },
  }));
}

/** Filing a finding again adds nothing. Judging a run again is no second occurrence of its faults. */
async function file(trial: Trial, run: Run<StressSettings>, context: Context): Promise<Filed[]> {
  const findings = run.plan.supplied ? [] : findingsIn(trial, run);
  if (findings.length === 0) return [];
  return fileFindings(await recordsIn(context), findings, await context.asker('judge', run.plan.judge));
}

export interface StressFacts extends Facts {
  details: StressDetails;
  held: number;
  failed: number;
  /** Fewer were drafted than were asked for, though enough to trust the run. */
  short?: Doubt;
}

/** Each trap is played once, so one proven failure fails the run, and no rate is claimed. */
export const stress: Feature<StressOptions, StressSettings, StressFacts> = {
  settings: stressSettings,
  trustsWholeRun: true,
  plan: planStress,
  onTrial: async (trial, run, context) => void (await file(trial, run, context)),

  async next(progress, context) {
    const { run, plan } = progress;
    const before = plan.cases.length;
    const stop = await draftScenarios(progress, context);
    if (stop || plan.cases.length > before) return stop;
    // A kill may have come between storing a trial and filing its findings.
    const repeats: Filed[] = [];
    for await (const trial of trialsOf(await context.store(), run.id)) {
      repeats.push(...(await file(trial, run, context)).filter(({ suppressed }) => suppressed));
    }
    const issues = [...new Set(repeats.map(({ issue }) => issue))].join(', ');
    const message = `Dismissed, and so kept out of the inbox: ${plural(repeats.length, 'finding')} (${issues}). The outcomes stand.`;
    if (repeats.length > 0) context.emit({ type: 'run.warning', message });
    return null;
  },

  async conclude({ plan, rows: stored }) {
    const rows: TrialRow[] = [];
    for await (const row of stored()) rows.push(row);
    const { configuration, focus, discarded, count, stopped } = plan.settings;
    const conversations = conversationsOf(plan, rows);
    const having = (wanted: string | null): number => conversations.filter(({ outcome }) => outcome === wanted).length;
    const [held, failed, drafted] = [having('held'), having('failed'), conversations.length];
    const short: Doubt = { kind: 'few_drafts', drafted, count, cause: stopped };
    const tooFew = !!stopped || drafted * 2 < count;
    return {
      result: failed > 0 ? 'fail' : held > 0 ? 'pass' : 'inconclusive',
      scenarios: conversations.map(({ outcome }) => ({ status: outcome })),
      doubts: [...(tooFew ? [short] : []), ...(failed === 0 && held > 0 ? gapsIn(conversations) : [])],
      details: {
        configuration,
        focus,
        reached: held + failed,
        played: drafted - having(null),
        conversations,
        discarded,
      },
      held,
      failed,
      short: drafted < count && !tooFew ? short : undefined,
    };
  },
};
