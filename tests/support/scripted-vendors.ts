import { createServer } from 'node:http';
import { text as readBody } from 'node:stream/consumers';

const strings = (value) => (typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(strings));

let made = 0;

/** The streaming API behind each coding-agent CLI. Every answer uses 100 tokens of input and 10 of output. */
const APIS = {
  '/v1/messages': {
    results: ({ messages }) => messages.flatMap((m) => m.content).filter((block) => block.type === 'tool_result'),
    tools: ({ tools = [] }) => tools.map(({ name }) => name),
    events({ text, calls, model, finish }) {
      const blocks = [
        ...(text
          ? [
              [
                { type: 'text', text: '' },
                { type: 'text_delta', text },
              ],
            ]
          : []),
        ...calls.map(({ tool, args }) => [
          { type: 'tool_use', id: `toolu_${made++}`, name: tool, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(args) },
        ]),
      ];
      const usage = { input_tokens: 100, output_tokens: 0 };
      const stop_reason = finish ?? (calls.length ? 'tool_use' : 'end_turn');
      return [
        {
          type: 'message_start',
          message: { id: `msg_${made++}`, type: 'message', role: 'assistant', model, content: [], usage },
        },
        ...blocks.flatMap(([content_block, delta], index) => [
          { type: 'content_block_start', index, content_block },
          { type: 'content_block_delta', index, delta },
          { type: 'content_block_stop', index },
        ]),
        { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 10 } },
        { type: 'message_stop' },
      ];
    },
  },
  '/v1/responses': {
    results: ({ input }) => input.filter(({ type }) => type?.endsWith('_output')),
    tools: ({ tools = [], input }) =>
      [...tools, ...input.flatMap((item) => item.tools ?? [])]
        .flatMap((t) => t.tools ?? t)
        .map((t) => t.name ?? t.type),
    events({ text, calls }) {
      const items = [
        ...(text
          ? [{ type: 'message', role: 'assistant', id: `msg_${made++}`, content: [{ type: 'output_text', text }] }]
          : []),
        ...calls.map(({ tool, args, namespace }) => ({
          call_id: `call_${made++}`,
          name: tool,
          namespace,
          ...(typeof args === 'string'
            ? { type: 'custom_tool_call', input: args }
            : { type: 'function_call', arguments: JSON.stringify(args) }),
        })),
      ];
      const id = `resp_${made++}`;
      return [
        { type: 'response.created', response: { id } },
        ...items.map((item) => ({ type: 'response.output_item.done', item })),
        {
          type: 'response.completed',
          response: { id, usage: { input_tokens: 100, output_tokens: 10, total_tokens: 110 } },
        },
      ];
    },
  },
  ':streamGenerateContent': {
    results: ({ contents }) => contents.flatMap(({ parts }) => parts).filter((part) => part.functionResponse),
    tools: ({ tools = [] }) => tools.flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
    events({ text, calls }) {
      const parts = [
        ...(text ? [{ text }] : []),
        ...calls.map(({ tool, args }) => ({ functionCall: { name: tool, args } })),
      ];
      const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 };
      return [{ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }], usageMetadata }];
    },
  },
};

/**
 * A scripted model behind Anthropic's, OpenAI's and Google's APIs, on loopback.
 *
 * `script` gets `{ all, results, tools, body, headers }`: the text of the whole request, the text of each tool result
 * so far, and the names of the tools. It returns a string, `{ text, calls: [{ tool, args }] }` or `{ status, error }`.
 */
export async function scriptedVendors(script) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const raw = await readBody(incoming);
    const api = Object.entries(APIS).find(([end]) => incoming.url.split('?')[0].endsWith(end))?.[1];
    const json = (status, value) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    if (/count_?tokens/i.test(incoming.url)) {
      const tokens = Math.ceil(raw.length / 4);
      return json(200, { input_tokens: tokens, totalTokens: tokens });
    }
    if (!api || !raw) return json(incoming.headers.upgrade ? 426 : 404, {});
    const body = JSON.parse(raw);
    const results = api.results(body).map((result) => strings(result).join('\n'));
    const request = { all: strings(body).join('\n'), results, tools: api.tools(body), body, headers: incoming.headers };
    requests.push(request);
    const scripted = await script(request);
    const answer = typeof scripted === 'string' ? { text: scripted } : scripted;
    if (answer.status)
      return json(answer.status, {
        type: 'error',
        error: { code: answer.status, message: 'scripted failure', ...answer.error },
      });
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of api.events({ calls: [], model: body.model, ...answer })) {
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}
