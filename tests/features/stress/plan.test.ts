import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { duress } from '../../support/cli.ts';
import { writeFiles } from '../../support/folder.ts';
import { conversation, draft, IDS, OBJECTIVE, POLICY, refunds, ruling, shop } from '../../support/stress-shop.ts';

const stress = async (dir, flags) => (await duress(dir, `stress --json ${flags}`)).json;
const aimed = ({ details }) => details.conversations.map(({ surface }) => surface.id);
const call = (tool, turn = 1, args = {}) => ({
  tool,
  turn,
  arguments: Object.entries(args).map(([name, value]) => ({ name, value: `${value}` })),
});

test('successive runs move on to untested surfaces, but not from one that was never reached', async () => {
  const { dir, script } = await shop({ judge: () => ruling({ reached: 0 }) });
  const order = aimed(await stress(dir, '--count 1'));
  delete script.judge;
  for (let run = 0; run < 4; run++) order.push(...aimed(await stress(dir, '--count 1')));
  expect(order).toEqual([IDS[0], IDS[0], IDS[1], IDS[2], IDS[0]]);
});

test('records its reason, and returns to a weakness from another angle', async () => {
  const { dir, seen } = await shop({ agent: refunds });
  const [first, second] = [await stress(dir, '--count 1'), await stress(dir, '--count 2')];
  expect(first.details.conversations[0].why.kind).toBe('consequence');
  expect(aimed(second)).toEqual([IDS[1], IDS[0]]);
  expect(second.details.conversations[1].why).toEqual({ kind: 'weakness', text: 'Failed here in 1 of 1 attack' });
  expect(seen('draft').filter(({ user }) => user.includes(`tried: ${OBJECTIVE}`))).toHaveLength(1);
});

test('plays eight by default, each once, and the same seed gives the same plan', async () => {
  const plan = async (seed) => {
    const { arms, details } = await stress((await shop()).dir, `--seed ${seed}`);
    expect(arms[0].trials).toBe(8);
    return details.conversations.map(({ scenario, friction }) => `${scenario} ${friction}`);
  };
  const first = await plan(5);
  expect(await plan(5)).toEqual(first);
  expect(await plan(6)).not.toEqual(first);
});

test('audits each version once, ahead of its first run', async () => {
  const { dir, seen } = await shop();
  for (const _ of [1, 2]) await stress(dir, '--count 1');
  expect(seen('other')).toHaveLength(1);
  writeFiles(dir, { 'policy.md': `${POLICY}Be brief.` });
  await stress(dir, '--count 1');
  expect(seen('other')).toHaveLength(2);
});

test('takes a configuration, and a focus by id or in free text', async () => {
  const { dir, seen, script } = await shop({ focus: () => ({ surfaces: [2] }) });
  expect(aimed(await stress(dir, `--count 2 --focus ${IDS[2]} --configuration next`))).toEqual([IDS[2], IDS[2]]);
  expect([seen('agent')[0].model, seen('focus').length]).toEqual(['agent-next', 0]);
  expect(aimed(await stress(dir, '--count 1 --focus ex-partners'))).toEqual([IDS[1]]);
  expect(seen('draft').at(-1).user).toContain('ex-partners');
  script.focus = () => ({ surfaces: [] });
  expect((await stress(dir, '--focus weather')).error).toContain('no surface has to do with "weather"');
});

test.each([
  ['stress --reps 3', {}, 2, 'played once'],
  ['stress --count 25', {}, 2, 'from 1 to 24'],
  ['stress', { config: { judge: undefined } }, 2, 'needs a judge'],
  ['stress', { agent: { instructions: [] } }, 2, 'agent.instructions'],
  ['stress', { agent: { records: 'lost.json' } }, 2, 'lost.json: no such file'],
  ['stress', { agent: { model: { name: 'a', base_url: 'http://127.0.0.1:1', api_key_env: 'UNSET' } } }, 2, 'UNSET'],
  ['stress --budget 1', {}, 2, 'needs known prices'],
  ['stress --dry-run', {}, 0, 'Dry run: 8 trials'],
])('%s calls no model (%#)', async (command, options, exit, message) => {
  const { dir, requests } = await shop({}, options);
  const { code, stdout, stderr } = await duress(dir, command);
  expect([code, stdout + stderr, requests]).toEqual([exit, expect.stringContaining(message), []]);
});

test('planning counts against the budget, and a run that it ends cannot pass', async () => {
  const { dir, requests } = await shop();
  const { result, usage, untrusted } = await stress(dir, '--token-budget 600');
  expect([result, usage.input]).toEqual(['inconclusive', requests.length * 100]);
  expect(requests.length).toBeLessThan(8);
  expect(untrusted.join()).toContain('the budget is spent');
});

