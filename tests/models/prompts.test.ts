import { expect, test } from 'vitest';
import { builtInSources, validatePrompts } from '../../src/models/prompts.ts';
import { duress } from '../support/cli.ts';
import { GOOD, project } from '../support/migrations.ts';

const prompt = (variables, body, path = 'agent.judge-uncited.default.prompt') => ({
  path,
  text: `---\nvariables: [${variables}]\n---\n${body}`,
});

test('the built-in prompts have no error or warning', () => expect(validatePrompts(builtInSources())).toEqual([]));

test.each([
  [[prompt('keys', '{{keys}} {{kyes}}')], 'error', /unknown variable "kyes"/],
  [[prompt('', ' \n')], 'error', /body is empty/],
  [[prompt('', 'A'), prompt('', 'B', 'more/agent.judge-uncited.default.prompt')], 'error', /duplicate id/],
  [[prompt('keys', 'Cite.')], 'warning', /"keys" is declared but unused/],
])('%#: a problem is reported', (sources, level, message) => {
  expect(validatePrompts(sources)).toEqual([{ level, message: expect.stringMatching(message) }]);
});

test('a project overrides a prompt', async () => {
  const files = { 'prompts/agent.judge.default.prompt': prompt('', 'Judge our way.').text };
  const { dir, requests } = await project(() => GOOD, { judged: true, files });
  await duress(dir, 'test --reps 1');
  expect(requests.find(({ model }) => model === 'judge').system).toContain('Judge our way.');
});
