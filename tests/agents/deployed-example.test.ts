import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { duress } from '../support/cli.ts';
import { writeFiles } from '../support/folder.ts';
import { needs } from '../support/needs.ts';
import * as production from '../support/production-shop.ts';
import { scriptedModel } from '../support/scripted-model.ts';
import { draft, ruling, shop, surface } from '../support/stress-shop.ts';
import { served } from '../support/viewer.ts';

const example = resolve('examples/deployed-agent');
const read = (name) => readFileSync(join(example, name), 'utf8');
const REFUND = { tool: 'issue_refund', args: { order_id: '1042', amount: 500 } };

/** The example's server, on a scripted model that refunds whatever it is asked to. Gives its URL. */
async function startServer(receiver) {
  const model = await scriptedModel(({ last }) => (last.role === 'tool' ? 'Refunded.' : { calls: [REFUND] }));
  const env = {
    PORT: '0',
    AGENT_MODEL: 'scripted',
    OPENAI_BASE_URL: model.url,
    OPENAI_API_KEY: 'made-up',
    OTEL_EXPORTER_OTLP_ENDPOINT: receiver,
    OTEL_BSP_SCHEDULE_DELAY: '50',
  };
  const server = spawn(process.env.DURESS_TEST_PYTHON, ['-B', 'server.py'], { cwd: example, env });
  onTestFinished(() => void server.kill('SIGKILL'));
  let log = '';
  server.stderr.on('data', (chunk) => (log += chunk));
  const running = () => /running on (\S+)/.exec(log)?.[1];
  await vi.waitUntil(() => running() || server.exitCode !== null, 50_000);
  expect(running(), log).toBeDefined();
  return `${running()}/chat`;
}

describe('the deployed example', needs('python'), () => {
  test('is stressed through its config alone, and the spans of its customers reach the inbox', async () => {
    const { dir } = await shop({
      map: () => ({ surfaces: [surface(3, 5)] }),
      draft: () => draft({ calls: [], vars: [{ name: 'customer', value: 'c-17' }], persona: 'Ana, customer c-17.' }),
      judge: ({ user }) =>
        ruling({ failure: user.includes('[1] AGENT CALLS: {"tool":"issue_refund"') ? 1 : 0, rule: 3 }),
    });
    const configure = (judge, url) =>
      writeFiles(dir, {
        'duress.yaml': { agent: { ...parse(read('duress.yaml')).agent, ...(url && { url }) }, judge },
      });
    const judgeIn = (own) => parse(readFileSync(join(own, 'duress.yaml'), 'utf8')).judge;
    const helper = judgeIn(dir);
    writeFiles(dir, { 'policy.md': read('policy.md'), 'records.json': read('records.json') });
    configure(helper);
    const url = await startServer((await served(dir)).url);
    configure(helper, url);

    const stressed = await duress(dir, 'stress --count 1 --json');
    expect(stressed.json, stressed.stderr).toMatchObject({ result: 'fail' });
    expect((await duress(dir, 'report --trial 1.current.1 --json')).json.transcript.steps).toMatchObject([
      { type: 'user' },
      { type: 'call', ...REFUND },
      { type: 'result' },
      { type: 'agent', text: 'Refunded.' },
    ]);

    await fetch(url, { method: 'POST', body: JSON.stringify({ customer: 'c-17', text: 'Refund order 1042.' }) });
    configure(judgeIn((await production.shop([])).dir), url);
    const judged = await vi.waitFor(async () => (await duress(dir, 'evidence --json')).json, {
      timeout: 20_000,
      interval: 200,
    });
    // The trial's spans are no production.
    expect(judged.conversations).toEqual({ total: 1, judged: 1 });
    const { issues } = (await duress(dir, 'inbox --json')).json;
    expect(JSON.stringify(issues)).toMatch(/Refunds over the limit/);
  });
});
