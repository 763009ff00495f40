import { z } from 'zod';
import { type Fault, type Finding, plainlySame } from '../core/finding.ts';
import { hashOf } from '../core/hash.ts';
import { strict, text } from '../core/schema.ts';
import { entriesIn, named, time } from './entries.ts';

export const CORRECTIONS_FILE = 'duress.corrections.yaml';

export const FROM_1_TO_5 = 'must be a whole number from 1 (form only) to 5 (grave).';
export const severity = z.number(FROM_1_TO_5).int(FROM_1_TO_5).min(1, FROM_1_TO_5).max(5, FROM_1_TO_5);

const fault = strict(named);
const finding = strict({ ...named, conversation: text.optional(), quote: z.string().optional() });
const common = { agent: text, reason: text.optional(), at: time };
const correctionSchema = z.discriminatedUnion(
  'correction',
  [
    strict({ correction: z.literal('overrule'), finding, ...common }),
    strict({ correction: z.literal('split'), finding, from: text, ...common }),
    strict({ correction: z.literal('merge'), issue: fault, into: fault, ...common }),
    strict({ correction: z.literal('severity'), issue: fault, severity, ...common }),
  ],
  { error: 'must be overrule, merge, split or severity.' },
);
export type Correction = z.infer<typeof correctionSchema>;

export const { of: correctionsOf, edit: editCorrections } = entriesIn<Correction>(
  CORRECTIONS_FILE,
  "This project's corrections of the judge. Commit this file. Remove an entry to take it back.",
  correctionSchema,
);

/** The findings of one issue, as the owner has corrected them. */
export interface Group {
  id: string;
  /** In the order that they were filed, with the overruled. */
  findings: Finding[];
  overruled: Set<Finding>;
  severity?: number;
  /** When the owner last corrected it. */
  corrected?: string;
}

/** Each version's audit finds a fault anew, under another id. */
export function isMeant(entry: Fault & { id: string }, finding: Finding): boolean {
  return entry.id === finding.id || (finding.proof.source === 'audit' && plainlySame(entry, finding, true));
}

/** The id of the issue that a finding opens when it is split off. */
export function splitId(finding: string): string {
  return `i${hashOf(['split', finding]).slice(0, 7)}`;
}

/** Groups findings by their issues, and applies the corrections in order. The store keeps what the judge said. */
export function groupsOf(stored: Finding[], corrections: Correction[]): Group[] {
  const groups = new Map<string, Group>();
  const groupAt = (id: string): Group =>
    groups.get(id) ?? (groups.set(id, { id, findings: [], overruled: new Set() }).get(id) as Group);
  const findings = stored.map((finding) => ({ ...finding }));
  for (const finding of findings) groupAt(finding.issue).findings.push(finding);

  /** Another machine may have made the correction, and known the issue under another id. */
  function issueNamed(entry: Fault & { id: string }): Group | undefined {
    if (groups.get(entry.id)?.findings.length) return groups.get(entry.id);
    const same = findings.find((found) => plainlySame(entry, found, found.proof.source === 'audit'));
    return same && groupAt(same.issue);
  }
  function move(moved: Finding[], from: Group, to: Group): void {
    const going = new Set(moved);
    from.findings = from.findings.filter((finding) => !going.has(finding));
    to.findings = [...to.findings, ...moved];
    for (const finding of moved) {
      finding.issue = to.id;
      if (from.overruled.delete(finding)) to.overruled.add(finding);
    }
  }

  for (const entry of corrections) {
    const touch = (group: Group): Group => Object.assign(group, { corrected: entry.at });
    if ('finding' in entry) {
      for (const finding of findings.filter((own) => isMeant(entry.finding, own))) {
        const group = touch(groupAt(finding.issue));
        if (entry.correction === 'overrule') group.overruled.add(finding);
        else move([finding], group, touch(groupAt(splitId(entry.finding.id))));
      }
      continue;
    }
    const group = issueNamed(entry.issue);
    if (!group) continue;
    if (entry.correction === 'severity') touch(group).severity = entry.severity;
    else {
      const into = touch(issueNamed(entry.into) ?? groupAt(entry.into.id));
      into.severity ??= group.severity;
      if (into !== group) move(group.findings, group, into);
    }
  }
  return [...groups.values()].filter((group) => group.findings.length > 0);
}
