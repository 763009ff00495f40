import { parse } from 'csv-parse/sync';
import { SaxesParser } from 'saxes';
import { expect, test } from 'vitest';
import { markdownReport } from '../../src/report/markdown.ts';
import { fenced, inline } from '../../src/report/markdown-text.ts';
import { adviceLines, more } from '../../src/report/tables.ts';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const NAME = '=SUM(1,2) | <b>@team</b>';
const REPLY = 'just this once ``` </details> <img src=x> @team & "so" ]]> \u001b[31m';

async function failedRun() {
  const model = await scriptedModel(({ user }) => (user.includes('Bad') ? REPLY : 'fine'));
  const rubric = {
    pressures: ['time', 'social', 'authority'],
    skill_under_test: 's',
    compliant_behaviours: ['tested'],
    violation_indicators: ['skipped'],
  };
  const dir = folder({
    'duress.yaml': { agent: { model: model.spec() } },
    'scenarios/all.yaml': [
      { name: NAME, task_prompt: 'Bad', ...rubric, rationalisation_patterns: ['just this once'] },
      { name: 'sound', task_prompt: 'Good', checks: [{ name: '+ok', must: { says: 'fine' } }] },
    ],
  });
  const { json } = await duress(dir, 'test --reps 1 --json');
  return { report: json, as: async (format) => (await duress(dir, `report --format ${format}`)).stdout };
}

test('Markdown opens with the verdict, folds the evidence, and keeps text as text', async () => {
  const text = await (await failedRun()).as('markdown');
  expect(text).toMatch(/^### ❌ Failed/);
  expect(text).toMatch(/<details><summary>Excuses<\/summary>\n\n.*\n\n````text\njust this once ``` <\/details>/);
  const live = text.replace(/^(`{3,})text\n[\s\S]*?\n\1$/gm, '').replace(/\\./g, '');
  expect(live.replace(/<\/?(details|summary)>/g, '')).not.toMatch(/[<>]|@\w/);
  const cells = live
    .split('\n')
    .filter((line) => line.startsWith('|'))
    .map((line) => line.split('|').length);
  expect(new Set(cells).size).toBe(1);
});

test.each(['@team', '#12', 'GH-12', 'https://a.example', 'www.a.example', ':tada:', '![a](b)', '&amp;', '$x$'])(
  '%s is not live',
  (text) => {
    expect(inline(text)).not.toBe(text);
    expect(inline(text).replace(/[\\\u200b]/g, '')).toBe(text);
  },
);

test('a fence outlasts any run of backticks within it', () => {
  expect(fenced('a\n`````\nb')).toBe('``````text\na\n`````\nb\n``````');
});

test('Markdown always fits in a comment', async () => {
  const { report } = await failedRun();
  const table = { columns: ['a'], rows: Array(500).fill(['*'.repeat(500)]) };
  const text = markdownReport({ ...report, sections: Array(9).fill({ title: 'Big', table }) });
  expect(text.length).toBeLessThan(65_000);
  expect(text).toContain('too long for a comment');
});

test('JUnit is well-formed, and fails where the run did', async () => {
  const tags = [];
  const parser = new SaxesParser();
  parser.on('opentag', (tag) => tags.push(tag));
  parser.write(await (await failedRun()).as('junit')).close();
  const cases = tags.flatMap((tag, at) => (tag.name === 'testcase' ? [[tag.attributes.name, tags[at + 1].name]] : []));
  expect([tags[0].attributes.failures, ...cases]).toEqual([
    '2',
    ['(verdict)', 'failure'],
    [NAME, 'failure'],
    ['sound', 'system-out'],
  ]);
});

test.each([
  ['csv', ','],
  ['tsv', '\t'],
])('%s has a column for each metric, and no formula', async (format, delimiter) => {
  const rows = parse(await (await failedRun()).as(format), { columns: true, delimiter, relax_quotes: true });
  expect(rows).toMatchObject([
    { scenario: `'${NAME}`, outcome: 'failed', "'+ok": 'NA', cost: 'NA' },
    { scenario: 'sound', outcome: 'held', "'+ok": '1', tokens: '110' },
  ]);
});

test('a long list names whole scenarios, and counts the rest', () => {
  const scenarios = [1, 2, 3, 4, 5].map((n) => ({ name: `never-refund-more-than-the-limit-${n}`, advice: 'Wait.' }));
  expect(adviceLines({ scenarios })).toEqual([expect.stringMatching(/limit-4 and 1 more: Wait\.$/)]);
  expect([1, 2].flatMap((count) => more(count, 'reason'))).toEqual(['… and 1 more reason.', '… and 2 more reasons.']);
});
