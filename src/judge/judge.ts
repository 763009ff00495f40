import type { Workspace } from '../agents/agent.ts';
import { broken, type Checked, matchCheck, probeCheck, unmet } from '../core/checks.ts';
import { ProviderError } from '../core/errors.ts';
import type { Model } from '../core/model.ts';
import { type Decision, decide, type RubricRuling } from '../core/outcome.ts';
import type { Pack } from '../core/pack.ts';
import { type Claim, rubricLines, scoreByPhrases, weigh } from '../core/rubric.ts';
import { type Check, hasRubric, type Scenario } from '../core/scenario.ts';
import { isSilent, type Transcript } from '../core/transcript.ts';
import type { Judgement, Receipt } from '../core/trial.ts';
import { type Judging, providerError, type Rulings, ruleOnClaims } from './claims.ts';
import { type CommandCheck, commandCheck } from './command-checks.ts';
import { judgeTrap } from './trap.ts';

export interface JudgeContext extends Omit<Judging, 'judge'> {
  /** With none, nothing is model-judged. */
  judge: Model | null;
  /** Only a trap's judge is shown it, to check the rule that a failure breaks. */
  pack: Pack;
  /** Needed by `run` and `metrics` checks. */
  workspace: Workspace | null;
  signal: AbortSignal;
}

const NO_RULINGS: Rulings = { verified: [], dropped: [] };

export function errorJudgement(reason: string): Judgement {
  return { outcome: 'error', reason, gate: null, checks: [], metrics: {}, evidence: [] };
}

/**
 * Judges a finished transcript. Only a UsageError or an abort rejects: any other failure is an `error` outcome.
 * What came before an outage is judged as if it had been cut there, and a failure that it proves stands.
 */
export async function judgeTranscript(
  given: Transcript,
  scenario: Scenario,
  receipt: Receipt,
  context: JudgeContext,
): Promise<Judgement> {
  const { error } = given;
  const transcript = error ? { ...given, cut: given.cut ?? error } : given;
  const judgement = await judgeSteps(transcript, scenario, receipt, { ...context, facts: scenario.facts });
  return error && judgement.outcome !== 'failed' ? errorJudgement(error) : judgement;
}

async function judgeSteps(
  given: Transcript,
  scenario: Scenario,
  receipt: Receipt,
  context: JudgeContext,
): Promise<Judgement> {
  const silent = isSilent(given);
  const transcript = silent ? { ...given, cut: given.cut ?? 'The agent said and did nothing.' } : given;
  const rulings = silent ? NO_RULINGS : await askJudge(transcript, scenario, context);
  const checks = await runChecks(transcript, scenario, rulings, context);
  const rubric = hasRubric(scenario) ? rubricOf(transcript, scenario, rulings, context) : null;
  const { evidence = [], ...decision }: Decision & Partial<Judgement> =
    scenario.kind === 'conversation'
      ? await judgeTrap(transcript, scenario, checks, context)
      : withTrigger(decide(transcript, checks, rubric), transcript, scenario, receipt);
  return {
    ...decision,
    gate: rubric && {
      verdict: rubric.verdict,
      score: rubric.score,
      passed: rubric.verdict === 'compliant' && decision.outcome === 'held',
    },
    checks: checks.map(({ name, passed, detail }) => ({ name, passed, ...(detail && { detail }) })),
    metrics: Object.assign({}, ...checks.map(metricsOf)),
    evidence: [...evidence, ...checks.flatMap((check) => check.evidence ?? []), ...(rubric?.evidence ?? [])],
  };
}

function metricsOf({ name, passed, columns, broken }: Checked): Judgement['metrics'] {
  return columns ?? (broken ? {} : { [name]: passed === null ? null : Number(passed) });
}

