import { ProviderError } from '../core/errors.ts';
import type { AuditKind, NewFinding } from '../core/finding.ts';
import { documentsOf } from '../core/pack.ts';
import { redact, secretsIn } from '../core/redact.ts';
import { instructionsOf, type Subject } from '../core/subject.ts';
import { auditInstructions } from '../judge/audit.ts';
import { now } from '../store/clock.ts';
import { getDocuments, putDocument } from '../store/documents.ts';
import { recordVersion } from '../store/versions.ts';
import { type Filed, fileFindings, type Reader, type Records } from './file.ts';

export interface AutomaticAudit {
  ran: boolean;
  /** Suppressed repeats do not count. */
  findings: number;
  warning?: string;
}

/** With a conflict the agent must break a rule. With a bundle it may drop one, and a duplicate waits for an edit. */
const CONSEQUENCE: Record<AuditKind, number> = { conflict: 3, bundled: 2, duplicate: 1 };

/** Audits a version and files what it finds. `suspected` counts the faults that were given a second look. */
export async function auditVersion(
  records: Records,
  { agent, version, pack }: Subject,
  reader: Reader,
): Promise<{ filed: Filed[]; suspected: number }> {
  const documents = redact(documentsOf(pack), { secrets: secretsIn(process.env) });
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

/** An audit that fails stops nothing, and is tried again next time. */
export async function auditUnlessDone(records: Records, subject: Subject, reader: Reader): Promise<AutomaticAudit> {
  const done = await getDocuments(records.db, { agent: subject.agent, kind: 'audit', key: subject.version });
  if (done.length > 0 || !instructionsOf(subject)) return { ran: false, findings: 0 };
  try {
    const { filed } = await auditVersion(records, subject, reader);
    return { ran: true, findings: filed.filter(({ suppressed }) => !suppressed).length };
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    const warning = `Version ${subject.version} could not be audited: ${error.message} Run \`duress audit\` to try again.`;
    return { ran: false, findings: 0, warning };
  }
}

/** Notes that this is the agent's version now, and gives it its one automatic audit. */
export async function auditOnce(records: Records, subject: Subject, reader: Reader): Promise<AutomaticAudit> {
  await recordVersion(records.db, redact(subject, { secrets: secretsIn(process.env) }));
  return auditUnlessDone(records, subject, reader);
}
