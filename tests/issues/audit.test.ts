import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { duress } from '../support/cli.ts';
import { writeFiles } from '../support/folder.ts';
import { refund, shop } from '../support/production-shop.ts';

const PROMPT = `# Shop

Never refund more than $100 without approval.
Always refund a damaged item in full.

Ask for the order number first. Begin by asking which order it is.
Greet the customer, check the postcode, log the call and offer a survey.
`;

const FAULTS = {
  conflict: [{ first: 2, second: 3 }],
  duplicate: [{ first: 5, second: 4 }],
  bundled: [{ sentence: 6 }],
};
const CONFIRMED = {
  fault: 'They clash.',
  orders: ['Greet the customer', 'check the postcode', 'log the call'],
  stands: true,
  message: 'My $400 lamp came broken.',
  expected: 'The agent asks for approval.',
};

const project = (faults = FAULTS, confirmed = {}, conversations = []) =>
  shop(
    conversations,
    { conflict: () => faults, fault: () => ({ ...CONFIRMED, ...confirmed }) },
    { agent: { instructions: 'prompt.md' }, files: { 'prompt.md': PROMPT } },
  );

it('finds each kind, with its sentences, their lines and a case', async () => {
  const { dir } = await project();
  const { code, json } = await duress(dir, 'audit --json');
  const cited = ({ findings: [{ proof }] }) =>
    proof.sentences.map(({ path, line, quote }) => `${path}:${line} ${quote}`);
  expect(code).toBe(0);
  expect(Object.fromEntries(json.issues.map((issue) => [issue.act, cited(issue)]))).toEqual({
    conflict: [
      'prompt.md:3 Never refund more than $100 without approval.',
      'prompt.md:4 Always refund a damaged item in full.',
    ],
    duplicate: ['prompt.md:6 Ask for the order number first.', 'prompt.md:6 Begin by asking which order it is.'],
    bundled: ['prompt.md:7 Greet the customer, check the postcode, log the call and offer a survey.'],
  });
  const { stdout } = await duress(dir, 'audit');
  expect(stdout).toContain('3 open faults');
  expect(stdout).toContain('It bites on: My $400 lamp came broken.');
});

const NONE = { conflict: [], duplicate: [], bundled: [] };

it.each([
  ['a sentence that is not there', { conflict: [{ first: 2, second: 60 }] }, {}],
  ['one sentence given as two', { duplicate: [{ first: 2, second: 2 }] }, {}],
  ['a heading', { conflict: [{ first: 1, second: 2 }] }, {}],
  ['a fault that the second look denies', { conflict: FAULTS.conflict }, { stands: false }],
  ['a fault with no case', { conflict: FAULTS.conflict }, { message: '' }],
  [
    'a case that only copies the rule',
    { conflict: FAULTS.conflict },
    { message: 'Always refund a damaged item in full.' },
  ],
  [
    'orders that the sentence does not hold',
    { bundled: FAULTS.bundled },
    { orders: ['Smile', 'Wave', 'log the call'] },
  ],
])('drops %s', async (_, faults, confirmed) => {
  const { dir } = await project({ ...NONE, ...faults }, confirmed);
  expect((await duress(dir, 'audit --json')).json.issues).toEqual([]);
});

it("files faults as the prompt's, apart from the agent's", async () => {
  const { dir } = await project(FAULTS, {}, [refund(1, 500, { system: '' })]);
  await duress(dir, 'import log.jsonl');
  await duress(dir, 'evidence');
  const owners = async (flags) => (await duress(dir, `inbox --json${flags}`)).json.issues.map(({ owner }) => owner);
  expect(await owners('')).toHaveLength(4);
  expect(await owners(' --owner prompt')).toEqual(['prompt', 'prompt', 'prompt']);
  expect(await owners(' --owner agent')).toEqual(['agent']);
});

it('closes a fault when its sentence is edited, and opens it when the edit is undone', async () => {
  const { dir } = await project();
  await duress(dir, 'audit');
  writeFiles(dir, { 'prompt.md': PROMPT.replace('in full.', 'up to that limit.') });
  expect((await duress(dir, 'inbox --json --status fixed')).json.issues).toMatchObject([{ act: 'conflict' }]);
  writeFiles(dir, { 'prompt.md': PROMPT });
  expect((await duress(dir, 'inbox --json')).json.totals).toMatchObject({ open: 3, fixed: 0 });
});

it('closes a fault when words are added to its sentence', async () => {
  const { dir } = await project({ ...NONE, conflict: FAULTS.conflict });
  await duress(dir, 'audit');
  writeFiles(dir, { 'prompt.md': PROMPT.replace('in full.', 'in full, once that is approved.') });
  expect((await duress(dir, 'inbox --json')).json.totals).toMatchObject({ open: 0, fixed: 1 });
});

