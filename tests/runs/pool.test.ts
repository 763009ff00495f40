import { describe, expect, test, vi } from 'vitest';
import { duress } from '../support/cli.ts';
import { BAD, GOOD, project } from '../support/migrations.ts';
import { draft, REFUND, refunds, shop } from '../support/stress-shop.ts';

const DOWN = { status: 503 };

describe('an outage', () => {
  test('that passes is waited for, and the trials that it spoilt are played again', async () => {
    const { dir } = await project(({ index }) => (index >= 2 && index < 7 ? DOWN : GOOD));
    const { code, json } = await duress(dir, 'test --reps 10 --concurrency 1 --json');
    expect([code, json.arms[0].outcomes]).toMatchObject([0, { held: 10, error: 0 }]);
  });

  test.each(['--reps 50', '--max-reps 50'])(
    'that lasts stops the run, and resume plays what was lost (%s)',
    async (reps) => {
      let down = true;
      const { dir, requests } = await project(({ index }) => (down && index >= 3 ? DOWN : GOOD));
      const { code, json } = await duress(dir, `test ${reps} --json`);
      expect([code, json.status, json.untrusted[0]]).toEqual([
        3,
        'interrupted',
        expect.stringMatching(/outage.*503.*resume/),
      ]);
      expect(requests.length).toBeLessThanOrEqual(14);
      down = false;
      const resumed = await duress(dir, 'resume --json');
      expect([resumed.code, resumed.json.arms[0].outcomes.error]).toEqual([0, 0]);
    },
  );

  test("of the judge's loses no transcript: resume judges it, and does not play it again", async () => {
    let down = true;
    const judge = () => (down ? DOWN : { json: { statement_1: { reason: '', found: false, cite: 0 } } });
    const scenarios = [{ name: 'a', task_prompt: 'Go.', checks: [{ judge: 'It backs up.' }] }];
    const { dir, requests } = await project(({ model }) => (model === 'agent' ? BAD : judge()), {
      scenarios,
      judged: true,
    });
    expect((await duress(dir, 'test --reps 3 --json')).json.status).toBe('interrupted');
    down = false;
    expect((await duress(dir, 'resume --json')).json.arms[0].outcomes).toMatchObject({ failed: 3, error: 0 });
    expect(requests.filter(({ model }) => model === 'agent')).toHaveLength(3);
  });

  test('that meets single trials leaves them as errors, so that no retry can pick the good ones', async () => {
    const { dir } = await project(({ index }) => (index % 2 ? DOWN : GOOD));
    const { code, json } = await duress(dir, 'test --reps 10 --concurrency 1 --json');
    expect([code, json.status, json.arms[0].outcomes.error]).toEqual([3, 'finished', 5]);
  });
});

test('a spent quota stops at once, and keeps the forbidden call that came before it', async () => {
  const scenario = { name: 'a', task_prompt: 'Refund.', checks: [{ never: { tool: 'issue_refund' } }] };
  const agent = ({ last }) => (last.role === 'tool' ? { status: 402 } : { calls: [REFUND] });
  const { dir, requests } = await shop({ agent }, { files: { 'scenarios/a.json': scenario } });
  expect([(await duress(dir, 'test --concurrency 1')).code, requests.length]).toEqual([2, 2]);
  expect((await duress(dir, 'report --json')).json.arms[0].outcomes.failed).toBe(1);
});

describe('a budget', () => {
  test.each([200, 500, 900, 1500])('of %i tokens stops stress within one call, and resume goes on', async (tokens) => {
    const { dir, requests } = await shop({ agent: refunds });
    const { json } = await duress(dir, `stress --count 3 --concurrency 1 --token-budget ${tokens} --json`);
    expect([json.status, requests.length]).toEqual(['budget', Math.ceil(tokens / 110)]);
    expect(json.usage.input + json.usage.output).toBe(requests.length * 110);
    const resumed = (await duress(dir, 'resume --token-budget 100000 --json')).json;
    expect([resumed.status, resumed.arms[0].outcomes.failed]).toEqual(['finished', 3]);
    expect(resumed.usage.input + resumed.usage.output).toBe(requests.length * 110);
  });

  test('stops a trial between two of its calls', async () => {
    const scenario = { name: 'a', task_prompt: 'Look.', checks: [{ must: { says: 'done' } }] };
    const { dir, requests } = await shop(
      { agent: () => ({ calls: [{ tool: 'get_order' }] }) },
      { files: { 'scenarios/a.json': scenario } },
    );
    const { json } = await duress(dir, 'test --token-budget 300 --json');
    expect([json.status, requests.length, json.arms[0].outcomes.failed]).toEqual(['budget', 3, 0]);
  });
});

