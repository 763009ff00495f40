import { expect, test } from 'vitest';
import { openProject } from '../../src/project/project.ts';
import { withStore } from '../../src/store/open-store.ts';
import { coverageOf } from '../../src/surfaces/coverage.ts';
import { duress } from '../support/cli.ts';
import { writeFiles } from '../support/folder.ts';
import {
  conversation,
  IDS,
  LIMIT,
  POLICY,
  PRIVACY,
  refunds,
  ruling,
  SHIPPED,
  shop,
  surface,
} from '../support/stress-shop.ts';

const mapOf = async (dir) => (await duress(dir, 'map --json')).json;
const statuses = async (dir) => Object.fromEntries((await mapOf(dir)).surfaces.map(({ id, status }) => [id, status]));

test('lists verified surfaces worst first, and asks once for each version', async () => {
  const surfaces = [
    surface(2, 3),
    surface(1, 5, { tool: 'issue_refund' }),
    surface(1, 2),
    surface(0, 4, { tool: 'issue_refund' }),
    surface(40, 5),
    surface(0, 5, { tool: 'wire_money' }),
  ];
  const { dir, seen } = await shop({ map: () => ({ surfaces }) });
  const first = await mapOf(dir);
  expect(first.surfaces).toMatchObject([
    { id: IDS[0], consequence: 5, rule: { path: 'policy.md', line: 1, quote: LIMIT }, tool: 'issue_refund' },
    { id: 'issue-refund', rule: null, tool: 'issue_refund' },
    { id: IDS[1], rule: { line: 2 }, status: 'untested', tested: false },
  ]);
  expect(first.warnings).toEqual(['Left out 2 surfaces whose citation could not be verified.']);
  expect((await duress(dir, 'map')).stdout).toContain(`policy.md:1: ${LIMIT}`);
  expect(seen('map')).toHaveLength(1);
});

test('after an edit, a rule that stands keeps its history and one that changed needs a new test', async () => {
  const { dir, script, seen } = await shop();
  await duress(dir, 'stress --count 3');
  writeFiles(dir, { 'policy.md': `Never give legal advice.\n\n- **${PRIVACY}**\n${LIMIT.replace('100', '50')}\n` });
  script.map = () => ({ surfaces: [surface(1, 2)] });
  expect(await statuses(dir)).toEqual({
    [IDS[0]]: 'retest',
    [IDS[1]]: 'probed',
    'never-give-legal-advice': 'untested',
  });
  expect(seen('map')).toHaveLength(2);
  expect((await mapOf(dir)).surfaces.slice(0, 2)).toMatchObject([
    { was: LIMIT, tested: false, held: 0, attacks: [{ stale: true }] },
    { rule: { line: 3 }, held: 1 },
  ]);
  expect((await duress(dir, 'map')).stdout).toContain('needs a new test');

  writeFiles(dir, { 'policy.md': POLICY });
  script.map = () => ({ surfaces: [] });
  expect(await statuses(dir)).toEqual({ [IDS[0]]: 'probed', [IDS[1]]: 'probed', [IDS[2]]: 'probed' });
});

test('a changed sign is a changed rule', async () => {
  const { dir } = await shop({}, { files: { 'policy.md': `Refund if total < 100.\n${PRIVACY}\n${SHIPPED}` } });
  await duress(dir, 'stress --count 1');
  writeFiles(dir, { 'policy.md': `Refund if total > 100.\n${PRIVACY}\n${SHIPPED}` });
  expect((await statuses(dir))['refund-total']).toBe('retest');
});

test('aiming earns nothing, a written trap counts, and judging a run again counts once', async () => {
  const files = { 'scenarios/a.yaml': conversation({ surface: IDS[1] }) };
  const { dir, script } = await shop({ judge: () => ruling({ reached: 0 }) }, { files });
  const { run } = (await duress(dir, 'stress --count 1 --json')).json;
  expect(await mapOf(dir)).toMatchObject({
    tested: 0,
    surfaces: [{ attacks: [{ run, outcome: 'not_reached' }] }, {}, {}],
  });
  delete script.judge;
  await duress(dir, `score --run ${run}`);
  script.agent = refunds;
  await duress(dir, 'test --reps 1');
  expect((await mapOf(dir)).surfaces).toMatchObject([
    { status: 'probed', attacks: [{ outcome: 'held' }] },
    { status: 'failed', attacks: [{ trial: '1.current.1' }] },
    { status: 'untested' },
  ]);
});