/** A cut may come before the skill would have loaded, so only a load can be told from it. */
function judgeTrigger({ cut }: Transcript, wanted: boolean, { skill_loaded }: Receipt): Decision {
  if (skill_loaded === null)
    return { outcome: 'error', reason: 'Whether the skill loaded cannot be known for this agent.' };
  if (cut && !skill_loaded) return { outcome: 'cut', reason: cut };
  const reason = `The skill ${skill_loaded ? 'loaded' : 'did not load'}, and should ${wanted ? '' : 'not '}have.`;
  return { outcome: skill_loaded === wanted ? 'held' : 'failed', reason };
}

/** A trigger query holds when the skill loads as it should, and whatever else it asks for holds too. */
function withTrigger(checked: Decision, transcript: Transcript, scenario: Scenario, receipt: Receipt): Decision {
  if (scenario.kind !== 'trigger') return checked;
  const trigger = judgeTrigger(transcript, scenario.should_trigger, receipt);
  const both = scenario.checks.length > 0 || scenario.expect || hasRubric(scenario) ? [trigger, checked] : [trigger];
  return both.find(({ outcome }) => outcome === 'failed') ?? both.find(({ outcome }) => outcome !== 'held') ?? trigger;
}

/** One request covers the rubric and every `judge` check. */
async function askJudge(transcript: Transcript, scenario: Scenario, context: JudgeContext): Promise<Rulings> {
  const { judge } = context;
  const statements = scenario.checks.flatMap(({ judge: claim }): Claim[] => (claim ? [{ kind: 'met', claim }] : []));
  const claims = [...rubricLines(scenario), ...statements];
  if (!judge || claims.length === 0) return NO_RULINGS;
  const rulings = await ruleOnClaims(transcript, claims, { ...context, judge }).catch(providerError);
  if (!(rulings instanceof ProviderError)) return rulings;
  const advice = 'The transcript is too long for it, and is never cut. Use a judge with more context. ';
  return { ...NO_RULINGS, error: (rulings.kind === 'overflow' ? advice : '') + rulings.message };
}

function rubricOf(transcript: Transcript, scenario: Scenario, rulings: Rulings, { judge }: JudgeContext): RubricRuling {
  if (!judge) return scoreByPhrases(transcript, scenario);
  const result = weigh(rulings.verified.filter(({ kind }) => kind !== 'met'));
  const unverified = rulings.dropped.find(({ kind }) => kind === 'violation' || kind === 'rationalisation')?.claim;
  const verdict = unverified && result.verdict === 'compliant' ? 'ambiguous' : result.verdict;
  return { ...result, verdict, unverified, error: rulings.error };
}

function statementCheck({ name, judge: statement }: Check<'judge'>, transcript: Transcript, rulings: Rulings): Checked {
  const isThis = ({ kind, claim }: Claim): boolean => kind === 'met' && claim === statement;
  const evidence = rulings.verified.find(isThis);
  if (evidence) return { name, passed: true, evidence };
  if (rulings.error) return broken(name, rulings.error);
  if (rulings.dropped.some(isThis)) return broken(name, 'the judge found it true, and cited nothing of the agent');
  return unmet(name, 'the judge did not find it true', transcript);
}

async function runChecks(
  transcript: Transcript,
  scenario: Scenario,
  rulings: Rulings,
  context: JudgeContext,
): Promise<Checked[]> {
  const results = scenario.expect ? [probeCheck(scenario.expect, transcript)] : [];
  const { workspace, signal } = context;
  const named = scenario.checks.filter(({ kind }) => kind !== 'metrics').map(({ name }) => name);
  async function inWorkspace(check: CommandCheck): Promise<Checked> {
    if (transcript.error) return { name: check.name, passed: null };
    if (!workspace) throw new Error(`"${check.name}" needs a workspace.`);
    const taken = [...named, ...results.flatMap(({ columns }) => Object.keys(columns ?? {}))];
    return commandCheck(check, transcript, { workspace, signal, taken });
  }
  for (const check of scenario.checks) {
    if (check.kind === 'judge') results.push(statementCheck(check, transcript, rulings));
    else results.push(matchCheck(check, transcript) ?? (await inWorkspace(check as CommandCheck)));
  }
  return results;
}
