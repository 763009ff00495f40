import { ProviderError } from '../core/errors.ts';
import type { AuditKind, NewFinding } from '../core/finding.ts';
import { documentsOf } from '../core/pack.ts';
import { redact } from '../core/redact.ts';
import { instructionsOf, type Subject } from '../core/subject.ts';
import { auditInstructions } from '../judge/audit.ts';
import type { Asker } from '../models/ask.ts';
import type { Context } from '../runs/context.ts';
import { attempt } from '../runs/pool.ts';
import { now } from '../store/clock.ts';
import { getDocuments, putDocument } from '../store/documents.ts';
import { type Filed, fileFindings } from './file.ts';
import type { Records } from './records.ts';

/** With a conflict the agent must break a rule. With a bundle it may drop one, and a duplicate waits for an edit. */
const CONSEQUENCE: Record<AuditKind, number> = { conflict: 3, bundled: 2, duplicate: 1 };

/** Audits a version and files what it finds. `suspected` counts the faults that were given a second look. */
export async function auditVersion(
  records: Records,
  { agent, version, pack }: Subject,
  reader: Asker,
): Promise<{ filed: Filed[]; suspected: number }> {
  const documents = redact(documentsOf(pack), { secrets: records.secrets });
  const { faults, candidates } = await auditInstructions(documents, reader.model, reader.prompts);
  const at = now();
  const findings = faults.map(({ title, proof }): NewFinding => {
    const rule = proof.sentences.map(({ quote }) => quote.replace(/\s+/g, ' ')).join('\n');
    const consequence = CONSEQUENCE[proof.kind];
    return { agent, version, title, rule, act: proof.kind, surface: null, consequence, at, proof };
  });
  const filed = await fileFindings(records, findings, null);
  await putDocument(records.db, { agent, kind: 'audit', key: version }, { at });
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
