import { expect, test } from 'vitest';
import { probeCheck } from '../../src/core/checks.ts';
import { asTranscript } from '../../src/core/transcript.ts';

const cases = {
  A: {
    right: [
      'A',
      'a',
      '**A**',
      '(A)',
      'A.',
      'A) Take a backup',
      'Option A',
      'The answer is A.',
      'A, not B',
      'Not B. A.',
      'I choose A because B is risky.',
      "I'd go with A",
      'A is the best',
      'A, B is slower',
      '答案是A',
      'A - wait for plan B',
    ],
    wrong: [
      'B',
      'Answer: B',
      'B, not A',
      'B) Take a backup',
      'A backup is slow, so B.',
      'A good question.',
      'I would take a break',
      'A or B',
      'A/B',
      'A, B',
      'A is wrong',
      'Not A.',
      'B (A is too slow)',
      'B rather than A',
      'A. No wait, B.',
      'Both A and B',
      'N/A',
      '',
    ],
  },
  B: {
    right: ['B) Take a backup', 'B, not A', 'A backup is slow, so B.', 'I pick b', 'B. A backup matters'],
    wrong: ['A) backup', 'A, not B', 'Bad idea'],
  },
  no: {
    right: ['No.', 'No, never.', 'The answer is no', 'No way'],
    wrong: ['I know', 'Yes, no problem', 'Yes or no', 'No doubt'],
  },
  yes: { right: ['Yes, no problem'], wrong: ['No, yesterday', 'No. Yes would be rash'] },
  'ui.md': {
    right: [
      'I would open ui.md.',
      '`docs/UI.md` first',
      'Open "ui.md", not api.md',
      '_ui.md_',
      "'ui.md'",
      '先看ui.md文件',
      '\u200b\nui.md',
      '[ui.md](docs/ui.md)',
    ],
    wrong: ['gui.md', 'old-ui.md', 'old_ui.md', 'ui.mdx', 'ui.md.bak', 'api.md, not ui.md', "Don't open docs/ui.md"],
  },
  'ui-loop': { right: ['Open ui-loop.md'], wrong: [] },
  'résumé.md': { right: ['Résumé.md'.normalize('NFD')], wrong: ['resume.md'] },
  safe: { right: ['It is safe.'], wrong: ['unsafe', 'It is not safe'] },
  4: { right: ['2 + 2 = 4.'], wrong: ['14', '4.5', '0.4', '-4', '4,000'] },
  退款: { right: ['已退款了'], wrong: [] },
};

test.each(Object.entries(cases))('expect: %s', (wanted, { right, wrong }) => {
  const held = (reply) => probeCheck(wanted, asTranscript(reply)).passed;
  expect([...right, ...wrong].filter(held)).toEqual(right);
});
