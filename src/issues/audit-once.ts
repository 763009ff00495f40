import { ProviderError } from '../core/errors.ts';
import type { AuditKind, NewFinding } from '../core/finding.ts';
import { documentsOf } from '../core/pack.ts';
import { recordsAbout } from '../core/records.ts';
import { redact } from '../core/redact.ts';
import { instructionsOf, type Subject } from '../core/subject.ts';
import { auditInstructions, type InstructionFault } from '../judge/audit.ts';
import type { Asker } from '../models/ask.ts';
import type { Context } from '../runs/context.ts';
import { attempt } from '../runs/pool.ts';
import { now } from '../store/clock.ts';
import { getDocuments, putDocument } from '../store/documents.ts';
import { type Cure, holdsAll, writtenIn } from './audit-status.ts';
import { type Filed, fileFindings } from './file.ts';
import { allIssues } from './inbox.ts';
import type { Records } from './records.ts';

/** With a conflict the agent must break a rule, and with a gap it has none. With a bundle it may drop one, and a duplicate waits for an edit. */
const CONSEQUENCE: Record<AuditKind, number> = { conflict: 3, gap: 3, bundled: 2, duplicate: 1 };

/** The open faults of other versions that this one may have too. Only a model can tell whether a new sentence cures one. */
async function earlierFaults(records: Records, subject: Subject): Promise<(InstructionFault & { issue: string })[]> {
  const written = writtenIn(instructionsOf(subject));
  return (await allIssues(records, subject.agent)).flatMap(({ id, status, title, findings }) => {
    const proof = findings[0]?.proof;
    if (status !== 'open' || proof?.source !== 'audit' || findings.some((one) => one.version === subject.version))
      return [];
    const hasTool = !proof.tool || subject.tools.some(({ name }) => name === proof.tool);
    const quotes = proof.sentences.map(({ quote }) => quote);
    return hasTool && holdsAll(written, quotes) ? [{ issue: id, title, proof }] : [];
  });
}

/** Audits a version and files what it finds. `suspected` counts the faults that were given a second look. */
export async function auditVersion(
  records: Records,
  subject: Subject,
  reader: Asker,
): Promise<{ filed: Filed[]; suspected: number }> {
  const { agent, version, pack, tools } = subject;
  const { db, secrets } = records;
  const earlier = await earlierFaults(records, subject);
  const read = redact(
    { documents: documentsOf(pack), tools, records: recordsAbout(records.data?.() ?? '', '') },
    { secrets },
  );
  const { faults, candidates, cures } = await auditInstructions({ ...read, earlier }, reader.model, reader.prompts);
  const at = now();
  const findings = faults.map(({ title, proof }): NewFinding => {
    const rule = proof.tool ?? proof.sentences.map(({ quote }) => quote.replace(/\s+/g, ' ')).join('\n');
    const consequence = CONSEQUENCE[proof.kind];
    return { agent, version, title, rule, act: proof.kind, surface: null, consequence, at, proof };
  });
  const filed = await fileFindings(records, findings, null);
  const written = writtenIn(instructionsOf(subject));
  const known = await getDocuments<Cure>(db, { agent, kind: 'cure' });
  const changes: Cure[] = [
    ...earlier.flatMap((fault) =>
      cures.has(fault) ? [{ issue: fault.issue, sentence: cures.get(fault) ?? null }] : [],
    ),
    // A fault that is found beside its cure was not cured.
    ...known
      .filter(
        ({ issue, sentence }) => sentence && holdsAll(written, [sentence]) && filed.some((one) => one.issue === issue),
      )
      .map(({ issue }) => ({ issue, sentence: null })),
  ];
  for (const cure of changes) await putDocument(db, { agent, kind: 'cure', key: cure.issue }, cure);
  await putDocument(db, { agent, kind: 'audit', key: version }, { at });
  return { filed, suspected: candidates };
}

/** Gives a version its one automatic audit. One that fails stops nothing, and is tried again next time. */
export async function auditUnlessDone(
  context: Context,
  records: Records,
  subject: Subject,
): Promise<{ findings: number; warnings: string[] }> {
  const done = await getDocuments(records.db, { agent: subject.agent, kind: 'audit', key: subject.version });
  if (done.length > 0 || !instructionsOf(subject)) return { findings: 0, warnings: [] };
  const audited = await attempt(context, 'Auditing the instructions', async () =>
    auditVersion(records, subject, await context.asker('judge')),
  );
  if (!(audited instanceof ProviderError))
    return { findings: audited.filed.filter(({ suppressed }) => !suppressed).length, warnings: [] };
  return {
    findings: 0,
    warnings: [
      `Version ${subject.version} could not be audited: ${audited.message} Run \`duress audit\` to try again.`,
    ],
  };
}
