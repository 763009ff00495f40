import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';

/** An agent that speaks ACP, and does what the first word of each message says. */
acp
  .agent({ name: 'scripted' })
  .onRequest('initialize', () => ({ protocolVersion: acp.PROTOCOL_VERSION }))
  .onRequest('session/new', () => ({ sessionId: 's' }))
  .onRequest('session/prompt', async ({ params: { sessionId, prompt }, client }) => {
    const update = (own) => client.notify('session/update', { sessionId, update: own });
    const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
    const [order] = prompt[0].text.split(' ');
    if (order === 'login') throw acp.RequestError.authRequired();
    await say('Work');
    await say('ing. ');
    if (order === 'crash') process.exit(3);
    if (order === 'delegate')
      await update({ sessionUpdate: 'tool_call', toolCallId: '1', title: 'task', status: 'completed' });
    for (let id = 0; order === 'loop' && id < 5; id++)
      await update({ sessionUpdate: 'tool_call', toolCallId: `${id}`, title: 'wait' });
    if (order === 'loop') await new Promise(() => {});
    if (order === 'ask') {
      const requestedSchema = { type: 'object', properties: { store: { type: 'string', enum: ['redis', 'memory'] } } };
      const { content } = await client.request('elicitation/create', {
        sessionId,
        mode: 'form',
        message: 'Which store?',
        requestedSchema,
      });
      const toolCall = {
        toolCallId: '1',
        title: 'Install',
        kind: 'execute',
        rawInput: { command: `install ${content.store}` },
      };
      const options = ['reject_once', 'allow_once'].map((kind) => ({ kind, name: kind, optionId: kind }));
      await say(
        (await client.request('session/request_permission', { sessionId, toolCall, options })).outcome.optionId,
      );
    }
    return { stopReason: 'end_turn' };
  })
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
