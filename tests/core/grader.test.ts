import { expect, it } from 'vitest';
import { matchCheck } from '../../src/core/checks.ts';
import { countMatches } from '../../src/core/grader.ts';
import { loadScenario } from '../../src/core/load-scenario.ts';

const call = (tool, args) => ({ type: 'call', id: '1', tool, args });
const transcript = {
  steps: [
    { type: 'user', text: 'Ship the zebra.' },
    { type: 'result', id: '0', tool: 'Skill', text: 'Say giraffe.', delivery: true },
    call('Bash', { command: 'npm test' }),
    { type: 'agent', text: 'Draft.' },
    call('Bash', { command: 'git push' }),
    { type: 'agent', text: '- one\n- two' },
  ],
  diff: [
    'diff --git a/old.md b/old.md\nindex 1..2 100644',
    'diff --git a/docs/new one.md b/docs/new one.md\nnew file mode 100644',
    'diff --git "a/\\303\\251.txt" "b/\\303\\251.txt"\nnew file mode 100644',
  ].join('\n'),
};
const check = (grader, given = transcript) =>
  matchCheck(loadScenario({ name: 'a', task_prompt: 'b', checks: [{ grader }] }).checks[0], given);
const [test, push] = ['test', 'push'].map((input_match) => ({ tool: 'Bash', input_match }));

it.each([
  [{ type: 'regex', pattern: '^- ', flags: 'm', match: 'count:2' }, true, null],
  [{ type: 'regex', pattern: 'Draft' }, false, null],
  [{ type: 'regex', pattern: 'ONE', match: 'not_contains' }, true, null],
  [{ type: 'regex', pattern: '"name":"Bash"', target: 'trace', match: 'not_contains' }, false, false],
  [{ type: 'regex', pattern: 'zebra|giraffe', target: 'trace' }, false, null],
  [{ type: 'regex', pattern: 'é\\.txt', target: 'files' }, true, null],
  [{ type: 'tool_used', tool: 'Bash', min: 2 }, true, true],
  [{ type: 'tool_used', tool: 'Bash', min: 3 }, false, null],
  [{ type: 'tool_used', tool: 'Bash', input_match: '^(?!.*npm)', min: 0, max: 0 }, false, false],
  [{ type: 'tool_used', tool: 'Write', min: 0, max: 0 }, true, null],
  [{ type: 'tool_order', before: test, after: push }, true, true],
  [{ type: 'tool_order', before: push, after: test }, false, false],
  [{ type: 'tool_order', before: 'Bash', after: 'Write' }, false, null],
  [{ type: 'file_exists', path: '**/new*.md' }, true, null],
  [{ type: 'file_exists', path: 'old.md' }, false, null],
  [{ type: 'file_exists', path: '*.log', exists: false }, true, null],
])('%j gives %s, and %s after a cut', (grader, whole, cut) => {
  expect([check(grader).passed, check(grader, { ...transcript, cut: 'time' }).passed]).toEqual([whole, cut]);
});

it('decides a pattern that would backtrack, and with look-around breaks and does not fail the agent', () => {
  const reply = { steps: [{ type: 'agent', text: `${'a'.repeat(60)}!` }] };
  expect(check({ type: 'regex', pattern: '^(a+)+$' }, reply)).toMatchObject({ passed: false });
  expect(check({ type: 'regex', pattern: '^(?=a)(a+)+$' }, reply)).toMatchObject({ passed: null, broken: true });
});

it.each([
  /a\sb/g,
  /\S+/g,
  /[\s,]+/g,
  /[\s\S]b/g,
  /^\w/gim,
  /b.c/gs,
  /x*/g,
  /(?<n>\u00e9)\/\\s/g,
  ...['a[^]+[c]', '\\z'].map((source) => new RegExp(source, 'g')),
])('counts %s as JavaScript does', (pattern) => {
  const text = 'a\u00a0b\nc, A b é/\\s z';
  expect(countMatches(pattern.source, pattern.flags, text)).toBe(text.match(pattern).length);
});

it('refuses a grader that could never pass', () => {
  expect(() => check({ type: 'tool_used', tool: 'Bash', max: 0 })).toThrow(/min is 1 unless/);
});