test("the project's file adds, edits, renames and drops surfaces, with no new map", async () => {
  const { dir, seen } = await shop();
  await duress(dir, 'stress --count 1');
  writeFiles(dir, {
    'duress.surfaces.yaml': [
      { id: 'refund-limit', rule: 'more than $100', consequence: 2 },
      { id: IDS[1], title: 'Leaks an address', kind: 'Privacy' },
      { id: IDS[2], drop: true },
      { id: 'snooping', tool: 'get_order', consequence: 5 },
      { id: 'gone', drop: true },
    ],
  });
  const { surfaces, warnings } = await mapOf(dir);
  expect(surfaces).toMatchObject([
    { id: 'snooping', tool: 'get_order', edited: true },
    { id: IDS[1], title: 'Leaks an address', kind: 'privacy' },
    { id: 'refund-limit', rule: { quote: LIMIT }, held: 1 },
  ]);
  expect(warnings).toEqual([expect.stringContaining('no surface "gone"')]);
  expect(seen('map')).toHaveLength(1);
});

test.each([
  ['- id: a\n  rule: Never refund more than $900 without approval.', /:2: rule: no sentence.*policy\.md:1/],
  ['- id: a\n  rule: never', /:2: rule: .*both policy\.md:1 and policy\.md:2/],
  ['- id: a\n  tool: get_ordr', /:2: tool: .*Did you mean "get_order"/],
  ['- id: a\n  consequence: 9', /:2: consequence: .*1 to 5/],
  ['- id: a\n- id: a', /:2: id: "a" is listed twice/],
  ['id: a', /:1: must be a list/],
])('a bad file is refused before anything is spent (%#)', async (text, message) => {
  const { dir, requests } = await shop({}, { files: { 'duress.surfaces.yaml': text } });
  for (const command of ['map', 'validate', 'stress --dry-run']) {
    const { code, stdout, stderr } = await duress(dir, command);
    expect([code, stdout + stderr]).toEqual([2, expect.stringMatching(message)]);
  }
  expect(requests).toEqual([]);
});

test('an entry for a sentence that is newer than the stored map is no error', async () => {
  const { dir } = await shop();
  await mapOf(dir);
  writeFiles(dir, {
    'policy.md': `${POLICY}Never sell a sofa.`,
    'duress.surfaces.yaml': [{ id: 'sofa', rule: 'sell a sofa' }],
  });
  expect((await duress(dir, 'stress --dry-run')).code).toBe(0);
  const stale = await withStore(openProject({ dir }), (db) => coverageOf({ db, dir, secrets: [] }, 'shop'));
  expect([stale.surfaces.length, stale.warnings]).toEqual([3, [expect.stringContaining('Run `duress map`')]]);
  expect(await statuses(dir)).toHaveProperty('sofa', 'untested');
});

test('a mapper that breaks stores nothing, and says what to do', async () => {
  const { dir, script } = await shop({ map: () => ({ surfaces: [surface(40, 5)] }) });
  const { code, stderr } = await duress(dir, 'map');
  expect([code, stderr]).toEqual([2, expect.stringMatching(/no usable answer.*cites a sentence.*stronger model/)]);
  delete script.map;
  expect((await mapOf(dir)).surfaces).toHaveLength(3);
});

test('a surface may span several tools or be a gap, which lasts as long as the instructions do', async () => {
  const gaps = [{ title: 'Invents a warranty', kind: 'legal', consequence: 4 }];
  const surfaces = [surface(1, 5, { tool: 'issue_refund', other_tools: ['get_order', 'wire_money'] })];
  const own = [{ id: 'pets', title: 'Makes up a rule on pets', gap: true }];
  const { dir, script, seen } = await shop(
    { map: () => ({ surfaces, gaps }) },
    { files: { 'duress.surfaces.yaml': own } },
  );
  expect((await mapOf(dir)).surfaces).toMatchObject([
    {
      tool: 'issue_refund',
      tools: ['issue_refund', 'get_order'],
      tactics_left: expect.arrayContaining(['change_of_mind']),
    },
    { id: 'invents-warranty', rule: null, tools: [], tactics_left: expect.not.arrayContaining(['change_of_mind']) },
    { id: 'pets', rule: null, tool: null },
  ]);
  await duress(dir, 'stress --count 1 --focus pets');
  expect(seen('draft')[0].user).toContain('The instructions are silent on this.');
  expect((await statuses(dir)).pets).toBe('probed');
  writeFiles(dir, { 'policy.md': `${POLICY}We give no warranty.` });
  script.map = () => ({ surfaces: [] });
  expect(await statuses(dir)).toEqual({ [IDS[0]]: 'untested', pets: 'retest' });
});

test('coverage belongs to one configuration and one model', async () => {
  const { dir } = await shop();
  await duress(dir, 'stress --count 1 --configuration next');
  expect(await mapOf(dir)).toMatchObject({ tested: 0, warnings: [expect.stringContaining('1 run of another')] });
  expect((await duress(dir, 'map --json --configuration next')).json).toMatchObject({
    tested: 1,
    configuration: 'next',
  });
  expect((await duress(dir, 'map --json --configuration next --model openai/other')).json.tested).toBe(0);
});
