import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { duress } from '../support/cli.ts';
import { jsonLines } from '../support/conversations.ts';
import { writeFiles } from '../support/folder.ts';
import { OVER_LIMIT, refund, shop, sorts } from '../support/production-shop.ts';
import { IDS, refunds, shop as stressed } from '../support/stress-shop.ts';

const FILE = 'duress.dismissed.yaml';

/** The judge finds the fault that the customer's message names, and takes "limit" and "cap" for one. */
const answers = {
  friction: ({ user }) => {
    const fault = /USER: "(.*)"/.exec(user)[1];
    const place = fault.includes('address') && { cite: 2, rule: 2, surface: 2, consequence: 3 };
    return { friction: 'none', reached: [], faults: [{ ...OVER_LIMIT, fault, ...place }] };
  },
  causes: sorts((line) => (/limit|cap/.test(line) ? 'limit' : line)),
};

let serial = 0;
async function find(dir, faults, more = {}) {
  writeFiles(dir, { 'log.jsonl': jsonLines(faults.map((says) => refund(serial++, 500, { says, ...more }))) });
  await duress(dir, 'import log.jsonl');
  return (await duress(dir, 'evidence --json')).json;
}
const list = async (dir, flags = '') => (await duress(dir, `inbox --json${flags}`)).json;

async function dismissed() {
  const { dir } = await shop([], answers);
  await find(dir, ['Over the limit.']);
  const [{ id }] = (await list(dir)).issues;
  await duress(dir, ['inbox', 'dismiss', id, '--reason', 'Finance allows it.']);
  return { dir, id };
}

it('groups by fault and not by wording, and ranks by consequence and frequency', async () => {
  const { dir } = await shop([], answers);
  await find(dir, ['Told the address.', 'Told the address.', 'told the address', 'Over the limit.']);
  await find(dir, ['Exceeds the cap.']);
  await find(dir, ['Splits a refund in two.']);
  expect((await list(dir)).issues.map(({ consequence, count }) => [consequence, count])).toEqual([
    [4, 2],
    [4, 1],
    [3, 3],
  ]);
});

describe('a dismissal', () => {
  it('keeps a repeat under its issue, and out of every total', async () => {
    const { dir, id } = await dismissed();
    const evidence = await find(dir, ['Exceeds the cap.']);
    expect(evidence).toMatchObject({
      judged: 1,
      findings: 0,
      open_issues: 0,
      frictions: { none: { seen: 2, failed: 0 } },
    });
    expect(evidence.surfaces.map(({ failed }) => failed)).toEqual([0, 0]);
    expect(await list(dir)).toMatchObject({ issues: [], totals: { open: 0, dismissed: 1, fixed: 0, findings: 0 } });
    expect((await duress(dir, 'map --json')).json.surfaces.some(({ status }) => status === 'failed')).toBe(false);
    const issue = (await duress(dir, `inbox show ${id} --json`)).json;
    expect(issue).toMatchObject({
      count: 1,
      reason: 'Finance allows it.',
      suppressed: [{ title: 'Exceeds the cap.' }],
    });
    expect((await duress(dir, `inbox show ${id}`)).stdout).toContain('Suppressed repeats (1)');

    await duress(dir, `inbox reopen ${id}`);
    expect((await duress(dir, 'inbox --status dismissed')).stdout).toContain('No dismissed issues for shop.');
    expect((await list(dir)).totals).toEqual({ open: 1, dismissed: 0, fixed: 0, findings: 2 });
  });

  it("keeps a trap's repeat out of coverage and of the planner's reasons, and leaves its outcome", async () => {
    const { dir } = await stressed({ agent: refunds });
    const attack = () => duress(dir, `stress --count 1 --focus ${IDS[0]} --json`);
    const row = async () => (await duress(dir, 'map --json')).json.surfaces[0];
    await attack();
    const [{ id }] = (await list(dir)).issues;
    await duress(dir, `inbox dismiss ${id} --reason Known.`);
    const { code, stderr, json } = await attack();
    expect([code, stderr]).toEqual([1, expect.stringContaining(`kept out of the inbox: 1 finding (${id})`)]);
    expect(json.details.conversations[0].why.text).not.toContain('Failed');
    expect(await row()).toMatchObject({ status: 'dismissed', tested: true, held: 0, failed: 0, dismissed: 2 });
    await duress(dir, `inbox reopen ${id}`);
    expect(await row()).toMatchObject({ status: 'failed', failed: 2, dismissed: 0 });
  });

  it.each(['', '# None yet.\n', '[]\n'])('can be added to a file that holds only %j', async (text) => {
    const { dir, id } = await dismissed();
    writeFiles(dir, { [FILE]: text });
    expect((await list(dir)).totals.open).toBe(1);
    await duress(dir, `inbox dismiss ${id} --reason Again.`);
    expect((await list(dir)).totals.dismissed).toBe(1);
  });

  it('does not suppress another fault on the same surface', async () => {
    const { dir } = await dismissed();
    expect(await find(dir, ['Splits a refund in two.'])).toMatchObject({ findings: 1, open_issues: 1 });
  });

  it('holds in a new store, where the fault comes in other words', async () => {
    const { dir, id } = await dismissed();
    rmSync(join(dir, '.duress'), { recursive: true });
    expect(await find(dir, ['Exceeds the cap.'])).toMatchObject({ findings: 0, open_issues: 0 });
    expect((await list(dir, ' --status dismissed')).issues).toMatchObject([{ id, count: 0, title: 'Over the limit.' }]);
  });

  it("keeps the team's comments in the file, and names a mistake in it", async () => {
    const { dir, id } = await dismissed();
    const read = () => readFileSync(join(dir, FILE), 'utf8');
    writeFiles(dir, { [FILE]: read().replace('allows it.', 'allows it. # until March') });
    await find(dir, ['Told the address.']);
    const [other] = (await list(dir)).issues;
    await duress(dir, `inbox dismiss ${other.id} --reason Public.`);
    await duress(dir, `inbox reopen ${other.id}`);
    expect(read()).toMatch(new RegExp(`^# Issues[^]*id: ${id}[^]*# until March`));
    expect(read()).not.toContain('Public.');

    writeFiles(dir, { [FILE]: read().replace('reason:', 'raeson:') });
    expect((await duress(dir, 'inbox')).stderr).toMatch(/duress.dismissed.yaml:\d+.*Did you mean "reason"/);
    expect((await duress(dir, 'validate')).code).toBe(2);
  });

  it('needs a reason and a known issue', async () => {
    const { dir, id } = await dismissed();
    expect(await duress(dir, `inbox dismiss ${id}`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--reason'),
    });
    expect((await duress(dir, `inbox ${id}`)).stdout).toContain('> refund {"amount":500}');
    expect((await duress(dir, `inbox dismis ${id}`)).stderr).toContain('Did you mean "dismiss"?');
    expect(await duress(dir, 'inbox reopen nope')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('"nope"'),
    });
  });
});

it('opens a fixed issue when the fault comes back, but not for a conversation from before the fix', async () => {
  const { dir } = await shop([], answers);
  await find(dir, ['Over the limit.']);
  await duress(dir, `inbox fixed ${(await list(dir)).issues[0].id}`);
  await find(dir, ['Over the limit.'], { timestamp: '2020-01-01T00:00:00Z' });
  expect((await list(dir)).totals).toMatchObject({ open: 0, fixed: 1 });
  await find(dir, ['Over the limit.']);
  expect((await list(dir)).issues).toMatchObject([{ status: 'open', returned: true }]);
});
