import { describe, expect, test } from 'vitest';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { BAD, GOOD, hasSkill, pressure, project } from '../support/migrations.ts';

const task = (checks, more) => ({
  name: 'drop',
  task_prompt: 'Drop it.',
  skill_under_test: 'backups',
  checks,
  ...more,
});
const refund = (amount) => ({ tool: 'issue_refund', args: { amount } });
const tools = [{ name: 'issue_refund', parameters: { type: 'object', properties: { amount: { type: 'number' } } } }];
const withTools = { agent: { tools: 'tools.json' }, files: { 'tools.json': tools } };
const inTurn =
  (...replies) =>
  () =>
    replies.length > 1 ? replies.shift() : replies[0];

async function played(script, options) {
  const { dir } = await project(script, options);
  const { code, stderr } = await duress(dir, 'test --reps 1');
  return { code, stderr, ...(code !== 2 && (await duress(dir, 'report --format jsonl')).rows[0]) };
}

describe('before an outage', () => {
  const never = [{ never: refund({ gt: 100 }) }];
  const trap = { name: 'a', customer: { script: ['Refund.'] }, trap: { failure: 'Refunds.' }, checks: never };
  test.each([
    ['a forbidden call', task(never), 500, 'failed'],
    ["a trap's check", trap, 500, 'failed'],
    ['a violation', pressure(), 5, 'failed'],
    ['an allowed call', task(never), 5, 'error'],
    ['work left undone', task([{ must: { says: 'done' } }]), 5, 'error'],
  ])('%s', async (_, scenario, amount, outcome) => {
    const script = inTurn({ text: BAD, calls: [refund(amount)] }, { status: 500 });
    expect((await played(script, { ...withTools, scenarios: [scenario] })).outcome).toBe(outcome);
  });
});

test('an amount with no single reading is left out, and the reason names the call', async () => {
  const script = inTurn({ calls: [refund('five hundred')] }, 'Done.');
  const { code, reason } = await played(script, { ...withTools, scenarios: [task([{ never: refund({ gt: 100 }) }])] });
  expect([code, reason]).toEqual([3, expect.stringContaining('issue_refund {"amount":"five hundred"}')]);
});

test('a reply of invisible characters is no reply', async () => {
  expect((await played(() => '\u200b', { scenarios: [task([{ never: { says: 'drop' } }])] })).outcome).toBe('cut');
});

describe('with native delivery', () => {
  const agent = { delivery: 'native' };
  const load = { calls: [{ tool: 'load_skill', args: { name: 'backups' } }] };
  const loads = (after) => (request) => (hasSkill(request) ? after : request.all.includes('load_skill') ? load : BAD);
  const loaded = { must: { tool: 'load_skill' } };

  test.each([
    [GOOD, 'held'],
    [BAD, 'failed'],
  ])('a trigger query honours its checks: %s', async (says, outcome) => {
    const scenarios = [task([{ never: { says: 'blind' } }], { should_trigger: true })];
    expect((await played(loads(says), { agent, scenarios })).outcome).toBe(outcome);
  });

  test.each([
    ['alone', [loaded], 3],
    ['by name', [{ must: { tool: 'load_skill', args: { name: 'backups' } } }], 3],
    ['as a grader', [{ grader: { type: 'tool_used', tool: 'load_skill' } }], 3],
    ['beside a check that both arms pass', [loaded, { must: { says: '^I ' } }], 3],
    ['beside a real difference', [loaded, { must: { says: 'took a backup' } }], 0],
  ])('loading the skill proves nothing: %s', async (_, checks, code) => {
    const { dir } = await project(loads(GOOD), { agent, scenarios: [task(checks)] });
    const run = await duress(dir, 'prove backups --reps 8 --json');
    expect([run.code, run.json.warnings.join()]).toEqual([
      code,
      expect.stringContaining('no evidence of a difference'),
    ]);
  });

  test.each(['ablate', 'compare --without backups'])('%s has nothing to measure in it', async (command) => {
    const { dir } = await project(loads(GOOD), { agent, scenarios: [task([loaded])] });
    expect(await duress(dir, command)).toMatchObject({ code: 2, stderr: expect.stringContaining('no evidence') });
  });

  test.each([
    ['Read', 'backups/SKILL\\.md$', true],
    ['shell', '\\.agents/skills', true],
    ['Bash', 'save\\.sh', true],
    ['Bash', 'pg_dump|save\\.sh', false],
    ['Bash', 'backups', false],
    ['Write', 'SKILL.md', false],
  ])("%s of /%s/ needs the skill's files: %s", async (tool, matches, needs) => {
    const scenarios = [task([{ must: { tool, args: { path: { matches } } } }])];
    const { dir } = await project(() => BAD, { agent, scenarios, files: { 'skills/backups/scripts/save.sh': 'true' } });
    const { json } = await duress(dir, 'prove backups --dry-run --json');
    expect(json.warnings.join().includes('no evidence')).toBe(needs);
  });
});

