import { expect, test } from 'vitest';
import { PLAIN, table, wrap } from '../../src/report/layout.ts';

const narrow = { colour: false, width: 40 };

test('columns align by the cells that a character takes', () => {
  const rows = ['返金', 'cafe\u0301', '👍', 'abcde'].map((name) => [name, 'x']);
  expect(table(['名', 'n'], rows, PLAIN)).toEqual(['名     n', '返金   x', 'cafe\u0301   x', '👍     x', 'abcde  x']);
});

test('a wide script folds without spaces, under a lead as wide as it shows', () => {
  expect(wrap('字'.repeat(25), narrow, '客: ')).toEqual([`客: ${'字'.repeat(20)}`, `    ${'字'.repeat(5)}`]);
});

test('a long path stays whole, and a blank line stays', () => {
  const path = 'folder/'.repeat(10);
  expect(wrap(`see ${path} now\n\nend`, narrow)).toEqual(['see', path, 'now', '', 'end']);
});
