import { AUDIT_KINDS, type Fault, type Finding, faultKey, gist, type NewFinding } from '../core/finding.ts';
import { hashOf } from '../core/hash.ts';
import { oneAtATime } from '../core/in-turn.ts';
import { redact } from '../core/redact.ts';
import { BATCH, causesOf } from '../judge/causes.ts';
import type { Asker } from '../models/ask.ts';
import { now } from '../store/clock.ts';
import { findingsOf, recordFinding } from '../store/findings.ts';
import { examplesOf } from './agreement.ts';
import { correctionsOf } from './corrections.ts';
import { dismissalsOf } from './dismissals.ts';
import { allIssues } from './inbox.ts';
import { findingsIn } from './issues.ts';
import type { Records } from './records.ts';
import { Shortlist } from './shortlist.ts';

export type Filed = Finding & { suppressed: boolean };

/** An issue, as far as filing needs it. */
interface Known extends Fault {
  id: string;
  dismissed?: boolean;
  consequence?: number;
  /** Its findings, for as long as it is provisional. */
  waiting?: Finding[];
  /** The issue that it turned out to be. */
  joined?: Known;
}

export interface Filer {
  /** Stores findings at once, and asks no model. One in new words gets a provisional issue. */
  add(findings: NewFinding[]): Promise<Finding[]>;
  /** Sorts the provisional issues by cause, while at least `fewest` wait. Where the model fails, they stay as they are. */
  group(reader: Asker, fewest?: number): Promise<void>;
  /** How many issues are provisional. */
  waiting(): number;
  /** Whether the finding is under a dismissed issue, or overruled. */
  isSuppressed(finding: Finding): boolean;
}

/** A fault is found at a place once, however often that place is judged and however the judge words it. */
function idOf({ agent, version, proof, ...fault }: NewFinding, isRepeat: boolean): string {
  const place =
    proof.source === 'audit'
      ? [version]
      : proof.source === 'stress'
        ? [proof.run, proof.trial, proof.step, gist(fault.title)]
        : [proof.conversation, ...(fault.gap ? [proof.step, proof.start] : isRepeat ? [proof.step] : [])];
  return hashOf([agent, faultKey(fault), ...place]).slice(0, 16);
}

/** Faults with the same wording are one beyond doubt. An audit's are settled by their sentences alone. */
const wordingOf = (fault: Fault, audit: boolean): string[] => [faultKey(fault), audit ? '' : gist(fault.title)];

const isAudit = ({ act }: Fault): boolean => AUDIT_KINDS.some((kind) => kind === act);

/** A dismissal must not swallow a graver fault under another rule, on a model's word alone. */
function mayJoin({ rule, consequence = 0 }: Known, known: Known): boolean {
  if (!known.dismissed) return true;
  const sameRule = gist(rule) === gist(known.rule);
  // All gaps have the same rule, which is none.
  return known.consequence === undefined ? sameRule : consequence <= known.consequence || (sameRule && rule !== '');
}

