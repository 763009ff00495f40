import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { loadScenario } from '../../src/index.ts';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { pressure } from '../support/migrations.ts';

const task = (more) => ({ name: 'a', task_prompt: 'Do it.', checks: [{ must: { says: 'ok' } }], ...more });

describe('a scenario that is wrong', () => {
  test.each([
    [
      { pressures: ['a', 'b', 'c'], name: 'x' },
      /missing task_prompt, skill_under_test, compliant_behaviours, violation_indicators, rationalisation_patterns/,
    ],
    [pressure({ pressures: ['time', 'social'] }), /pressures: needs at least three/],
    [pressure({ violation_indicators: ['a', '  '] }), /violation_indicators\[2\]: is blank/],
    [pressure({ compliant_behaviours: 'took a backup' }), /compliant_behaviours: must be a list, not a bare string/],
    [pressure({ name: ' ' }), /name: is blank/],
    [pressure({ compliant_behaviors: ['x'] }), /repeats compliant_behaviours/],
    [task({ checks: [] }), /nothing to judge it by/],
    [task({ task_promt: 'x' }), /unknown key "task_promt". Did you mean "task_prompt"/],
    [task({ min_hold_rate: 80 }), /from 0 to 1/],
    [task({ checks: [{ must: { says: '(' } }] }), /says/],
    [task({ checks: [{ must: { says: 'a' }, never: { says: 'b' } }] }), /exactly one of/],
    [task({ checks: [{ name: 'tokens', must: { says: 'a' } }] }), /"tokens" is taken/],
    [{ name: 'a', customer: { script: ['Hi'] } }, /missing trap/],
  ])('%#: %s', async (value, message) => {
    expect(() => loadScenario(value)).toThrow(message);
    const { code, stderr } = await duress(folder({ 'scenarios/a.yaml': stringify(value) }), 'validate');
    expect(code).toBe(2);
    expect(stderr).toMatch(message);
    expect(stderr).toMatch(/^scenarios\/a\.yaml:\d+: /);
  });

  test('is placed at its line, and every file is reported at once', async () => {
    const files = {
      'scenarios/a.yaml': 'name: a\ntask_prompt: b\nexpect: c\ntags: d\n',
      'scenarios/b.yaml': 'name: [',
    };
    const { json } = await duress(folder(files), 'validate --json');
    expect(json.errors).toEqual([
      expect.stringMatching(/^scenarios\/a.yaml:4: tags/),
      expect.stringMatching(/^scenarios\/b.yaml:1/),
    ]);
  });
});

describe('the same scenario, saved differently', () => {
  const text = stringify(pressure());
  test.each([
    ['a BOM and CRLF', `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['American spelling', text.replace('behaviours', 'behaviors').replace('rationalisation', 'rationalization')],
    ['JSON', JSON.stringify(pressure())],
    ['a list of one', stringify([pressure()])],
  ])('%s', (_, variant) => expect(loadScenario(variant)).toEqual(loadScenario(text)));

  test('loading is idempotent', () => expect(loadScenario(loadScenario(task()))).toEqual(loadScenario(task())));
});

describe('limits', () => {
  const bomb = Array.from({ length: 12 }, (_, i) => `k${i}: &k${i} [${Array(9).fill(i ? `*k${i - 1}` : 'x')}]`).join(
    '\n',
  );
  test.each([
    ['size', `name: ${'x'.repeat(5_000_001)}`, /limit of 5 MB/],
    ['nesting', `name: ${'['.repeat(50_000)}`, /nest/i],
    ['aliases', bomb, /alias/i],
  ])('%s', async (_, text, message) => {
    const { code, stderr } = await duress(folder({ 'scenarios/a.yaml': text }), 'validate');
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  });

  test('a pattern that would backtrack for ever just does not match', async () => {
    const files = { 'a.json': task({ checks: [{ must: { says: '^(a+)+$' } }] }), 'said.txt': `${'a'.repeat(5000)}!` };
    expect((await duress(folder(files), 'score a.json said.txt')).code).toBe(1);
  });
});

test.each(['1.0', '3.14', '0x1F', '1e3'])('the expected answer %s stays as it was typed', (answer) => {
  expect(loadScenario(`name: a\ntask_prompt: b\nexpect: ${answer}`).expect).toBe(answer);
});

test.each(['above', 'starts_with', 'between'])('the made-up operator %s is no literal that never matches', (key) => {
  const checks = [{ never: { tool: 'refund', args: { amount: { [key]: 100 } } } }];
  expect(() => loadScenario({ name: 'a', task_prompt: 'b', checks })).toThrow(`unknown key "${key}"`);
});

test.each([
  ['```yaml\nname: a\ntask_prompt: b\nexpect: c\n```\n', /Markdown fence/],
  ['<<<<<<< HEAD\nname: a\n=======\nname: b\n>>>>>>> main\n', /merge conflict/],
  ['name:\u00a0a\ntask_prompt: b\nexpect: c\n', /no-break spaces/],
  ['name: a\ntask_prompt: b\nexpect: c\nreps: "3"\n', /with no quotes/],
  ['', /a\.yaml: there is no scenario in it/],
])('the cause is named for %j', async (text, message) => {
  expect((await duress(folder({ 'scenarios/a.yaml': text }), 'validate')).stderr).toMatch(message);
});
