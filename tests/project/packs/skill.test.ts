import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { loadSkill } from '../../../src/project/packs/skill.ts';
import { corpus, describeCorpus } from '../../support/corpus.ts';
import { folder } from '../../support/folder.ts';

function load(files) {
  const dir = folder(Object.fromEntries(Object.entries(files).map(([path, text]) => [`own/${path}`, text])));
  return loadSkill(join(dir, 'own'), dir);
}

test.each([
  ['---\nname: a\ndescription: Use it.\nlicence: MIT\n---\nBody', 'a', 'Use it.'],
  ['---\nname: a\ndescription: Use when: always: yes\n---\nBody', 'a', 'Use when: always: yes'],
  ['\uFEFF---\r\nname: a\r\ndescription: Use it.\r\n---\r\nBody', 'a', 'Use it.'],
  ['# Title\n\nFirst words.\n', 'own', 'First words.'],
  ['---\nname: 备份\ndescription: 先备份。\n---\n正文', '备份', '先备份。'],
])('%j', (text, name, description) => {
  expect(load({ 'SKILL.md': text })).toMatchObject({ name, description });
});

test('its files come along, all but evals/', () => {
  const { files } = load({ 'SKILL.md': 'Body', 'notes.md': 'More', 'evals/key.yaml': 'Key' });
  expect(files.map(({ path }) => path)).toEqual(['notes.md']);
});

describeCorpus('real skills', () => {
  test('all load, with a name and a description', () => {
    const files = globSync('**/SKILL.md', { cwd: corpus('skills'), absolute: true, dot: true });
    expect(files.length).toBeGreaterThan(5);
    for (const file of files) {
      expect(loadSkill(dirname(file), corpus('skills'))).toMatchObject({
        name: expect.stringMatching(/\S/),
        description: expect.stringMatching(/\S/),
      });
    }
  });
});