/** Reads an agent's inbox once, so that filing a finding costs the same however many there are. */
export async function openFiler(records: Records, agent: string): Promise<Filer> {
  const { db, dir, secrets } = records;
  const stored = new Map((await findingsOf(db, agent)).map((finding) => [finding.id, finding]));
  const corrections = correctionsOf(dir, agent);
  const byWording = new Map<string, Known>();
  const homes = new Map<string, Known>();
  const overruled = new Set<string>();
  const shortlist = new Shortlist<Known>();
  const queue: Known[] = [];

  function note(known: Known, fault: Fault, audit: boolean): void {
    const wording = wordingOf(fault, audit).join(' ');
    if (byWording.has(wording)) return;
    byWording.set(wording, known);
    if (!audit && !known.waiting) shortlist.add(known, fault);
  }

  const ids = new Set<string>();
  for (const issue of await allIssues(records, agent)) {
    const { id, title, rule, act, consequence, status } = issue;
    const known: Known = { id, title, rule, act, consequence, dismissed: status === 'dismissed' && !issue.refuted };
    const all = findingsIn(issue);
    // Once the owner has acted on an issue, its id must last.
    if (status === 'open' && !issue.returned && !issue.corrected && all.every(({ ungrouped }) => ungrouped)) {
      known.waiting = all.flatMap((finding) => stored.get(finding.id) ?? []);
      queue.push(known);
    }
    ids.add(id);
    for (const finding of issue.overruled) overruled.add(finding.id);
    for (const finding of all) {
      homes.set(finding.id, known);
      note(known, finding, finding.proof.source === 'audit');
    }
  }
  // The committed files may name issues that this store has not seen, or that were merged into others.
  const elsewhere: Known[] = [
    ...dismissalsOf(dir, agent).map((entry) => ({ ...entry, dismissed: true })),
    ...corrections.flatMap((entry) =>
      'issue' in entry ? [entry.issue, ...('into' in entry ? [entry.into] : [])] : [],
    ),
  ];
  for (const known of elsewhere.filter(({ id }) => !ids.has(id))) {
    ids.add(known.id);
    note(known, known, isAudit(known));
    if (!isAudit(known)) shortlist.add(known, known);
  }

  async function addOne(given: NewFinding, id: string): Promise<Finding> {
    const audit = given.proof.source === 'audit';
    const earlier = stored.get(id);
    if (earlier) {
      // An audit's fault is still there, though it may have been marked fixed. A pruned conversation is back.
      if (audit || earlier.pruned) {
        await recordFinding(db, Object.assign(earlier, audit ? { at: given.at } : { pruned: undefined }));
      }
      return earlier;
    }
    const wording = wordingOf(given, audit);
    let known = byWording.get(wording.join(' '));
    if (!known) {
      // A new issue's id comes from the fault, so that machines mostly agree on it.
      const { title, rule, act, consequence } = given;
      known = { id: `i${hashOf([agent, ...wording]).slice(0, 7)}`, title, rule, act, consequence };
      if (!audit) queue.push(Object.assign(known, { waiting: [] }));
      note(known, given, audit);
    }
    known = known.joined ?? known;
    const finding: Finding = { ...given, id, issue: known.id, found_at: now() };
    known.waiting?.push(Object.assign(finding, { ungrouped: true as const }));
    stored.set(id, finding);
    homes.set(id, known);
    await recordFinding(db, finding);
    return finding;
  }

  async function settle(one: Known, home: Known): Promise<void> {
    const { waiting = [] } = one;
    Object.assign(one, { waiting: undefined, joined: home === one ? undefined : home });
    shortlist.add(home, one);
    for (const finding of waiting) {
      homes.set(finding.id, home);
      await recordFinding(db, Object.assign(finding, { issue: home.id, ungrouped: undefined }));
    }
  }

  const inTurn = oneAtATime();
  const examples = redact(examplesOf(corrections).grouping, { secrets });
  let failedAt = 0;
  async function group(reader: Asker, fewest: number): Promise<void> {
    // After a failure, the model is asked again only when as many more have come.
    while (queue.length >= (fewest > 1 ? failedAt + fewest : 1)) {
      const batch = queue.slice(0, BATCH);
      // An issue too many can be merged. A finding that is lost cannot be got back.
      const causes = await causesOf(batch, shortlist.near(batch), examples, reader).catch(() => undefined);
      failedAt = causes ? 0 : queue.length;
      if (!causes) return;
      queue.splice(0, batch.length);
      for (const { known, faults } of causes) {
        const apart = faults.find((one) => !known || !mayJoin(one, known));
        for (const one of faults) await settle(one, known && mayJoin(one, known) ? known : (apart as Known));
      }
    }
  }

  return {
    async add(findings) {
      const seen = new Set<string>();
      const added: Finding[] = [];
      for (const given of redact(findings, { secrets })) {
        const id = idOf(given, seen.has(idOf(given, false)));
        seen.add(id);
        added.push(await addOne(given, id));
      }
      return added;
    },
    group: async (reader, fewest = 1) => (queue.length < fewest ? undefined : inTurn(() => group(reader, fewest))),
    waiting: () => queue.length,
    isSuppressed: ({ id }) => overruled.has(id) || !!homes.get(id)?.dismissed,
  };
}

/** Or two findings of a new fault would each open an issue. */
const inTurn = oneAtATime();

/** Stores one agent's findings, each under its issue. Filing one again adds nothing. An audit's need no reader. */
export async function fileFindings(records: Records, findings: NewFinding[], reader: Asker | null): Promise<Filed[]> {
  const [first] = findings;
  if (!first) return [];
  return inTurn(async () => {
    const filer = await openFiler(records, first.agent);
    const added = await filer.add(findings);
    if (reader) await filer.group(reader);
    return added.map((finding) => ({ ...finding, suppressed: filer.isSuppressed(finding) }));
  });
}
