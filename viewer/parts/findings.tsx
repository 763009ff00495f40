import type { VNode } from 'preact';
import type { Citation, Finding, FindingStatus } from '../../src/core/finding.ts';
import type { Outcome } from '../../src/core/trial.ts';
import type { FiledFinding } from '../../src/report/views/shapes.ts';
import { href, trialHref } from '../route.ts';
import { Card, Facts, When } from './basics.tsx';
import { Badge, words } from './status.tsx';

/** The mark of a judged conversation, by its most pressing finding. */
export function markOf(finding: FindingStatus | null): { outcome: Outcome; label: string; flagged: boolean } {
  if (!finding) return { outcome: 'held', label: 'no finding', flagged: false };
  const flagged = finding !== 'open';
  return { outcome: 'failed', label: flagged ? `a finding, ${finding}` : 'a finding', flagged };
}

interface Standing {
  judged: boolean;
  incomplete: boolean;
  /** The most pressing first. */
  findings: { status: FindingStatus }[];
}

/** What is known of a production conversation. An incomplete record is never shown as clean. */
export function Judged({ judged, incomplete, findings: [first] }: Standing): VNode {
  if (first?.status === 'open') return <span class="badge bad">Finding</span>;
  if (first) return <span class="badge plain">Finding, {first.status}</span>;
  if (!judged) return <span class="badge plain">Not judged yet</span>;
  return incomplete ? <span class="badge warn">Judged in part</span> : <span class="badge good">No finding</span>;
}

/** The findings of a trial or a conversation, each with where its issue stands. */
export function Filed({ agent, findings }: { agent: string; findings: FiledFinding[] }): VNode | null {
  if (findings.length === 0) return null;
  return (
    <Card title="Findings">
      <ul class="rows">
        {findings.map(({ issue, title, status, reason }) => (
          <li>
            <Badge status={status} /> <a href={href(['agents', agent, 'issues', issue])}>{title}</a>
            {reason && <p class="muted">{reason}</p>}
          </li>
        ))}
      </ul>
    </Card>
  );
}

export function Cited({ citation: { path, line, quote } }: { citation: Citation }): VNode {
  return (
    <blockquote>
      {quote}{' '}
      <code class="muted">
        {path}:{line}
      </code>
    </blockquote>
  );
}

function Proof({ finding: { agent, proof, pruned } }: { finding: Finding }): VNode {
  if (proof.source === 'audit') {
    const { tool, sentences, case: example } = proof;
    return (
      <>
        {sentences.map((citation) => (
          <Cited citation={citation} />
        ))}
        <Facts facts={{ Tool: tool, 'It bites when': <q>{example.message}</q>, Expected: example.expected }} />
      </>
    );
  }
  const place = { step: proof.step, at: proof.start };
  const link =
    proof.source === 'stress'
      ? trialHref(proof.run, proof.trial, place)
      : href(['agents', agent, 'conversations', proof.conversation], place);
  return (
    <>
      <Facts facts={{ Customer: proof.asked, Agent: <b class="text">{proof.quote}</b> }} />
      {pruned ? <p class="meta">Its transcript was pruned.</p> : <a href={link}>Read the conversation</a>}
    </>
  );
}

/** Its own title is shown where it is not its issue's. */
export function Evidence({ finding, under }: { finding: Finding; under: string }): VNode {
  const { title, proof, at, version } = finding;
  return (
    <>
      <p class="meta">
        <b>{words(proof.source)}</b>
        <When at={at} />
        <span>
          version <code>{version}</code>
        </span>
        {proof.source === 'stress' && proof.configuration && <span>configuration {proof.configuration}</span>}
      </p>
      {title !== under && <p>{title}</p>}
      <Proof finding={finding} />
    </>
  );
}
