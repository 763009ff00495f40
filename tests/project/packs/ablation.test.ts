import { expect, test } from 'vitest';
import { makePack } from '../../../src/core/pack.ts';
import { packSize, sectionParts } from '../../../src/project/packs/ablation.ts';

const packOf = (text) => makePack([{ path: 'A.md', text }], []);
const titles = (text) => sectionParts(packOf(text)).map(({ name }) => name.replace('A.md > ', ''));

test('a section runs to the next heading, and removing it leaves the rest as it was', () => {
  const [opening, one, two] = sectionParts(packOf('---\nk: v\n---\nHello.\n# One\na b\n## Two ##\nc\n'));
  expect(opening.without.instructions[0].text).toBe('---\nk: v\n---\n# One\na b\n## Two ##\nc\n');
  expect(one).toMatchObject({ name: 'A.md > One', place: 'A.md:5', words: 4 });
  expect(one.without.instructions[0].text).toBe('---\nk: v\n---\nHello.\n## Two ##\nc\n');
  expect(two.name).toBe('A.md > Two');
});

test('code is no heading, an underlined line is one, and a bare heading is no part', () => {
  expect(titles('# Title\n\n## Shell\n````sh\n```\n# comment\n````\n\nNotes\n-----\ntext\n')).toEqual([
    'Shell',
    'Notes',
  ]);
});

test('sections of one name are told apart by line', () => {
  expect(titles('# Use\na\n# Use\nb')).toEqual(['Use (line 1)', 'Use (line 3)']);
});

test('a pack is sized in words and tokens', () => {
  expect(packSize(packOf('one two three'))).toEqual({ words: 3, tokens: 4 });
});
