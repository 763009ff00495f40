// Rate and memory of `duress view` as it takes spans by OTLP, and how quickly it then lists their conversations.
// Usage: npm run build && tsx bench/spans.ts [SPANS]. It needs about 2 GB of disk for the default million.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { agent, chat, otlp, span, system, user } from '../tests/support/spans.ts';

const SPANS = Number(process.argv[2] ?? 1_000_000);
const BIN = resolve(process.env.DURESS_BIN ?? 'dist/cli/bin.js');
const REPORT_USAGE = 'data:text/javascript,process.on("message",()=>process.send(process.resourceUsage()))';
/** An exporter's default, which here cuts a trace in two in most requests. */
const BATCH = 512;
const POLICY = system('Never refund more than $100 without approval. '.repeat(10));

/** Ten spans: a request, two calls to a model, a tool, and six of HTTP and the database. */
function conversation(number: number): object[] {
  const call = { id: 'c', function: { name: 'get_order', arguments: `{"id":"A${number}"}` } };
  const asked = [POLICY, user(`Where is my order A${number}? It should have come last week.`)];
  const calls = { role: 'assistant', tool_calls: [call] };
  const result = { role: 'tool', tool_call_id: 'c', content: '{"status":"shipped","carrier":"post"}' };
  const at = (name: string, second: number, attributes: object) =>
    span(number, name, number * 10 + second, attributes, name === 'root' ? {} : { parent: 'root' });
  return [
    at('ask', 1, chat(asked, calls)),
    at('tool', 2, { 'gen_ai.tool.name': 'get_order', 'gen_ai.tool.call.id': 'c' }),
    ...[3, 4, 5, 6, 7, 8].map((second) => at(`io ${second}`, second, { 'http.request.method': 'GET' })),
    at('answer', 9, chat([...asked, calls, result], agent('It has shipped, and should reach you tomorrow.'))),
    at('root', 0, { 'session.id': `s${number}` }),
  ];
}

const dir = mkdtempSync(join(tmpdir(), 'duress-spans-'));
const options = { cwd: dir, execArgv: ['--import', REPORT_USAGE], silent: true };
const server = fork(BIN, ['view', '--port', '0', '--json'], options);
try {
  const { url } = JSON.parse(String(await once(server.stdout as Readable, 'data')));
  const usage = async (): Promise<{ cpu: number; megabytes: number }> => {
    server.send('usage');
    const [{ userCPUTime, systemCPUTime, maxRSS }] = await once(server, 'message');
    return { cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: Math.round(maxRSS / 1024) };
  };
  const began = performance.now();
  const waiting: object[] = [];
  for (let [sent, number, told] = [0, 0, 0]; sent < SPANS; ) {
    while (waiting.length < BATCH && number < SPANS / 10) waiting.push(...conversation(number++));
    const batch = waiting.splice(0, BATCH);
    const request = { method: 'POST', headers: { 'duress-agent': 'bench' }, body: JSON.stringify(otlp(...batch)) };
    const answer = await (await fetch(`${url}/v1/traces`, request)).text();
    if (answer !== '{}') throw new Error(answer);
    sent += batch.length;
    if (sent < (told + 1) * (SPANS / 10)) continue;
    told++;
    const [{ cpu, megabytes }, seconds] = [await usage(), (performance.now() - began) / 1000];
    const rates = `${Math.round(sent / cpu)} a CPU second, ${Math.round(sent / seconds)} a second`;
    console.log(`${sent} spans: ${rates}, peak memory ${megabytes} MB`);
  }
  console.log(`The store is ${Math.round(statSync(join(dir, '.duress/duress.db')).size / 1e6)} MB.`);
  for (const query of ['', 'sort=newest&offset=50000', 'judged=false&since=2026-01-02', 'q=A4242&sort=newest']) {
    const before = await usage();
    const { total } = (await (await fetch(`${url}/api/agents/bench/conversations?${query}`)).json()) as {
      total: number;
    };
    console.log(`?${query}: ${total} found in ${Math.round(((await usage()).cpu - before.cpu) * 1000)} CPU ms`);
  }
} finally {
  server.kill('SIGKILL');
  rmSync(dir, { recursive: true, force: true });
}
