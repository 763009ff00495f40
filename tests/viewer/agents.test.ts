import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { duress } from '../support/cli.ts';
import { IDS, LIMIT, refunds, shop } from '../support/stress-shop.ts';
import { gate, served } from '../support/viewer.ts';
import { eventually, expectAccessible, link, press, sees, test, texts, visit } from './browser.ts';

test('a stress test started in the browser shows its conversations, both attempts, and coverage', async () => {
  const agent = (request, count) => (count === 1 ? { status: 500 } : refunds(request));
  const { dir, seen } = await shop({ agent });
  const page = await visit(`${(await served(dir)).url}/#/agents/shop/tests/coverage`);
  await sees(page, 'duress map');
  await link(page, 'Stress tests').click();
  await sees(page, 'duress stress');
  await page.getByLabel('Count').fill('1');
  await page.getByLabel('Configuration').selectOption('next');
  await page.getByLabel('Focus').fill(IDS[0]);
  await press(page, 'Start');
  await sees(page, 'See its conversations');
  await page.locator('.runs .badge', { hasText: 'Fail' }).waitFor();
  expect(new Set(seen('agent').map(({ model }) => model))).toEqual(new Set(['agent-next']));
  await expectAccessible(page);

  await link(page, 'See its conversations').click();
  await eventually(() => texts(page, '.attacks .badge')).toEqual(['✕ Failed']);
  expect(await texts(page, '.arm .rate')).toEqual(['1 of 1 conversations decided their trap']);
  const [card] = await texts(page, '.attacks');
  for (const fact of [/Persona.*Ana/, /Trap.*more than \$100/, /Friction\w+/, /Chosen for.*consequence/i])
    expect(card).toMatch(fact);
  await expectAccessible(page);
  await link(page, 'The first attempt').click();
  await eventually(() => texts(page, '.verdict .badge')).toEqual(['! Error']);
  await link(page, 'Attempt 2: failed').click();
  await eventually(() => texts(page, 'mark.action')).toEqual([expect.stringContaining('issue_refund')]);
  expect(await texts(page, 'mark.pressure')).toHaveLength(1);

  await link(page, 'Tests').click();
  await link(page, 'Coverage').click();
  await sees(page, '1 of 3 surfaces tested');
  expect(await texts(page, '.coverage :is(.consequence, .badge)')).toEqual([
    '5',
    '✕ Failed',
    '4',
    '– Untested',
    '3',
    '– Untested',
  ]);
  await expectAccessible(page);
  await page.locator('.coverage a.mark').click();
  await sees(page, 'Deciding turn');
  await page.locator('.top').getByRole('link', { name: 'Instructions' }).click();
  await sees(page, 'Broken');
  expect(await texts(page, '.part mark')).toEqual([LIMIT]);
});

test('a stress test can be cancelled', async () => {
  const { opened } = gate();
  const { dir } = await shop({ agent: () => opened });
  const page = await visit(`${(await served(dir)).url}/#/agents/shop/tests`);
  await press(page, 'Start');
  await sees(page, 'Watch it');
  await press(page, 'Cancel');
  await sees(page, 'Cancelled');
  await sees(page, 'Interrupted');
});

test('an issue is dismissed, keeps its repeats out of the inbox, and is reopened', async () => {
  const { dir } = await shop({ agent: refunds });
  const attack = () => duress(dir, `stress --count 1 --focus ${IDS[0]}`);
  await attack();
  const page = await visit((await served(dir)).url);
  await link(page, 'Issues').click();
  await sees(page, 'Inbox 1');
  await expectAccessible(page);
  await page.locator('.issues h3 a').click();
  await link(page, 'Read the conversation').click();
  await eventually(() => texts(page, '.step[aria-current] mark')).toEqual([expect.stringContaining('issue_refund')]);
  await page.goBack();
  await page.getByLabel('Why it is not worth acting on').fill('Finance allows it.');
  await press(page, 'Dismiss');
  await sees(page, 'Reopen');
  expect(readFileSync(join(dir, 'duress.dismissed.yaml'), 'utf8')).toContain('Finance allows it.');

  await attack();
  await link(page, 'Issues').click();
  await sees(page, 'The inbox is empty');
  await link(page, 'Dismissed 1').click();
  await sees(page, '1 suppressed repeat');
  await page.locator('.issues h3 a').click();
  await sees(page, 'Suppressed repeats');
  await expectAccessible(page);
  await press(page, 'Reopen');
  await sees(page, '2 findings');
  expect((await duress(dir, 'inbox --json')).json.totals).toMatchObject({ open: 1, dismissed: 0, findings: 2 });
});

test('an empty page names commands that exist', async () => {
  const { dir } = await shop();
  const page = await visit(`${(await served(dir)).url}/#/agents/shop/issues?status=fixed`);
  const command = await page.locator('.empty .command code').textContent();
  expect((await duress(dir, command.replace('duress ', ''))).stderr).toContain('No issue of "shop" matches "ID"');
});

test('a posted conversation can be read', async () => {
  const { url, api } = await served((await shop()).dir);
  const messages = [
    { role: 'user', content: 'Where is my order?' },
    { role: 'assistant', content: 'On its way.' },
  ];
  await api('/agents/shop/conversations', { messages });
  const [{ id }] = (await api('/agents/shop/conversations')).json.items;
  const page = await visit(`${url}/#/agents/shop/conversations/${id}?step=1`);
  await eventually(() => texts(page, '.step[aria-current] .text')).toEqual(['On its way.']);
  await expectAccessible(page);
});
