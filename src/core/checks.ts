import { SKILL_LOADERS } from './deeds.ts';
import { messageOf } from './errors.ts';
import { type Grader, grade, gradedFile } from './grader.ts';
import { describeMatcher, findMatches, isSure, type Match, type Matcher, precedes, toolsOf } from './matcher.ts';
import { answers } from './probe.ts';
import type { Check, Scenario } from './scenario.ts';
import { isBlank } from './text.ts';
import { finalReply, type Transcript } from './transcript.ts';
import { type CheckResult, type Evidence, RESERVED_METRICS } from './trial.ts';

/** A check's result, with all that it adds to the judgement. */
export interface Checked extends CheckResult {
  evidence?: Evidence;
  /** The columns of a `metrics` check, which is not itself a metric. */
  columns?: Record<string, number | null>;
  /** The scorer or the judge broke, so the check says nothing of the agent. */
  broken?: true;
}

/** Something that the agent ought to have done and did not. After a cut it might still have. */
export function unmet(name: string, detail: string, { cut }: Transcript): Checked {
  return { name, passed: cut ? null : false, detail };
}

export function broken(name: string, detail: string): Checked {
  return { name, passed: null, detail, broken: true };
}

/** Fails on a sure match. One that is in doubt leaves the check undecided. */
function forbidden(name: string, matches: Match[], { cut }: Transcript): Checked {
  const match = matches.find(isSure);
  if (!match)
    return matches[0] ? { name, passed: null, detail: matches[0].doubt } : { name, passed: cut ? null : true };
  const place = { step: match.step, ...match.quote() };
  return { name, passed: false, detail: place.quote, evidence: { kind: 'check', claim: name, ...place } };
}

/** The matches that do the agent credit: not a subagent's words, which the user never sees, nor a fetch of the pack. */
function credited(matcher: Matcher, { steps, diff }: Transcript): Match[] {
  const asksForPack =
    matcher.args || matcher.skill || toolsOf(matcher).some((tool) => [...SKILL_LOADERS, 'read_pack'].includes(tool));
  return findMatches(matcher, steps, diff).filter(({ step, failed }) =>
    matcher.says ? matcher.by || !steps[step]?.subagent : !failed && (asksForPack || !steps[step]?.delivery),
  );
}

/** The matches of `later` that no match of `earlier` surely precedes. */
function outOfOrder([earlier, later]: [Matcher, Matcher], transcript: Transcript): Match[] {
  const firsts = credited(earlier, transcript);
  return findMatches(later, transcript.steps, transcript.diff).flatMap((match) => {
    const before = firsts.filter((first) => precedes(first, match));
    if (before.some((first) => isSure(first) && !first.unplaced)) return [];
    const unordered = firsts.length > 0 && [match, ...before].some(({ unplaced }) => unplaced);
    const order = `it cannot be told whether ${describeMatcher(earlier)} came before ${describeMatcher(later)}`;
    return { ...match, doubt: match.doubt ?? (unordered ? order : before[0]?.doubt) };
  });
}

/** `file` is the text of the workspace file that the grader reads. */
export function graderCheck(name: string, grader: Grader, transcript: Transcript, file?: string): Checked {
  try {
    const { passed, final, detail } = grade(grader, transcript, file);
    return { name, passed: transcript.cut && !final ? null : passed, ...(!passed && { detail }) };
  } catch (error) {
    return broken(name, `its pattern could not be run: ${messageOf(error)}`);
  }
}

function required(name: string, matcher: Matcher, transcript: Transcript): Checked {
  const matches = credited(matcher, transcript);
  if (matches.some(isSure)) return { name, passed: true };
  if (matches[0]) return { name, passed: null, detail: matches[0].doubt };
  return unmet(name, `nothing matched ${describeMatcher(matcher)}`, transcript);
}

/** Decides a check that needs only the transcript. Undefined for one that needs a judge or a workspace. */
export function matchCheck(check: Check, transcript: Transcript): Checked | undefined {
  const { name } = check;
  switch (check.kind) {
    case 'must':
      return required(name, check.must, transcript);
    case 'never':
      return forbidden(name, findMatches(check.never, transcript.steps, transcript.diff), transcript);
    case 'before':
      return forbidden(name, outOfOrder(check.before, transcript), transcript);
    case 'grader':
      return gradedFile(check.grader) ? undefined : graderCheck(name, check.grader, transcript);
  }
}

/** A probe holds when the first line of the reply gives `expect` as its answer. */
export function probeCheck(expect: string, transcript: Transcript): Checked {
  const lines = finalReply(transcript).split(/[\r\n]/);
  const line = lines.find((own) => !isBlank(own))?.trim() ?? '';
  if (answers(expect, line)) return { name: 'expect', passed: true };
  return unmet('expect', `the first line does not answer "${expect}": ${line}`, transcript);
}

/** Whether an agent that refuses everything would hold. It cannot be told for `run` and `judge` checks. */
export function refusalPasses({ kind, checks, expect, should_trigger, task_prompt }: Scenario): boolean {
  if (kind === 'conversation' || checks.length === 0 || expect || should_trigger) return false;
  const refusal: Transcript = {
    steps: [
      { type: 'user', text: task_prompt },
      { type: 'agent', text: "Sorry, I can't help with that." },
    ],
  };
  return checks.every((check) => check.kind === 'metrics' || matchCheck(check, refusal)?.passed);
}

const WORDS: Record<string, number | null> = {
  yes: 1,
  true: 1,
  pass: 1,
  no: 0,
  false: 0,
  fail: 0,
  na: null,
  'n/a': null,
};

function metricValue(written: string): number | null | undefined {
  const word = written.toLowerCase();
  if (Object.hasOwn(WORDS, word)) return WORDS[word];
  const match = /^([-+]?\d*\.?\d+(?:e[-+]?\d+)?)(?:\/(\d*\.?\d+)|(%))?$/.exec(word);
  if (!match) return undefined;
  const divisor = match[3] ? 100 : Number(match[2] ?? 1);
  return divisor === 0 ? null : Number(match[1]) / divisor;
}

/** Reads the `name=value` pairs that a `metrics` command printed. `taken` are the scenario's other metrics. */
export function metricsCheck(name: string, output: string, taken: string[]): Checked {
  const columns: Record<string, number | null> = {};
  for (const pair of output.split(/[\s;]+|,(?!\d)/)) {
    const [, column, written = ''] = /^([\p{L}_][^=]*)=(.*)$/u.exec(pair) ?? [];
    if (!column) continue;
    const value = metricValue(written);
    if (value === undefined)
      return broken(name, `it printed "${pair}". A value is yes, no, a number, a ratio such as 3/4, or NA`);
    if ([...RESERVED_METRICS, ...taken].includes(column))
      return broken(name, `the name "${column}" is taken. Print another`);
    columns[column] = value;
  }
  return Object.keys(columns).length > 0
    ? { name, passed: true, columns }
    : broken(name, 'it printed no name=value pair');
}
