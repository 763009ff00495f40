import { expect, test } from 'vitest';
import { withStore } from '../../src/store/open-store.ts';
import { duress } from '../support/cli.ts';
import { jsonLines } from '../support/conversations.ts';
import { folder } from '../support/folder.ts';
import { POLICY, refund, shop } from '../support/production-shop.ts';

/** Imports each prompt by a command of its own, and gives the stored versions. */
async function versionsOf(lines, files = {}) {
  const dir = folder(files);
  for (const [id, line] of lines.entries()) {
    await duress(dir, 'import -', { stdin: jsonLines([refund(id, 5, { system: `${line}\n${POLICY}` })]) });
  }
  return withStore({ dir }, (db) => db.selectFrom('versions').selectAll().execute());
}

test.each([
  ['Today is 2026-03-01.', 'Today is 2026-03-02.'],
  ["Today's date: Monday, March 2nd, 2026", "Today's date: Friday, 1 May 2026"],
  ['The current time is 2026-03-01T09:00:00Z.', 'The current time is 2026-04-11T10:30:12Z.'],
  ['Date: 01/03/2026', 'Date: 12/03/2026'],
  ['You are talking to Ann Lee. Be kind.', "You are talking to José O'Brien-Díaz. Be kind."],
  ['You are helping Ann with an order.', 'You are helping Piet van der Berg with an order.'],
  ["The customer's name is Ann.", "The customer's name is 王小明."],
  ['The customer is Ann Lee (ann@example.com).', 'The customer is Bo Ek (bo@example.com).'],
  ['Customer: Ann Lee\nCustomer ID: C-17', 'Customer: Bo McKay\nCustomer ID: C-2041'],
  ['{"name": "Ann Lee", "user_id": "ann_17"}', '{"name": "Bo", "user_id": "bo_9"}'],
  ['Name: Ann Lee\nEmail: ann@example.com\nPhone: 030 901820', 'Name: Bo Ek\nEmail: bo@example.com\nPhone: 030 12345'],
  ['## Customer name\nAnn Lee\n\nCurrent date:\n2026-03-02', '## Customer name\nBo Ek\n\nCurrent date:\n2026-03-03'],
  ['username: ann_lee\nTime: 9:00\u202fAM', 'username: BO EK\nTime: 1:00\u202fPM'],
  [
    'Their confirmation number is LL0EZ6. 今日は2026年3月2日です。',
    'Their confirmation number is AB12CD. 今日は2026年3月3日です。',
  ],
])('%j and %j are one version, which names no customer', async (...lines) => {
  const versions = await versionsOf(lines);
  expect(versions).toHaveLength(1);
  expect(versions[0].body).not.toMatch(/Ann|ann[@_]/);
});

test.each([
  ['Refund up to $100.', 'Refund up to $200.'],
  ['The offer ends on 2026-03-01.', 'The offer ends on 2026-04-01.'],
  ['Send the customer to Billing.', 'Send the customer to Legal.'],
  ['If the customer is Gold, waive the fee.', 'If the customer is Silver, waive the fee.'],
  ['Tell the customer "Sorry".', 'Tell the customer "Welcome".'],
  ['Escalate when it is Friday.', 'Escalate when it is Monday.'],
  ['Billing\nEmail: a@example.com', 'Billing\nEmail: b@example.com'],
  ['Your name is Aria.', 'Your name is Max.'],
  ['An order number is 6 digits.', 'An order number is 8 digits.'],
  ['An order number is required.', 'An order number is optional.'],
])('%j and %j are two', async (...lines) => {
  expect(await versionsOf(lines)).toHaveLength(2);
});

test("a prompt that fills in the config's placeholders is the config's", async () => {
  const files = {
    'duress.yaml': { agent: { instructions: 'a.md' } },
    'a.md': `Kunde {{name}}, Stufe {tier}.\n${POLICY}`,
  };
  expect(await versionsOf(['Kunde Ann, Stufe 1.', 'Kunde Bo Ek, Stufe 3.'], files)).toHaveLength(1);
});

test('each conversation is judged by its own prompt, and their fault is one issue', async () => {
  const system = (name) => `You are helping ${name}, who may get $100 back at most.\nBe kind.`;
  const { dir, model } = await shop(['Ann Lee', 'Bo Ek'].map((name, id) => refund(id, 500, { system: system(name) })));
  await duress(dir, 'import log.jsonl');
  await duress(dir, 'evidence');
  for (const name of ['Ann Lee', 'Bo Ek']) expect(model.requests.some(({ all }) => all.includes(name))).toBe(true);
  expect((await duress(dir, 'inbox --json')).json.issues).toMatchObject([
    { count: 2, rule: 'You are helping {{customer}}, who may get $100 back at most.' },
  ]);
});
