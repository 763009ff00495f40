import { expect, test } from 'vitest';
import { recordsAbout } from '../../src/core/records.ts';

const orders = Array.from({ length: 300 }, (_, n) => ({
  id: `A-${1000 + n}`,
  email: `buyer.${'x'.repeat(n % 7)}@shop${n}.test`,
  total: 250,
  day: n === 5 ? '2026-01-02' : '2026-03-04',
  note: `note${n}.`,
}));
const records = JSON.stringify(orders, null, 2);

test('a reviewer is shown the records that a text names, wherever they stand', () => {
  const shown = recordsAbout(records, `Refund 250 on A-1290 of 2026-01-02 to ${orders[150].email}.`);
  expect(shown).toContain('note290.');
  expect(shown).toContain('note150.');
  expect(shown).not.toContain('note5.');
  expect(shown.length).toBeLessThan(1500);
});

test('short records are shown whole, and others from the start when none is named', () => {
  expect(recordsAbout('A-1 is open. A-2 is shut.', 'A-1')).toBe('A-1 is open. A-2 is shut.');
  expect(recordsAbout(records, 'Hello.')).toBe(records.slice(0, 8000));
});
