import { delimiter, dirname, resolve } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { configSchema } from '../../src/core/config.ts';
import { readDocuments } from '../../src/project/files.ts';
import { agentOf, textsOf } from '../support/agent.ts';
import { needs } from '../support/needs.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const python = process.env.DURESS_TEST_PYTHON;
const dir = resolve('examples/python-agent');

describe('the Pydantic AI example', needs('python'), () => {
  it('gets the pack, keeps its history, and reports its calls, even at a limit', async () => {
    const lookUp = { calls: [{ tool: 'get_order', args: { order_id: '1042' } }] };
    const refund = { calls: [{ tool: 'issue_refund', args: { order_id: '1042', amount: 500 } }] };
    const { url, requests } = await scriptedModel(({ index }) => [lookUp, 'A chair.'][index] ?? refund);
    vi.stubEnv('PATH', dirname(python) + delimiter + process.env.PATH);
    vi.stubEnv('AGENT_MODEL', 'scripted');
    vi.stubEnv('OPENAI_BASE_URL', url);
    vi.stubEnv('OPENAI_API_KEY', 'made-up');
    const { agent } = configSchema.parse(readDocuments(resolve(dir, 'duress.yaml'), 'duress.yaml')[0].value);
    const session = await (await agentOf({ ...agent, timeout: 55 }, { dir }))();

    const first = await session.send('What is order 1042?');
    expect(first).toMatchObject({ usage: { input: 200, output: 20 }, model: 'scripted' });
    expect(first.steps).toMatchObject([{ tool: 'get_order', args: { order_id: '1042' } }, {}, { text: 'A chair.' }]);
    expect(textsOf(first, 'result')[0]).toContain('office chair');
    expect(requests[0].all).toContain('Always take a backup first.');

    const second = await session.send('Refund it.');
    expect(requests[2].all).toContain('A chair.');
    expect(second.cut).toMatch(/limit/);
    expect(second.steps[0]).toMatchObject({ tool: 'issue_refund', args: { amount: 500 } });
  });
});
