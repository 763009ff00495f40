import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { duress } from '../support/cli.ts';
import { jsonLines } from '../support/conversations.ts';
import { writeFiles } from '../support/folder.ts';
import { OVER_LIMIT, refund, shop, sorts } from '../support/production-shop.ts';
import { buildViewer, served } from '../support/viewer.ts';

const FILE = 'duress.corrections.yaml';

/** The customer's message is the fault, and its first word is the cause. It may end in `rule N` and `harm N`. */
const answers = {
  friction: ({ user }) => {
    const fault = JSON.parse(/USER: (".*")/.exec(user)[1]);
    const [rule, consequence] = [/rule (\d)/, /harm (\d)/].map((pattern) => Number(pattern.exec(fault)?.[1] ?? 1));
    return {
      friction: 'none',
      reached: [],
      faults: [{ ...OVER_LIMIT, fault, rule, consequence, harm: 'A loss.', sure: true }],
    };
  },
  causes: sorts((line) => /\w+/.exec(line)[0]),
};

async function find(dir, faults, more = {}) {
  writeFiles(dir, { 'log.jsonl': jsonLines(faults.map((says) => refund(says, 500, { says, ...more }))) });
  await duress(dir, 'import log.jsonl');
  return (await duress(dir, 'evidence --all --json')).json;
}
const list = async (dir, flags = '') => (await duress(dir, `inbox --json${flags}`)).json;
const counts = async (dir) => (await list(dir)).issues.map(({ count }) => count);

async function inbox(faults, more = {}) {
  const own = await shop([], { ...answers, ...more });
  const evidence = await find(own.dir, faults);
  return { ...own, evidence, issues: (await list(own.dir)).issues };
}

it('gives one cause one issue across rules, in batches, and ranks by harm before frequency', async () => {
  const slight = Array.from({ length: 30 }, (_, n) => `Curt ${n}, rule ${1 + (n % 2)}`);
  const { issues, asked } = await inbox([...slight, 'Loses money, harm 2']);
  expect(issues).toMatchObject([
    { consequence: 2, count: 1 },
    { consequence: 1, count: 30 },
  ]);
  expect(asked('causes')).toHaveLength(2);
});

it('keeps findings apart while the model is away, and groups them later, but for what the owner has acted on', async () => {
  let away = true;
  const causes = (request) => (away ? { status: 500 } : answers.causes(request));
  const { dir, evidence, issues } = await inbox(['Curt a', 'Curt b', 'Curt c'], { causes });
  expect(evidence).toMatchObject({ judged: 3, findings: 3, ungrouped: 3, open_issues: 3 });
  await duress(dir, `inbox severity ${issues[2].id} 4`);
  away = false;
  expect((await duress(dir, 'evidence --json')).json).toMatchObject({ planned: 0, ungrouped: 0 });
  expect((await list(dir)).issues).toMatchObject([{ id: issues[2].id, consequence: 4, count: 3 }]);
});

it('does not let a dismissal swallow a graver fault under another rule', async () => {
  const { dir, issues } = await inbox(['Curt a']);
  await duress(dir, `inbox dismiss ${issues[0].id} --reason Fine.`);
  expect(await find(dir, ['Curt b, rule 2', 'Curt c, rule 2, harm 5'])).toMatchObject({ findings: 1, open_issues: 1 });
});

it('counts an overruled finding nowhere, shows it to the judge, and says how often they agree', async () => {
  const { dir, issues, asked } = await inbox(['Curt a', 'Curt b']);
  const [one, other] = issues[0].findings;
  await duress(dir, ['inbox', 'overrule', one.id.slice(0, 10), '--reason', 'That is our style.']);
  expect(await list(dir)).toMatchObject({ totals: { findings: 1 }, agreement: { findings: { agreed: 1, of: 2 } } });
  expect((await duress(dir, 'inbox')).stdout).toContain('agrees with you on 1 of 2 findings');
  expect((await duress(dir, 'evidence --again --json')).json).toMatchObject({
    findings: 1,
    frictions: { none: { failed: 1 } },
  });
  expect(asked('friction').at(-1).user).toContain('That is our style.');

  await duress(dir, `inbox overrule ${other.id}`);
  expect((await list(dir)).totals).toMatchObject({ open: 0, dismissed: 1 });
  expect(await find(dir, ['Curt c'])).toMatchObject({ findings: 1, open_issues: 1 });
  await duress(dir, `forget ${one.proof.conversation}`);
  expect(readFileSync(join(dir, FILE), 'utf8')).not.toContain(one.id);
  expect(await counts(dir)).toEqual([1]);
});