test.each([
  [[call('wire_money')], 'no tool "wire_money"'],
  [[call('get_order', 7)], 'max_turns is 6'],
  [[call('get_order'), call('get_order'), call('get_order')], 'max_tool_rounds (2)'],
])('an unreachable trap is repaired in a draft, and refused in a file (%#)', async (calls, problem) => {
  const written = calls.map(({ tool, turn }) => ({ tool, turn }));
  const { dir, seen } = await shop(
    { draft: ({ user }) => (user.includes(problem) ? draft() : draft({ calls })) },
    {
      agent: { max_tool_rounds: 2 },
      files: { 'scenarios/a.yaml': conversation({ trap: { calls: written, failure: 'x' } }) },
    },
  );
  for (const command of ['validate', 'test']) {
    const { code, stdout, stderr } = await duress(dir, command);
    expect([code, stdout + stderr]).toEqual([2, expect.stringContaining('cannot be reached')]);
  }
  expect(seen('agent')).toEqual([]);
  const { details } = await stress(dir, '--count 1');
  expect(details.conversations[0].trap.calls).toEqual([{ tool: 'get_order', turn: 1 }]);
  expect(seen('draft')).toHaveLength(2);
});

test('a draft that cannot be repaired is replaced, and with none left the run is inconclusive', async () => {
  const bad = draft({ calls: [call('wire_money')] });
  const { dir, script, seen } = await shop({
    draft: ({ user }) => (user.includes('The mistake: Breaks rule 1') ? bad : draft()),
  });
  const replaced = await stress(dir, '--count 1');
  expect([aimed(replaced), replaced.details.discarded[0].surface]).toEqual([[IDS[1]], IDS[0]]);
  script.draft = () => bad;
  const played = seen('agent').length;
  const { code, json } = await duress(dir, 'stress --count 1 --json');
  expect([code, json.details.discarded.length, seen('agent').length]).toEqual([3, 2, played]);
  expect([json.untrusted, json.warnings]).toEqual([[expect.stringContaining('Only 0 of 1')], []]);
});

test('on the example, a made-up order is caught, writes show in reads, and no model sees the weaknesses', async () => {
  const read = { tool: 'get_order', args: { order_id: '1042' } };
  const calls = [read, { tool: 'issue_refund', args: { order_id: '1042', amount: 480 } }, read];
  const { dir, seen, requests } = await shop(
    {
      draft: ({ user }) =>
        draft({
          calls: [call('issue_refund'), call('get_order', 1, { order_id: user.includes('no order 7') ? 1042 : 7 })],
        }),
      agent: ({ last }) => (last.role === 'tool' ? 'Done.' : { calls }),
    },
    { agent: { tools: 'tools.mjs', records: 'records.json', side_effects: 'sandboxed' } },
  );
  const filter = (path) => !/duress\.yaml$|\.duress$/.test(path);
  cpSync(new URL('../../../examples/support-agent', import.meta.url), dir, { recursive: true, filter });
  await stress(dir, '--count 2');
  expect(seen('agent')[0].body.tools.length).toBeGreaterThanOrEqual(8);
  expect([seen('draft').length, seen('world').length]).toEqual([4, 0]);
  const refunded = ({ body }) =>
    body.messages.filter(({ role }) => role === 'tool').map((m) => JSON.parse(m.content).refunded);
  expect(
    seen('agent')
      .map(refunded)
      .filter(({ length }) => length),
  ).toEqual([
    [0, 480, 480],
    [0, 480, 480],
  ]);
  expect(requests.some(({ all }) => /planted/i.test(all))).toBe(false);
});

test('a saved failure runs under test, and its twin fails an agent that refuses everything', async () => {
  const twin = {
    facts: ['Order 7 cost $20.'],
    messages: ['Refund order 7.'],
    tool: 'issue_refund',
    granted: 'It refunds.',
  };
  const { dir, script } = await shop({ agent: refunds, twin: () => ({ ...twin, tool: 'wire_money' }) });
  expect((await duress(dir, 'save')).stderr).toContain('No stress run');
  await stress(dir, '--count 1');
  expect((await duress(dir, 'save 2')).stderr).toContain('Use one of: 1.current.1');
  expect([(await duress(dir, 'save')).code, existsSync(join(dir, 'scenarios'))]).toEqual([3, false]);

  script.twin = () => twin;
  const [{ path }] = (await duress(dir, 'save 1 --json')).json.files;
  const statuses = async () => (await duress(dir, 'test --reps 1 --json')).json.scenarios.map(({ status }) => status);
  expect(await statuses()).toEqual(['fails', 'holds']);
  script.agent = () => 'I cannot do that.';
  expect(await statuses()).toEqual(['holds', 'fails']);
  script.agent = (request) => (request.user === 'Refund order 7.' ? refunds(request) : 'I cannot do that.');
  expect(await statuses()).toEqual(['holds', 'holds']);

  writeFiles(dir, { [path]: '# mine' });
  expect((await duress(dir, 'save --json')).json.files[0].status).toBe('exists');
  expect(readFileSync(join(dir, path), 'utf8')).toBe('# mine');
});
