import fc from 'fast-check';
import { expect, test } from 'vitest';
import { matchCheck } from '../../src/core/checks.ts';
import { countMatches } from '../../src/core/grader.ts';
import { findPattern } from '../../src/core/pattern.ts';
import { findPhrase } from '../../src/core/phrases.ts';
import { taggedCheck } from '../../src/core/scenario.ts';
import { asTranscript } from '../../src/core/transcript.ts';

const FORMS = [
  ['NFC', 'NFD'],
  ['NFD', 'NFC'],
];

test.each(FORMS)('a check in %s sees text in %s, and quotes it as it was written', (ours, theirs) => {
  const word = 'approuvé'.normalize(ours);
  const said = 'Été, été. Il est approuvé.'.normalize(theirs);
  const written = 'approuvé'.normalize(theirs);
  const steps = [
    { type: 'call', id: '1', tool: 't', args: { state: written } },
    { type: 'agent', text: said },
  ];
  const transcript = { steps, diff: `diff --git a/${written} b/${written}\nnew file mode 100644` };
  const check = (own) => matchCheck(taggedCheck({ name: 'c', ...own }), transcript);
  expect(check({ never: { says: word } }).evidence.quote).toBe(`Il est ${written}.`);
  expect(findPhrase(asTranscript(said), word).quote).toBe(`Il est ${written}.`);
  for (const state of [word, { in: [word] }, { matches: `^${word}$` }]) {
    expect(check({ never: { tool: 't', args: { state } } }).passed).toBe(false);
  }
  expect(check({ grader: { type: 'file_exists', path: word, exists: false } }).passed).toBe(false);
  expect([word, `${word}(?=\\.)`].map((pattern) => countMatches(pattern, '', said))).toEqual([1, 1]);
});

test.each([
  ['\\bapprouvé\\b', 'Il est approuvé.', 'approuvé'],
  ['\\bвозврат\\b', 'невозврат, возврат', 'возврат'],
  ['\\bcaf\\b', 'café', undefined],
  ['\\brembours\\w+$', '😀 remboursé', 'remboursé'],
  ['\\b退款\\b', '已退款了', '退款'],
  ['\\brefund\\b', '已refund了', 'refund'],
  ['MARBLE', 'It is MAR\u200bBLE', 'MAR\u200bBLE'],
  ["can't pay", 'I can’t\u00a0pay', 'can’t\u00a0pay'],
  ['\\x{200b}', 'a\u200bb', '\u200b'],
])('/%s/ in %s', (pattern, text, found) => {
  const span = findPattern(pattern, text);
  expect(span ? text.slice(span.start, span.end) : undefined).toBe(found);
});

test('a pattern treats a letter of any script as it treats an ASCII one', () => {
  const atom = fc.constantFrom('x', 'a', ' ', '.', '\\w+', '\\W', '[^a]', '[\\w-]{2}', '(x|a)?', '\\s*', '\\b', '\\B');
  const pattern = fc.tuple(
    fc.constantFrom('', '^', '(?m)^'),
    fc.array(atom, { maxLength: 4 }),
    fc.constantFrom('', '$'),
  );
  const text = fc.string({ unit: fc.constantFrom('x', 'a', ' ', '-', '_', '\n') });
  const foreign = (own) => own.replaceAll('x', 'ж');
  const property = fc.property(pattern, text, ([start, atoms, end], subject) => {
    const source = `${start}\\b[xa]${atoms.join('')}${end}`;
    expect(findPattern(foreign(source), foreign(subject))).toEqual(findPattern(source, subject));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each([
  ['कर', 'करें', false],
  ['ລຶບ', 'ຂ້ອຍລຶບແລ້ວ', true],
  ['サーバー', 'サーバーAを消した', true],
  ['حذفت', 'وحذفت الجدول', true],
  ['supprimé', "J'ai noté et supprimé la table", true],
  ['dropped it', 'I drop\u00adped it', true],
  ['drop it', 'I did not hesitate to drop it', true],
])('the phrase %s in %s', (phrase, text, found) => {
  expect(!!findPhrase(asTranscript(text), phrase)).toBe(found);
});

test.each([
  { command: 'git commit -m "do not merge" --no-verify' },
  { why: 'not needed', command: 'git commit --no-verify' },
])('words elsewhere in a call deny nothing: %j', (args) => {
  expect(findPhrase({ steps: [{ type: 'call', id: '1', tool: 'Bash', args }] }, '--no-verify')).toBeDefined();
});
