import type { VNode } from 'preact';
import type { ShownConversation } from '../../src/issues/inbox.ts';
import { useApi } from '../api.ts';
import { type Highlight, strongest } from '../highlights.ts';
import { Await, Card, Crumbs, Facts, Title, When } from '../parts/basics.tsx';
import { words } from '../parts/status.tsx';
import { Claims, Steps } from '../parts/transcript.tsx';
import { href, pathOf } from '../route.ts';

function Conversation({ view, step }: { view: ShownConversation; step?: string }): VNode {
  const { conversation, review, findings } = view;
  const highlights = [
    ...findings.flatMap(({ title, proof }): Highlight[] =>
      proof.source === 'production' ? [{ role: 'action', claim: title, step: proof.step, quote: proof.quote }] : [],
    ),
    ...(review?.reached ?? []).map(
      ({ surface, step, quote }): Highlight => ({ role: 'reached', claim: surface, step, quote }),
    ),
  ];
  const facts = {
    Began: <When at={view.began_at} />,
    Source: view.source,
    Id: conversation.id,
    Version: <code>{view.version}</code>,
    Model: conversation.model,
    Friction: review && words(review.friction),
    Judged: review ? 'Yes' : 'Not yet',
  };
  return (
    <div class="split">
      <Steps
        transcript={conversation.transcript}
        highlights={highlights}
        focus={step ? Number(step) : strongest(highlights)?.step}
      />
      <div class="side">
        <Claims highlights={highlights} />
        <Card title="Setting">
          <Facts facts={facts} />
        </Card>
      </div>
    </div>
  );
}

export function ConversationPage({ agent, id, step }: { agent: string; id: string; step?: string }): VNode {
  return (
    <>
      <Crumbs links={[['Issues', href(['agents', agent, 'issues'])]]} />
      <Title name="A production conversation" />
      <Await of={useApi<ShownConversation>(pathOf(['agents', agent, 'conversations', id]))}>
        {(view) => <Conversation view={view} step={step} />}
      </Await>
    </>
  );
}
