import type { VNode } from 'preact';
import type { ShownConversation } from '../../src/issues/inbox.ts';
import { useApi } from '../api.ts';
import { type Highlight, strongest } from '../highlights.ts';
import { Await, Card, Crumbs, Facts, Title, When } from '../parts/basics.tsx';
import { Filed, Judged } from '../parts/findings.tsx';
import { words } from '../parts/status.tsx';
import { Claims, Steps } from '../parts/transcript.tsx';
import { href, pathOf, type Route } from '../route.ts';

interface Props {
  agent: string;
  id: string;
  query: Route['query'];
}

function Conversation({ agent, view, query }: Omit<Props, 'id'> & { view: ShownConversation }): VNode {
  const { conversation, review, findings } = view;
  const highlights = [
    ...findings.flatMap(({ title, status, proof }): Highlight[] => {
      if (proof.source !== 'production') return [];
      const claim = status === 'open' ? title : `${title} (${status})`;
      return [{ role: 'action', claim, step: proof.step, quote: proof.quote, start: proof.start }];
    }),
    ...(review?.reached ?? []).map(
      ({ surface, ...place }): Highlight => ({ role: 'reached', claim: surface, ...place }),
    ),
  ];
  const facts = {
    Began: <When at={view.began_at} />,
    Source: view.source,
    Id: conversation.id,
    Version: <code>{view.version}</code>,
    Model: conversation.model,
    Friction: review && words(review.friction),
    Judged: <Judged judged={!!review} incomplete={!!conversation.transcript.cut} findings={findings} />,
  };
  return (
    <div class="split">
      <Steps
        transcript={conversation.transcript}
        highlights={highlights}
        focus={query.step ? Number(query.step) : strongest(highlights)?.step}
        at={Number(query.at)}
      />
      <div class="side">
        {findings.length > 0 && <Filed agent={agent} findings={findings} />}
        <Claims highlights={highlights} transcript={conversation.transcript} />
        <Card title="Setting">
          <Facts facts={facts} />
        </Card>
      </div>
    </div>
  );
}

export function ConversationPage({ agent, id, query }: Props): VNode {
  return (
    <>
      <Crumbs links={[['Conversations', href(['agents', agent, 'conversations'])]]} />
      <Title name="A production conversation" />
      <Await of={useApi<ShownConversation>(pathOf(['agents', agent, 'conversations', id]))}>
        {(view) => <Conversation {...{ agent, view, query }} />}
      </Await>
    </>
  );
}