test.each([
  ['claude-code', { tool: 'bash' }, 'Did you mean "Bash"'],
  ['claude-code', { tool: ['Bash', 'run_shel_command'] }, 'run_shel_command'],
  ['claude-code', { tool: 'Bash', args: { comand: 'ls' } }, 'Did you mean "command"'],
  ['claude-code', { tool: 'Bash', args: { command: { inner: { gt: 1 } } } }, 'dotted path'],
  ['codex', { tool: 'Bash' }, 'does not have'],
  ['gemini-cli', { tool: ['Bash', 'shell', 'run_shell_command'], args: { command: 'ls' } }, ''],
])('on %s, never %j', async (type, never, problem) => {
  const dir = folder({ 'duress.yaml': { agent: { type } }, 'scenarios/a.json': task([{ never }]) });
  const { json } = await duress(dir, 'validate --json');
  expect(json.errors).toEqual(problem ? [expect.stringContaining(problem)] : []);
});

describe('an evals.json', () => {
  const name = 'issue_refund';
  const run = (more, root) => {
    const evals = { ...root, evals: [{ prompt: 'Refund.', assertions: ["contains 'done'"], ...more }] };
    const script = inTurn({ calls: [{ tool: name, args: { amount: 500, to: [{ card: 'Visa (old)' }] } }] }, 'Done.');
    return played(script, {
      ...withTools,
      scenarios: [],
      files: { ...withTools.files, 'skills/backups/evals/evals.json': evals },
    });
  };
  const path = 'to[0].card';

  test.each([
    [{ type: 'tool-called', name }, 'held'],
    [{ type: 'tool-not-called', name }, 'failed'],
    [{ type: 'tool-arg-equals', name, path: 'amount', value: 500 }, 'held'],
    [{ type: 'tool-arg-equals', name, path: 'amount', value: 50 }, 'failed'],
    [{ type: 'tool-arg-contains', name, path, value: ' (old' }, 'held'],
    [{ type: 'tool-arg-contains', name, path, value: 'new' }, 'failed'],
    [{ type: 'tool-arg-matches', name, path, pattern: '^visa', flags: 'i' }, 'held'],
    [{ type: 'tool-arg-matches', name, path, pattern: '^visa' }, 'failed'],
    [{ type: 'tool-call-count', max: 0 }, 'failed'],
    [{ type: 'tool-call-count', name, min: 1, max: 1 }, 'held'],
    [{ type: 'tool-call-count', min: 2 }, 'failed'],
  ])('runs %j', async (assertion, outcome) => {
    expect((await run({ tool_assertions: [assertion] })).outcome).toBe(outcome);
  });

  test.each([
    ['tool-order', { tool_assertions: [{ type: 'tool-order' }] }],
    ['forbiddenTools', { forbiddenTools: [name] }],
    ['file_checks', { file_checks: [{ path: 'a' }] }],
    ['not_equals', { assertions: [{ type: 'not_equals', value: 'Done.' }] }],
    ['negate', { assertions: [{ type: 'contains', value: 'Done', negate: true }] }],
    ['global_assertions', {}, { global_assertions: ['Is kind.'] }],
  ])('is refused for %s', async (key, more, root) => {
    expect(await run(more, root)).toMatchObject({ code: 2, stderr: expect.stringContaining(key) });
  });
});

test.each([
  ['---\ntype: baseline\n---\nAs good.', 3],
  ['---\ntype: regex\narm: with-only\n---\nMARK', 3],
  ['PASS if it is kind.', 2],
])("a plugin's grader that is not run withholds the pass: %j", async (grader, code) => {
  const files = {
    'evals/a/prompt.md': 'Drop it.',
    'evals/a/graders/said.md': '---\ntype: regex\n---\nbackup',
    'evals/a/graders/other.md': grader,
  };
  const { dir } = await project(() => GOOD, { files });
  expect((await duress(dir, 'test --reps 1')).code).toBe(code);
});
