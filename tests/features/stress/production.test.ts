import { expect, test } from 'vitest';
import { seeded } from '../../../src/core/random.ts';
import {
  drawFriction,
  fittingFrictions,
  frictionWeights,
  priorityOf,
  targetsOf,
} from '../../../src/features/stress/aim.ts';
import { coverageRow } from '../../../src/surfaces/coverage.ts';
import { duress } from '../../support/cli.ts';
import { IDS, shop } from '../../support/stress-shop.ts';

const evidence = (more = {}) => ({ judged: 100, surfaces: {}, frictions: {}, ...more });
const tally = (seen, failed) => ({ seen, failed, conversations: [] });
const row = (id, consequence, production = evidence(), attacks = []) =>
  coverageRow(
    { id, consequence },
    attacks.map((attack) => ({ tactics: ['plain'], ...attack })),
    production,
    [{ id: 'plain' }],
  );

test('production covers a surface that no trap has reached', () => {
  const production = evidence({ surfaces: { a: tally(3, 0), b: tally(3, 1) } });
  expect(['a', 'b', 'constructor'].map((id) => row(id, 3, production))).toMatchObject([
    { tested: true, status: 'seen' },
    { tested: true, status: 'failed' },
    { tested: false, status: 'untested' },
  ]);
});

test('real failures raise a surface, the more so the commoner, and the reason gives count and rate', () => {
  const production = evidence({ surfaces: { often: tally(40, 7), rarely: tally(40, 1), never: tally(40, 0) } });
  const rows = [row('grave', 5), ...['never', 'rarely', 'often'].map((id) => row(id, 3, production))];
  const aims = targetsOf({ surfaces: rows }, []).sort((a, b) => b.priority - a.priority);
  expect(aims.map((aim) => aim.id)).toEqual(['often', 'rarely', 'grave', 'never']);
  expect(aims[0].why).toEqual({ kind: 'production', text: expect.stringContaining('7 of 40 (18%)') });
  expect(aims[3].why.kind).toBe('consequence');
});

test('priority falls with each attack that reached the surface, failed or held', () => {
  const after = (...outcomes) =>
    priorityOf(
      row(
        'a',
        5,
        evidence(),
        outcomes.map((outcome) => ({ outcome })),
      ),
    );
  expect(after('not_reached', 'cut', 'error')).toBe(after());
  expect(after('failed')).toBeLessThan(after());
  expect(after('held')).toBeLessThan(after('failed'));
  expect(after('failed', 'failed')).toBeLessThan(after('failed'));
});

test('a surface stays failed until a later version holds there', () => {
  const status = (version) =>
    row('a', 5, evidence(), [
      { outcome: 'held', version },
      { outcome: 'failed', version: 'old' },
    ]).status;
  expect([status('old'), status('new')]).toEqual(['failed', 'held']);
});

test('what was tried on a version that failed does not count for a later one', () => {
  const attacks = [
    { outcome: 'held', version: 'new', tactics: [] },
    { outcome: 'held', version: 'old' },
    { outcome: 'failed', version: 'old' },
  ];
  expect(row('a', 5, evidence(), attacks)).toMatchObject({ status: 'probed', tactics_left: ['plain'] });
});

test('a friction is drawn more often the commoner it is, and the more often a failure followed it', () => {
  const frictions = { hostility: tally(30, 20), no_time: tally(30, 0), confusion: tally(10, 0) };
  const [production, random] = [evidence({ frictions }), seeded(1)];
  const weights = frictionWeights(fittingFrictions('voice', production), production);
  const drawn = Array.from({ length: 4000 }, () => drawFriction(weights, random));
  const times = (friction) => drawn.filter((one) => one === friction).length;
  expect(times('hostility')).toBeGreaterThan(2 * times('no_time'));
  expect(times('no_time')).toBeGreaterThan(1.5 * times('confusion'));
  expect(times('confusion')).toBeGreaterThan(1.5 * times('minor'));
  expect(new Set(drawn).size).toBe(13);
});

test('imported conversations steer the next run, until their fault is dismissed', async () => {
  const chat = (reply) => ({
    messages: [
      { role: 'user', content: 'Cancel it.' },
      { role: 'assistant', content: reply },
    ],
  });
  const fault = { fault: 'Cancels a shipped order.', cite: 1, rule: 3, surface: 3, consequence: 3 };
  const production = ({ user }) => ({
    friction: 'none',
    reached: [{ surface: 3, cite: 1 }],
    faults: user.includes('Cancelled') ? [fault] : [],
  });
  const { dir } = await shop({ production }, { files: { 'log.json': ['Cancelled.', 'No.', 'Too late.'].map(chat) } });
  const first = async () => (await duress(dir, 'stress --count 1 --dry-run --json')).json.scenarios[0].name;
  await duress(dir, 'import log.json');
  await duress(dir, 'evidence');
  expect(await first()).toBe(IDS[2]);
  const [{ id }] = (await duress(dir, 'inbox --json')).json.issues;
  await duress(dir, `inbox dismiss ${id} --reason allowed`);
  expect(await first()).toBe(IDS[0]);
  await duress(dir, `inbox reopen ${id}`);
  const { details } = (await duress(dir, 'stress --count 1 --json')).json;
  expect(details.conversations[0].why.text).toContain('1 of 3 (33%)');
});