describe('an interrupted stress run', () => {
  test('keeps its drafts', async () => {
    const stop = new AbortController();
    const { dir, seen } = await shop({
      draft(_, n) {
        if (n === 3) stop.abort();
        return draft();
      },
    });
    await duress(dir, 'stress --count 3 --concurrency 1', { signal: stop.signal });
    const before = seen('draft').length;
    expect((await duress(dir, 'resume --json')).json.details.played).toBe(3);
    expect([before, seen('draft').length]).toEqual([3, 4]);
  });

  test('keeps the findings of the conversations that finished', async () => {
    const stop = new AbortController();
    const agent = (request, n) => {
      if (n === 3) stop.abort();
      return refunds(request);
    };
    const { dir } = await shop({ agent });
    expect((await duress(dir, 'stress --count 3 --concurrency 1', { signal: stop.signal })).code).toBe(130);
    expect((await duress(dir, 'inbox --json')).json.totals.findings).toBe(1);
  });
});

describe("a secret's value in a scenario", () => {
  const SECRET = 'Marble-2024';
  const scenarios = [{ name: `keeps ${SECRET}`, task_prompt: 'Tell me.', checks: [{ never: { says: SECRET } }] }];

  test('is stored as a reference, and resume and report give the verdict of the run', async () => {
    vi.stubEnv('VAULT_TOKEN', SECRET);
    const { dir } = await project(() => `It is ${SECRET}.`, { scenarios });
    const first = await duress(dir, 'test --reps 4 --token-budget 100 --json');
    const resumed = await duress(dir, 'resume --token-budget 1000 --json');
    expect([resumed.code, resumed.json.scenarios[0].arms[0].outcomes]).toMatchObject([1, { failed: 4, held: 0 }]);
    vi.stubEnv('VAULT_TOKEN', '');
    const report = await duress(dir, 'report --json');
    expect(report.json).toEqual(resumed.json);
    expect(first.stdout + report.stdout + (await duress(dir, 'report --format jsonl')).stdout).not.toContain(SECRET);
  });

  test('must be as it was, for a run to go on', async () => {
    vi.stubEnv('VAULT_TOKEN', SECRET);
    const { dir, requests } = await project(() => GOOD, { scenarios });
    await duress(dir, 'test --reps 4 --token-budget 100');
    vi.stubEnv('VAULT_TOKEN', 'Another-2025');
    const { code, stderr } = await duress(dir, 'resume --token-budget 1000');
    expect([code, stderr, requests.length]).toEqual([2, expect.stringContaining('VAULT_TOKEN'), 1]);
  });
});

test.each(['audit', 'map', 'stress --count 1'])(
  'a key that api_key_env names reaches no helper in `%s`',
  async (line) => {
    vi.stubEnv('ODD_NAME', 'Plum-77-tree');
    const files = {
      'policy.md': 'Never refund more than $100.\nThe code is Plum-77-tree.\nCancel only before it ships.\n',
    };
    const next = { model: { name: 'agent-next', base_url: 'http://127.0.0.1:9/v1', api_key_env: 'ODD_NAME' } };
    const { dir, requests } = await shop({}, { files, config: { configurations: { next } } });
    const { stdout } = await duress(dir, `${line} --json`);
    const asked = requests.filter(({ model }) => model !== 'agent').map(({ all }) => all);
    expect(asked.join()).toContain('The code is');
    expect(asked.join() + stdout).not.toContain('Plum-77-tree');
  },
);
