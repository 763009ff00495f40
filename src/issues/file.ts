import { type Fault, type Finding, faultKey, gist, type NewFinding } from '../core/finding.ts';
import { hashOf } from '../core/hash.ts';
import { oneAtATime } from '../core/in-turn.ts';
import { redact } from '../core/redact.ts';
import { sameFault } from '../judge/same-fault.ts';
import type { Asker } from '../models/ask.ts';
import { now } from '../store/clock.ts';
import { findingsOf, recordFinding } from '../store/findings.ts';
import { dismissalsOf } from './dismissals.ts';
import { dismissalOf, plainlySame } from './issues.ts';
import type { Records } from './records.ts';

export type Filed = Finding & { suppressed: boolean };

type Known = Fault & { issue: string };

/** A fault is found at a place once, however often that place is judged and however the judge words it. */
function idOf({ agent, version, proof, ...fault }: NewFinding): string {
  const place =
    proof.source === 'audit'
      ? [version]
      : proof.source === 'stress'
        ? [proof.run, proof.trial, proof.step, gist(fault.title)]
        : [proof.conversation];
  return hashOf([agent, faultKey(fault), ...place]).slice(0, 16);
}

/** The issue that a finding belongs to. A new one's id comes from the fault, so that machines mostly agree on it. */
async function issueFor(finding: NewFinding, known: Known[], reader: Asker | null): Promise<string> {
  const audit = finding.proof.source === 'audit';
  const key = faultKey(finding);
  const related = known.filter((other) => faultKey(other) === key);
  let same = related.find((other) => plainlySame(other, finding, audit));
  if (!same && related.length > 0 && reader) {
    const oneOfEach = related.filter(({ issue }, at) => related.findIndex((other) => other.issue === issue) === at);
    // An issue too many can be dismissed. A finding that is lost cannot be got back.
    same = await sameFault(finding, oneOfEach, reader.model, reader.prompts).catch(() => undefined);
  }
  return same?.issue ?? `i${hashOf([finding.agent, key, audit ? '' : gist(finding.title)]).slice(0, 7)}`;
}

async function file(
  { db, dir, secrets }: Records,
  agent: string,
  findings: NewFinding[],
  reader: Asker | null,
): Promise<Filed[]> {
  const stored = await findingsOf(db, agent);
  const dismissals = dismissalsOf(dir, agent);
  const dismissed = dismissals.map((entry): Known => ({ ...entry, issue: entry.id }));
  const filed: Filed[] = [];
  for (const given of redact(findings, { secrets })) {
    const id = idOf(given);
    let finding = stored.find((other) => other.id === id);
    if (!finding) {
      finding = { ...given, id, issue: await issueFor(given, [...dismissed, ...stored], reader), found_at: now() };
      await recordFinding(db, finding);
      stored.push(finding);
    } else if (given.proof.source === 'audit') {
      // It is still there, though it may have been marked fixed since.
      await recordFinding(db, Object.assign(finding, { at: given.at }));
    } else if (finding.pruned) {
      // Its conversation has been imported again.
      await recordFinding(db, Object.assign(finding, { pruned: undefined }));
    }
    const fellows = stored.filter(({ issue }) => issue === finding.issue);
    filed.push({ ...finding, suppressed: dismissalOf(fellows, dismissals) !== undefined });
  }
  return filed;
}

/** Or two findings of a new fault would each open an issue. */
const inTurn = oneAtATime();

/**
 * Stores one agent's findings, each under its issue. Filing one again adds nothing.
 * Without a reader, a fault in other words is an issue of its own.
 */
export function fileFindings(records: Records, findings: NewFinding[], reader: Asker | null): Promise<Filed[]> {
  const [first] = findings;
  return first ? inTurn(() => file(records, first.agent, findings, reader)) : Promise.resolve([]);
}