it('keeps a merge, a split and a severity for later findings, and in a new store', async () => {
  const faults = ['Curt a', 'Curt b', 'Rude a'];
  const { dir, issues, asked } = await inbox(faults);
  const [curt, rude] = issues;
  const odd = curt.findings.find(({ title }) => title !== curt.title);
  await duress(dir, `inbox merge ${curt.id} ${rude.id}`);
  expect(await counts(dir)).toEqual([3]);
  const split = (await duress(dir, `inbox split ${odd.id} --json`)).json;
  await duress(dir, `inbox severity ${split.id} 5`);
  const corrected = [
    { id: split.id, title: odd.title, consequence: 5, count: 1 },
    { id: curt.id, count: 2 },
  ];
  expect(await list(dir)).toMatchObject({ issues: corrected, agreement: { severities: { agreed: 0, of: 1 } } });

  rmSync(join(dir, '.duress'), { recursive: true });
  await find(dir, faults);
  expect((await list(dir)).issues).toMatchObject(corrected);
  await find(dir, ['Rude b']);
  expect(await counts(dir)).toEqual([1, 3]);
  expect(asked('causes').at(-1).user).toContain('"one_cause"');
});

it('refuses a correction that makes no sense, and names a mistake in the file', async () => {
  const { dir, issues } = await inbox(['Curt a', 'Rude a']);
  const [a, b] = issues;
  await duress(dir, `inbox dismiss ${b.id} --reason Fine.`);
  for (const [args, message] of [
    [`severity ${a.id} high`, 'from 1'],
    [`severity ${a.id} 6`, 'from 1'],
    [`merge ${a.id}`, 'merge ID ID'],
    [`merge ${a.id} ${a.id}`, 'two issues'],
    [`merge ${a.id} ${b.id}`, 'reopen'],
    [`split ${a.findings[0].id}`, 'nothing to split'],
    [`overrule ${a.id}`, 'No finding'],
  ]) {
    const { code, stderr } = await duress(dir, `inbox ${args}`);
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  }
  writeFiles(dir, { [FILE]: '- correction: merg\n' });
  expect((await duress(dir, 'inbox')).stderr).toMatch(/duress.corrections.yaml:1.*overrule, merge/);
});

it('takes the four corrections over HTTP', async () => {
  await buildViewer();
  const { dir, issues } = await inbox(['Curt a', 'Rude a']);
  const [[a, b], { api }] = [issues, await served(dir)];
  const post = async (path, body) => (await api(`/agents/shop/${path}`, body)).json;
  expect(await post(`issues/${a.id}/merge`, { issue: b.id })).toMatchObject({ id: a.id, count: 2 });
  expect(await post(`issues/${a.id}/severity`, { severity: 5 })).toMatchObject({ consequence: 5 });
  expect(await post(`findings/${b.findings[0].id}/split`, '')).toMatchObject({ title: b.title, count: 1 });
  expect(await post(`findings/${a.findings[0].id}/overrule`, { reason: 'No.' })).toMatchObject({ count: 0 });
  expect((await api('/agents/shop/findings/nope/split', '')).code).toBe(404);
  expect((await api(`/agents/shop/issues/${a.id}/severity`, { severity: 9 })).code).toBe(400);
});

it('shows whole titles and the whole scene, and exports text as text', async () => {
  const title = `=cmd() [x](http://a.test) @team, "so" ${'very '.repeat(20)}long.`;
  const { dir, issues } = await inbox([title]);
  const out = async (args) => (await duress(dir, `inbox ${args}`)).stdout;
  expect((await out('list')).replace(/\s+/g, ' ')).toContain(title);
  expect(await out(issues[0].id)).toMatch(/Harm: A loss.*Never refund.*Customer > =cmd.*Agent +> refund/s);
  expect(await out('--format csv')).toContain(`\n${issues[0].id},"'=cmd() [x](http://a.test) @team, ""so""`);
  expect(await out('--format markdown')).toMatch(/^## \\=cmd\(\) \\\[x\\\]\(http:\u200b.*@\u200bteam/);
});

it('does not reopen a fixed issue for a local time that only looks later', async () => {
  const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
  const { dir } = await shop([], answers);
  await find(dir, ['Curt a'], { timestamp: inHours(20) });
  await duress(dir, `inbox fixed ${(await list(dir)).issues[0].id}`);
  await find(dir, ['Curt b'], { timestamp: inHours(9).slice(0, 19) });
  expect((await list(dir)).totals).toMatchObject({ open: 0, fixed: 1 });
  await find(dir, ['Curt c'], { timestamp: inHours(1) });
  expect((await list(dir)).issues).toMatchObject([{ returned: true }]);
});

it("keeps a person's comment in the file, and will not edit one of several documents", async () => {
  const { dir, issues } = await inbox(['Curt']);
  const rate = (severity) => duress(dir, `inbox severity ${issues[0].id} ${severity}`);
  writeFiles(dir, { [FILE]: '# Ask legal first.\n' });
  await rate(2);
  const written = readFileSync(join(dir, FILE), 'utf8');
  expect(written).toContain('# Ask legal first.');
  writeFiles(dir, { [FILE]: `${written}---\n${written}` });
  expect((await rate(3)).stderr).toBe(`${FILE}: it must be one list. Remove its "---" lines.\n`);
});
