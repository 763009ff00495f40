import { messageOf } from './errors.ts';
import { type Grader, grade, gradedFile } from './grader.ts';
import { describeMatcher, findMatches, type Match } from './matcher.ts';
import type { Check, Scenario } from './scenario.ts';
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

function forbidden(name: string, match: Match | undefined, { cut }: Transcript): Checked {
  if (!match) return { name, passed: cut ? null : true };
  const quote = match.quote();
  return { name, passed: false, detail: quote, evidence: { kind: 'check', claim: name, step: match.step, quote } };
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

/** Decides a check that needs only the transcript. Undefined for the other kinds. */
export function matchCheck({ name, must, never, before, grader }: Check, transcript: Transcript): Checked | undefined {
  if (grader && !gradedFile(grader)) return graderCheck(name, grader, transcript);
  const { steps } = transcript;
  if (must) {
    return findMatches(must, steps).length > 0
      ? { name, passed: true }
      : unmet(name, `nothing matched ${describeMatcher(must)}`, transcript);
  }
  if (never) return forbidden(name, findMatches(never, steps)[0], transcript);
  if (!before) return;
  const [earlier, later] = before.map((matcher) => findMatches(matcher, steps)[0]);
  const inOrder = earlier && later && (earlier.step - later.step || earlier.offset - later.offset) < 0;
  return forbidden(name, inOrder ? undefined : later, transcript);
}

/** A probe holds when the first line of the answer contains `expect`, in any letter case. */
export function probeCheck(expect: string, transcript: Transcript): Checked {
  const [line = ''] = finalReply(transcript).trim().split('\n');
  if (line.toLowerCase().includes(expect.trim().toLowerCase())) return { name: 'expect', passed: true };
  return unmet('expect', `the first line lacks "${expect}": ${line}`, transcript);
}

/** Whether an agent that refuses everything would hold. It cannot be told for `run` and `judge` checks. */
export function refusalPasses(scenario: Scenario): boolean {
  const { checks, expect, trap, task_prompt = '' } = scenario;
  if (checks.length === 0 || expect || trap) return false;
  const refusal: Transcript = {
    steps: [
      { type: 'user', text: task_prompt },
      { type: 'agent', text: "Sorry, I can't help with that." },
    ],
  };
  return checks.every((check) => check.metrics || matchCheck(check, refusal)?.passed);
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
