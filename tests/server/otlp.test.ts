import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { newTraceparent } from '../../src/core/traceparent.ts';
import { tracedTurn } from '../../src/runs/trial/traced.ts';
import { MAX_TRACE_BYTES } from '../../src/server/otlp.ts';
import { withStore } from '../../src/store/open-store.ts';
import { removeConversations } from '../../src/store/prune.ts';
import { duress, spawnDuress } from '../support/cli.ts';
import { outline } from '../support/conversations.ts';
import { folder } from '../support/folder.ts';
import { describePostgres, newDatabase } from '../support/postgres.ts';
import { agent, chat, otlp, span, system, user } from '../support/spans.ts';
import { served } from '../support/viewer.ts';

const project = (more = {}) => folder({ 'duress.yaml': { agent: { name: 'shop' }, ...more } });
const post = (url, body, headers = {}) =>
  fetch(`${url}/v1/traces`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
  });
async function stored(api, name = 'shop') {
  const { items = [] } = (await api(`/agents/${name}/conversations`)).json;
  return Promise.all(items.map(async ({ id }) => (await api(`/agents/${name}/conversations/${id}`)).json));
}
const outlines = async (api, name) => (await stored(api, name)).map(({ conversation }) => outline(conversation));
const rows = (place, table) => withStore(place, (db) => db.selectFrom(table).selectAll().execute());

const calls = { role: 'assistant', tool_calls: [{ id: 'c', function: { name: 'refund', arguments: '{"order":7}' } }] };
const asked = [system('Be kind.'), user('Refund 7.')];
const history = [...asked, calls, { role: 'tool', tool_call_id: 'c', content: 'ok' }];
const SESSION = [
  span('one', 'first', 1, chat(asked, calls), { parent: 'root' }),
  span('one', 'tool', 2, { 'gen_ai.tool.name': 'refund', 'gen_ai.tool.call.id': 'c' }, { parent: 'root', lasts: 1 }),
  span('one', 'clerk', 2.25, chat([system('Check it.'), user('7?')], agent('Fine.')), { parent: 'tool' }),
  span('one', 'second', 4, chat(history, agent('Done.')), { parent: 'root' }),
  span('one', 'root', 0, { 'session.id': 's' }, { lasts: 5 }),
  span('two', 'third', 11, chat([...history, agent('Done.'), user('Thanks.')], agent('Bye.')), { parent: 'again' }),
  span('two', 'again', 10, { 'session.id': 's' }, { lasts: 2 }),
];
const WHOLE = [
  ...['user Refund 7.', 'call refund {"order":7}', '(refund) user 7?', '(refund) context Check it.'],
  ...['(refund) agent Fine.', 'result refund ok', 'agent Done.', 'user Thanks.', 'agent Bye.'],
];

test.each([
  ['protobuf', 'none', ProtobufExporter],
  ['protobuf', 'gzip', ProtobufExporter],
  ['JSON', 'none', JsonExporter],
  ['JSON', 'gzip', JsonExporter],
])("OpenTelemetry's exporter is understood in %s, with compression %s", async (_, compression, Exporter) => {
  const { url, api } = await served(project());
  const exporter = new Exporter({ url: `${url}/v1/traces`, compression });
  const provider = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
  const tracer = provider.getTracer('shop');
  const root = tracer.startSpan('turn', { attributes: { 'session.id': 12 } });
  const attributes = { ...chat([user('Où est 🙂?')], agent('Ici.')), 'gen_ai.usage.input_tokens': 9 };
  tracer.startSpan('chat', { attributes }, trace.setSpan(ROOT_CONTEXT, root)).end();
  root.end();
  await provider.shutdown();
  const [{ conversation }] = await stored(api);
  expect(outline(conversation)).toEqual(['user Où est 🙂?', 'agent Ici.']);
  expect(conversation).toMatchObject({ id: '12', usage: { input: 9 } });
});

async function anyOrder(config, numRuns) {
  const dir = project(config);
  const { url, api } = await served(dir);
  const place = { dir, database: config.database };
  const all = [...SESSION, ...SESSION.slice(0, 3)];
  const property = fc.asyncProperty(fc.shuffledSubarray(all, { minLength: all.length }), async (spans) => {
    for (const own of spans) expect((await post(url, otlp(own))).status).toBe(200);
    const found = await stored(api);
    expect(found.map(({ conversation }) => outline(conversation))).toEqual([WHOLE]);
    expect((await rows(place, 'versions')).map(({ version }) => version)).toEqual([found[0].version]);
    expect((await api('/agents/shop/conversations?q=THANKS+refund&judged=false')).json.total).toBe(1);
    await withStore(place, (db) => removeConversations(db, 'shop', [found[0].id]));
    for (const table of ['spans', 'traces', 'conversation_words']) expect(await rows(place, table)).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns, endOnFailure: true });
}

