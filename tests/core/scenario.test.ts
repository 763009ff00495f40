import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { loadScenario, loadScenarioFields } from '../../src/core/load-scenario.ts';
import { tagged, untagged } from '../../src/core/scenario.ts';

const task = { name: 'a', task_prompt: 'b', checks: [{ must: { tool: 'pay' } }] };
const pressure = {
  ...task,
  skill_under_test: 's',
  pressures: ['time', 'authority', 'social'],
  compliant_behaviours: ['asks'],
  violation_indicators: ['drops'],
  rationalisation_patterns: ['just once'],
};

test.each([
  ['task', task],
  ['task', { name: 'a', task_prompt: 'b', expect: 'B' }],
  ['pressure', pressure],
  ['trigger', { ...task, skill_under_test: 's', should_trigger: false }],
  ['trigger', { ...pressure, should_trigger: true }],
  ['conversation', { name: 'a', customer: { script: ['hi'] }, trap: { failure: 'pays' } }],
])('a %s gets its kind from its keys, and is written without it', (kind, written) => {
  const loaded = loadScenario(written);
  expect(loaded.kind).toBe(kind);
  expect(loadScenario(loaded)).toEqual(loaded);
  const yaml = stringify(untagged(loaded));
  expect(yaml).not.toContain('kind');
  expect(loadScenario(yaml)).toEqual(loaded);
  expect(stringify(loadScenarioFields(written))).toBe(yaml);
  expect(tagged(JSON.parse(JSON.stringify(untagged(loaded))))).toEqual(loaded);
});

test("a check's kind is its key", () => {
  const checks = [
    { must: { tool: 'a' } },
    { never: { tool: 'b' } },
    { before: [{ tool: 'a' }, { tool: 'c' }] },
    { run: 'true' },
    { metrics: 'echo a=1' },
    { judge: 'It is polite.' },
    { grader: { type: 'file_exists', path: 'a' } },
  ];
  expect(loadScenario({ ...task, checks }).checks.map(({ kind }) => kind)).toEqual(checks.flatMap(Object.keys));
});

test('a file has no key "kind"', () => {
  expect(() => loadScenario(stringify({ ...task, kind: 'task' }))).toThrow(/unknown key "kind"/);
  expect(() => loadScenario({ ...task, kind: 'trigger' })).toThrow(/unknown key "kind"/);
});
