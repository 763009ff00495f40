import { ProviderError } from '../../core/errors.ts';
import type { Model, ModelRequest } from '../../core/model.ts';
import { finalReply } from '../../core/transcript.ts';
import type { Prompts } from '../../models/prompts.ts';
import { createWorkspace } from '../sandbox/workspace.ts';
import { type Cli, startConversation } from './conversation.ts';

/** A CLI takes one message, so a longer conversation is written out in it. */
function messageOf({ messages, schema }: ModelRequest, prompts: Prompts): string {
  const turns = messages.map(({ role, text }) => `<${role}>\n${text}\n</${role}>`);
  const shape = schema && JSON.stringify(schema);
  const request = messages.length === 1 ? { message: messages[0]?.text } : { turns, several: true };
  return prompts.render('cli-request', { ...request, schema: shape });
}

/** A coding-agent CLI with its tools off, as a judge, customer or author. Each request gets a fresh one. */
export function cliModel(cli: Cli, prompts: Prompts, unconfined: boolean): Model {
  return {
    async generate(request) {
      if (request.tools?.length) throw new ProviderError('rejected', `${cli.adapter.title} cannot be given tools.`);
      const { signal = new AbortController().signal } = request;
      const workspace = await createWorkspace({ tree: [], projectDir: process.cwd(), hidden: [], unconfined, signal });
      try {
        await workspace.stage([]);
        const system = request.system || prompts.render('cli-system');
        const settings = { system, bare: true, skills: [], maxRounds: 2 };
        const conversation = await startConversation(cli, workspace, settings, signal);
        const { steps, usage, model, cut, error } = await conversation.send(messageOf(request, prompts));
        if (error) throw new ProviderError('outage', error);
        const text = finalReply({ steps });
        return { message: { role: 'assistant', text }, finish: cut ? 'length' : 'stop', usage, model };
      } finally {
        await workspace.dispose();
      }
    },
  };
}