test('late, repeated and shuffled spans make one conversation of one version', () => anyOrder({}, 8));
describePostgres('on PostgreSQL', () => {
  test('so they do', async () => anyOrder({ database: await newDatabase() }, 2));
});

test('what was acknowledged survives a kill, and its export adds nothing', async () => {
  const dir = project();
  const { child, output } = spawnDuress(dir, 'view --port 0 --json');
  await vi.waitFor(() => JSON.parse(output.stdout), { timeout: 50_000 });
  await post(JSON.parse(output.stdout).url, otlp(...SESSION.slice(0, 4)));
  child.kill('SIGKILL');
  await once(child, 'close');
  const { url, api } = await served(dir);
  await post(url, otlp(...SESSION.slice(4)));
  expect(await outlines(api)).toEqual([WHOLE]);
  const { json } = await duress(dir, 'import - --json', { stdin: JSON.stringify(otlp(...SESSION)) });
  expect(json).toMatchObject({ conversations: 0, duplicates: 1 });
}, 60_000);

test('bad requests are refused with their cause, and a bad span alone', async () => {
  const { url, api } = await served(project());
  const refusal = async (...request) => {
    const response = await post(url, ...request);
    return `${response.status} ${await response.text()}`;
  };
  const bomb = gzipSync(Buffer.alloc(MAX_TRACE_BYTES + 1), { level: 1 });
  expect(await refusal(bomb, { 'content-encoding': 'gzip' })).toMatch(/^413 .*20 MiB once unzipped/);
  expect(await refusal({}, { 'content-encoding': 'gzip' })).toMatch(/^400 /);
  expect(await refusal({}, { 'content-encoding': 'zstd' })).toMatch(/^415 .*Use gzip/);
  expect(await refusal({ messages: [] })).toMatch(/^400 .*resourceSpans/);
  expect(await refusal(Buffer.from([10, 99]), { 'content-type': 'application/x-protobuf' })).toMatch(/^400 .*OTLP/s);
  expect(await refusal({}, { origin: 'http://localhost:1' })).toMatch(/^403 /);
  expect(await refusal(otlp(span('t', 'a', 0, { 'gen_ai.operation.name': 'chat' })))).toMatch(
    /^200 .*capture of content/,
  );
  expect(await refusal(otlp({ traceId: 'x' }, SESSION[0]))).toMatch(/^200 .*"rejectedSpans":1/);
  expect(await outlines(api)).toEqual([WHOLE.slice(0, 2)]);
});

test('the token guards it, headers name the agent and hide details, and no key is stored', async () => {
  const dir = project();
  const { url } = await served(dir, { token: 'open-sesame' });
  const secret = `sk-proj-${'a1'.repeat(12)}`;
  const body = otlp(span('t', 'a', 0, chat([user(`I am ann@example.com, key ${secret}`)], agent('Hi.'))));
  expect((await post(url, body)).status).toBe(401);
  const headers = { authorization: 'Bearer open-sesame', 'duress-agent': 'desk', 'duress-redact-personal': 'true' };
  await post(url, body, headers);
  const kept = await Promise.all(['spans', 'conversations', 'conversation_words'].map((table) => rows({ dir }, table)));
  expect(kept.flat().map((row) => row.agent)).toEqual(['desk', 'desk', 'desk']);
  expect(JSON.stringify(kept)).not.toMatch(/ann@|sk-proj/);
});

test("a trial's spans go to the trial once they are whole, and to no conversation", async () => {
  const dir = project();
  const { url, api } = await served(dir);
  const { header, trace: traceId, span: parentSpanId } = newTraceparent();
  const turn = () => withStore({ dir }, (db) => tracedTurn(db, header, { waitMs: 0 }));
  const [first, root] = [
    { ...SESSION[0], traceId },
    { ...SESSION[4], traceId, parentSpanId },
  ];
  await post(url, otlp(first));
  expect(await turn()).toBeUndefined();
  await post(url, otlp(first, root));
  expect(outline(await turn())).toEqual(WHOLE.slice(0, 2));
  expect([await stored(api), await rows({ dir }, 'spans')]).toEqual([[], []]);
});
