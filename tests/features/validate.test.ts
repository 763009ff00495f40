import { expect, test } from 'vitest';
import { serve } from '../models/serve.ts';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const able = ({ body }) => (body.tools ? { calls: [{ tool: 'report_ready' }] } : { json: { word: 'ready' } });
const results = ({ checks }) => checks.map(({ name, result }) => `${name} ${result}`).join(', ');

async function validate(script, flags = '--live --json') {
  const model = await scriptedModel(script);
  const agent = { model: model.spec('agent', { price: { input: 1, output: 2 } }) };
  const dir = folder({ 'duress.yaml': { agent, judge: model.spec('judge') } });
  return { run: await duress(dir, `validate ${flags}`), requests: model.requests };
}

test('only --live calls a model, and once for the helpers that share one', async () => {
  expect((await validate(able, '--json')).requests).toEqual([]);
  const { run, requests } = await validate(able);
  expect(run.code).toBe(0);
  expect(requests.map(({ model }) => model)).toEqual(['agent', 'judge']);
  expect(run.json.live.slice(0, 2).map(results)).toEqual([
    'key ok, model ok, tools ok, price ok',
    'key ok, model ok, schema ok, price warning',
  ]);
});

test.each([
  [{ status: 401 }, 2, /key +failed .*api_key_env/],
  [{ status: 404 }, 2, /model +failed .*Check the model's name/],
  [{ status: 400, error: { message: 'Tools are not supported' } }, 2, /tools +failed .*not supported/],
  ['Hello', 0, /tools +warning .*support tool calls/],
])('an agent that answers %j gets its fix', async (answer, code, line) => {
  const { run } = await validate((request) => (request.model === 'agent' ? answer : able(request)), '--live');
  expect(run).toMatchObject({ code, stdout: expect.stringMatching(line) });
});

test('an http agent is sent one message', async () => {
  const { url, requests } = await serve(() => ({ status: 401 }));
  const dir = folder({ 'duress.yaml': { agent: { type: 'http', url, side_effects: 'sandboxed' } } });
  const { code, stdout, stderr } = await duress(dir, 'validate --live');
  expect(stdout + stderr).toMatch(/agent +failed .*401/s);
  expect(code).toBe(2);
  expect(requests).toHaveLength(1);
});

test('a judge that gives no JSON fails, and one that only refuses schemas is a warning', async () => {
  expect(results((await validate(() => 'Hello')).run.json.live[1])).toContain('schema failed');
  const { run } = await validate((request) => (request.body.response_format ? { status: 400 } : able(request)));
  expect(results(run.json.live[1])).toContain('schema warning');
});
