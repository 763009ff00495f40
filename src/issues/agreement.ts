import type { Interval } from '../stats/design.ts';
import { rateInterval } from '../stats/rate.ts';
import type { Correction, Group } from './corrections.ts';

interface Share {
  agreed: number;
  of: number;
  /** Wilson's, at 95%. */
  interval: Interval | null;
}

/** How often the judge agrees with the owner, on the issues that the owner has corrected or fixed. */
export interface Agreement {
  /** The findings that those issues had by then. The owner agrees with any that is not overruled. */
  findings: Share;
  /** The severities that the owner set. The judge agrees when its own is within one. */
  severities: Share;
}

const MOST_EXAMPLES = 8;

function shareOf(labels: boolean[]): Share {
  const agreed = labels.filter(Boolean).length;
  return { agreed, of: labels.length, interval: rateInterval(agreed, labels.length) };
}

/** Null until the owner has made a correction. */
export function agreementOf(groups: Group[], fixes: Map<string, string>): Agreement | null {
  if (!groups.some(({ corrected }) => corrected)) return null;
  const findings = groups.flatMap(({ id, findings, overruled, corrected = '' }) => {
    const seen = [corrected, fixes.get(id) ?? ''].sort().at(-1) ?? '';
    return findings.filter((one) => overruled.has(one) || one.found_at <= seen).map((one) => !overruled.has(one));
  });
  const severities = groups.flatMap(({ findings, severity }) => {
    const judged = findings.reduce((worst, { consequence }) => Math.max(worst, consequence), 1);
    return severity === undefined ? [] : [Math.abs(judged - severity) <= 1];
  });
  return { findings: shareOf(findings), severities: shareOf(severities) };
}

function latest(examples: object[]): string[] {
  return examples.slice(-MOST_EXAMPLES).map((example) => JSON.stringify(example));
}

/** The owner's latest corrections, a line each: for the judge of a conversation, and for sorting faults by cause. */
export function examplesOf(corrections: Correction[]): { judging: string[]; grouping: string[] } {
  const [judging, grouping]: [object[], object[]] = [[], []];
  for (const { reason, ...entry } of corrections) {
    if (entry.correction === 'overrule') {
      judging.push({ no_fault: entry.finding.title, evidence: entry.finding.quote, reason });
    } else if (entry.correction === 'severity') {
      judging.push({ fault: entry.issue.title, consequence: entry.severity, reason });
    } else if (entry.correction === 'merge')
      grouping.push({ one_cause: [entry.into.title, entry.issue.title], reason });
    else grouping.push({ two_causes: [entry.from, entry.finding.title], reason });
  }
  return { judging: latest(judging), grouping: latest(grouping) };
}