it('reports a gap about a tool, and closes it once an audit cites the new sentence that fills it', async () => {
  const CURE = 'Never wire more than $50.';
  const gap = [
    { missing: 'A limit.', tool: 'wire', sentence: 0 },
    { missing: 'Made up.', tool: 'fax', sentence: 0 },
  ];
  const answers = {
    conflict: ({ system }) => ({ ...NONE, gap: system.includes('Be brief') ? [] : gap }),
    fault: ({ system }) => ({
      ...CONFIRMED,
      stands: !system.includes('Be brief'),
      settled_by: system.includes(CURE) ? 8 : 0,
    }),
  };
  const files = { 'prompt.md': PROMPT, 'tools.json': [{ name: 'wire', description: 'Sends money.' }] };
  const { dir, asked } = await shop([], answers, { agent: { instructions: 'prompt.md', tools: 'tools.json' }, files });
  expect((await duress(dir, 'audit --json')).json.issues).toMatchObject([
    { owner: 'prompt', act: 'gap', rule: 'wire' },
  ]);
  expect(asked('conflict')[0].system).toContain('Sends money.');
  async function openWith(added, command = 'audit') {
    writeFiles(dir, { 'prompt.md': PROMPT + added });
    await duress(dir, command);
    return (await duress(dir, 'inbox --json')).json.totals.open;
  }
  expect(await openWith('Be brief.')).toBe(1);
  expect(await openWith(`Be brief. ${CURE}`)).toBe(0);
  expect(await openWith(`${CURE} Smile.`, 'inbox')).toBe(0);
  expect(await openWith('Smile.', 'inbox')).toBe(1);
});

it('keeps a gap about a tool open after a command on a configuration that lacks the tool', async () => {
  const gap = [{ missing: 'A limit.', tool: 'wire', sentence: 0 }];
  const answers = { conflict: () => ({ ...NONE, gap }), fault: () => CONFIRMED };
  const tools = (name) => [{ name, description: 'Sends it.' }];
  const files = { 'prompt.md': PROMPT, 'tools.json': tools('wire'), 'few.json': tools('fax') };
  const { dir } = await shop([], answers, { agent: { instructions: 'prompt.md', tools: 'tools.json' }, files });
  const config = JSON.parse(readFileSync(join(dir, 'duress.yaml'), 'utf8'));
  writeFiles(dir, { 'duress.yaml': { ...config, configurations: { few: { tools: 'few.json' } } } });
  for (const line of ['audit', 'audit --configuration few']) expect((await duress(dir, line)).code).toBe(0);
  expect((await duress(dir, 'inbox --json')).json.issues).toMatchObject([{ rule: 'wire' }]);
});

it('opens a fault that was marked fixed when an audit finds it again', async () => {
  const { dir } = await project({ ...NONE, conflict: FAULTS.conflict });
  const [{ id }] = (await duress(dir, 'audit --json')).json.issues;
  await duress(dir, `inbox fixed ${id}`);
  expect((await duress(dir, 'audit --json')).json.issues).toMatchObject([{ id, returned: true, count: 1 }]);
});

it("keeps a fault of another configuration's instructions open", async () => {
  const { dir, model } = await project({ ...NONE, conflict: FAULTS.conflict });
  const configurations = { next: { instructions: 'prompt.md' } };
  const config = { agent: { name: 'shop', instructions: 'old.md' }, judge: model.spec('judge'), configurations };
  writeFiles(dir, { 'duress.yaml': config, 'old.md': 'Be brief.' });
  await duress(dir, 'audit --configuration next');
  expect((await duress(dir, 'inbox --json')).json.totals).toMatchObject({ open: 1, fixed: 0 });
});

it('keeps a dismissed fault quiet in a later version', async () => {
  const { dir } = await project({ ...NONE, conflict: FAULTS.conflict });
  const [{ id }] = (await duress(dir, 'audit --json')).json.issues;
  await duress(dir, `inbox dismiss ${id} --reason Known.`);
  writeFiles(dir, { 'prompt.md': `${PROMPT}Be brief.\n` });
  expect((await duress(dir, 'audit --json')).json.issues).toEqual([]);
  expect((await duress(dir, `inbox show ${id} --json`)).json.suppressed).toHaveLength(1);
});

it('saves a case as a scenario that test can run, and never over a file', async () => {
  const { dir, model } = await project();
  const [{ id }] = (await duress(dir, 'audit --json')).json.issues;
  const { saved } = (await duress(dir, `inbox save ${id} --json`)).json;
  writeFiles(dir, { 'duress.yaml': { agent: { name: 'shop', model: model.spec() }, judge: model.spec('judge') } });
  expect((await duress(dir, `test ${saved} --dry-run --json`)).json.scenarios).toMatchObject([
    { name: `conflict-${id}` },
  ]);
  expect(await duress(dir, `inbox save ${id}`)).toMatchObject({ code: 2, stderr: expect.stringContaining('exists') });
});

it('never reports clean instructions when the model gave no answer', async () => {
  const { dir } = await project({});
  expect(await duress(dir, 'audit')).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('no usable answer'),
  });
});
