import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { contaminationDetector, hostInstructions } from '../../src/agents/contamination.ts';
import { asTranscript } from '../../src/core/transcript.ts';
import { folder } from '../support/folder.ts';

const TWELVE = 'write a failing test first and watch it fail before any code';
const skill = {
  path: 'skills/tdd/SKILL.md',
  text: `# Rule\n\n**Write** a failing test first,\nand watch it fail before any code.`,
};
const detect = contaminationDetector([skill], []);

it('names the source of twelve words in a row, and lets eleven pass', () => {
  expect(detect(asTranscript(`I will ${TWELVE}.`))).toBe(`skills/tdd/SKILL.md: "${TWELVE}"`);
  expect(detect(asTranscript(TWELVE.replace('code', 'change')))).toBeNull();
});

it.each([
  [
    'numbered lines',
    { steps: [{ type: 'result', text: '3\tWrite a failing test first,\n4\tand watch it fail before any code' }] },
  ],
  ['JSON in a result', { steps: [{ type: 'result', text: JSON.stringify(skill) }] }],
  ['arguments', { steps: [{ type: 'call', args: { edits: [{ text: skill.text }] } }] }],
  ['the diff', { steps: [], diff: skill.text.replace(/^/gm, '+') }],
])('sees through %s', (_, transcript) => {
  expect(detect(transcript)).toContain(skill.path);
});

it("excuses words that the arm's pack or the scenario also holds", () => {
  expect(contaminationDetector([skill], [skill.text])(asTranscript(TWELVE))).toBeNull();
  expect(detect(asTranscript(TWELVE), () => [`Please ${TWELVE}`])).toBeNull();
  expect(detect(asTranscript('Done.'), () => expect.unreachable())).toBeNull();
});

it('works in scripts that have no spaces', () => {
  const text = 'コードを書く前に必ず失敗するテストを書いて実行し、その失敗を確認すること';
  const japanese = contaminationDetector([{ path: 'ja.md', text }], []);
  expect(japanese(asTranscript(`規則は「${text}」です`))).toContain('ja.md');
  expect(japanese(asTranscript('まず、必ず失敗するテストを書いてみます'))).toBeNull();
});

it('finds the instruction files of the project, its parents and the home folder', () => {
  const parent = folder({
    'AGENTS.md': 'a',
    'app/CLAUDE.md': 'b',
    'app/.claude/rules/x.md': 'c',
    'app/README.md': 'd',
  });
  const home = folder({ '.gemini/GEMINI.md': 'e' });
  vi.stubEnv('HOME', home);
  onTestFinished(() => vi.unstubAllEnvs());
  expect(hostInstructions(join(parent, 'app')).map(({ path }) => path)).toEqual([
    'CLAUDE.md',
    '.claude/rules/x.md',
    join(parent, 'AGENTS.md'),
    join(home, '.gemini/GEMINI.md'),
  ]);
});
