import { createServer } from 'node:http';
import { text as readBody } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

function completion(answer, model) {
  const { text, json, calls = [], finish, usage } = typeof answer === 'string' ? { text: answer } : answer;
  const tool_calls = calls.map(({ tool, args = {} }, index) => ({
    id: `call_${index}`,
    type: 'function',
    function: { name: tool, arguments: JSON.stringify(args) },
  }));
  const content = json === undefined ? (text ?? null) : JSON.stringify(json);
  const message = { role: 'assistant', content, ...(calls.length > 0 && { tool_calls }) };
  return {
    id: 'scripted',
    object: 'chat.completion',
    created: 1,
    model: answer.model ?? model,
    choices: [{ index: 0, message, finish_reason: finish ?? (calls.length > 0 ? 'tool_calls' : 'stop') }],
    usage: usage ?? { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 },
  };
}

/**
 * A scripted model behind a real OpenAI-compatible server on loopback, closed when the test ends.
 *
 * `script` gets `{ model, system, user, last, all, body, headers, index }`, where `user` is the last user message,
 * `last` the last message of any role and `all` the text of the whole request. It returns (or resolves to) a string,
 * `{ text, json, calls: [{ tool, args }], finish, usage, model }`, or `{ status, headers, error }` for a failure.
 */
export async function scriptedModel(script, onEnd = onTestFinished) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = JSON.parse(await readBody(incoming));
    const said = (role) => body.messages.filter((m) => m.role === role).map((m) => m.content);
    const request = {
      model: body.model,
      system: said('system').join('\n'),
      user: said('user').at(-1),
      last: body.messages.at(-1),
      all: body.messages.map((m) => m.content ?? '').join('\n'),
      body,
      headers: incoming.headers,
      index: requests.length,
    };
    requests.push(request);
    const answer = await script(request);
    response.writeHead(answer.status ?? 200, { 'content-type': 'application/json', ...answer.headers });
    const failure = { error: answer.error ?? { message: 'scripted failure' } };
    response.end(JSON.stringify(answer.status ? failure : completion(answer, body.model)));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onEnd(() => {
    server.closeAllConnections();
    server.close();
  });
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  /** The model's entry in duress.yaml. The name tells the script which role is calling. */
  const spec = (name = 'agent', settings = {}) => ({ name, base_url: url, ...settings });
  return { url, requests, spec };
}
