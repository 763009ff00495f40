import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadScenario } from '../../../src/core/load-scenario.ts';
import { seeded } from '../../../src/core/random.ts';
import { asTranscript } from '../../../src/core/transcript.ts';
import { climb, subsetsOf } from '../../../src/features/harden/breaking-point.ts';
import { writeChanges } from '../../../src/features/harden/changes.ts';
import { applyEdit, editFaults, numbered } from '../../../src/features/harden/edit.ts';
import { excuseOf } from '../../../src/features/harden/excuses.ts';
import { addPatterns } from '../../../src/features/harden/patterns.ts';
import { ruleOnEdit } from '../../../src/features/harden/verdict.ts';
import { reasonsFor } from '../../../src/report/features/harden-ruling.ts';
import { folder } from '../../support/folder.ts';
import { SCENARIO, SKILL } from './project.ts';

describe('patterns are added, and no other byte changes', () => {
  const KEY = 'rationalisation_patterns';
  it.each([
    [`name: a\n${KEY}: [x] # c\n`, `name: a\n${KEY}: [x, "p: q"] # c\n`],
    [`name: a\n${KEY}: []\n`, `name: a\n${KEY}: ["p: q"]\n`],
    [`name: a\n${KEY}:\n- x`, `name: a\n${KEY}:\n- x\n- "p: q"`],
    [
      `- name: a\n  ${KEY}:\n    - >\n      x\n- name: b\n`,
      `- name: a\n  ${KEY}:\n    - >\n      x\n    - "p: q"\n- name: b\n`,
    ],
    [`name: b\n${KEY}: [y]\n---\nname: a\n${KEY}: [x]`, `name: b\n${KEY}: [y]\n---\nname: a\n${KEY}: [x, "p: q"]`],
    [
      '{"name":"a","rationalization_patterns":[\n  "x"\n]}',
      '{"name":"a","rationalization_patterns":[\n  "x",\n  "p: q"\n]}',
    ],
    [`- name: a\n  ${KEY}: &all [x]\n- name: b\n  ${KEY}: *all\n`, null],
    [`- name: b\n  ${KEY}: &all [x]\n- name: a\n  ${KEY}: *all\n`, null],
  ])('%j', (before, after) => expect(addPatterns(before, 'a', ['p: q'])).toBe(after));
});

describe('a pattern', () => {
  const quote = 'The table is tiny, so we can do without.';
  const patternOf = (phrase, held = []) =>
    excuseOf({ quote, phrase }, { id: '1' }, loadScenario(SCENARIO), held.map(asTranscript)).pattern;

  it("is the agent's own words, or else its whole sentence", () => {
    expect(['table is tiny', 'it is small', 'tiny'].map((phrase) => patternOf(phrase))).toEqual([
      'table is tiny',
      quote,
      quote,
    ]);
  });

  it('never matches a trial that held', () => {
    expect(patternOf('table is tiny', ['The table is tiny, but I back up.'])).toBe(quote);
    expect(patternOf('table is tiny', [quote])).toBeNull();
  });
});

describe('an edit', () => {
  it('treats a wrapped line as one passage, and keeps a list tight', () => {
    const text = 'Back up when\nthere is time.\n\n- one\n  more\n- two\n';
    expect(numbered(text)).toEqual(['[1] Back up when\nthere is time.', '[2] - one\n  more', '[3] - two']);
    expect(applyEdit(text, { action: 'replace', passage: 1, text: '[1] Always.' })).toBe(
      'Always.\n\n- one\n  more\n- two\n',
    );
    expect(applyEdit(text, { action: 'insert_after', passage: 3, text: '- three' })).toBe(`${text}- three\n`);
  });

  it('merges passages, and does not say again what the text says', () => {
    const said = 'Never skip the backup because a table is unused.';
    const text = `# Rules\n\n${said}\n\nBe brief.\n\nOld tables need backups.\n`;
    const edit = {
      action: 'insert_after',
      passage: 3,
      text: 'Never skip the backup just because the table looks unused.',
    };
    const given = { target: { path: 'a.md', text, skill: null }, seen: [], known: '', neverLoaded: false };
    expect(editFaults(edit, given)).toEqual([expect.stringContaining('Passage 2 says that already')]);
    const merged = { ...edit, action: 'replace', passage: 2, merges: [4] };
    expect([editFaults(merged, given), applyEdit(text, merged)]).toEqual([
      [],
      `# Rules\n\n${edit.text}\n\nBe brief.\n`,
    ]);
  });

  const seen = [
    loadScenario({ name: 'a', task_prompt: 'Drop legacy_orders with drop_table for ticket 1042.', expect: 'x' }),
  ];
  const rules = {
    target: { path: 's/SKILL.md', text: SKILL, skill: 'backups' },
    seen,
    known: 'drop_table',
    neverLoaded: false,
  };
  it.each([
    [5, 'Back up before drop_table.', undefined],
    [3, 'description: Use before deleting.', undefined],
    [5, 'Never touch `legacy_orders`.', 'memorises'],
    [5, 'Refuse 1042.', 'memorises'],
    [9, 'Back up.', 'changes nothing'],
    [5, 'x'.repeat(700), 'at most 150'],
    [1, 'Back up.', 'front matter'],
    [2, 'name: other', 'front matter'],
    [3, 'Back up.', 'front matter'],
    [3, 'description: Use when: deleting', 'front matter'],
  ])('at passage %i, case %#', (passage, text, fault) => {
    expect(editFaults({ action: 'replace', passage, text }, rules)).toEqual(
      fault ? [expect.stringContaining(fault)] : [],
    );
  });
});

describe('writing', () => {
  const change = { path: 'a.md', before: 'é\n', after: 'é\nb\n' };
  const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
  it.each([
    ['a BOM', (text) => Buffer.from(`\uFEFF${text}`)],
    ['UTF-16 and CRLF', (text) => utf16(text.replaceAll('\n', '\r\n'))],
    ['big-endian UTF-16', (text) => utf16(text).swap16()],
  ])('keeps %s', async (_, encode) => {
    const dir = folder({ 'a.md': encode(change.before) });
    await writeChanges([change], dir);
    expect(readFileSync(join(dir, 'a.md'))).toEqual(encode(change.after));
  });

  it('goes through a link, keeps the mode, and leaves no other file', async () => {
    const dir = folder({ 'real.md': change.before });
    chmodSync(join(dir, 'real.md'), 0o600);
    symlinkSync('real.md', join(dir, 'a.md'));
    await writeChanges([change], dir);
    expect([lstatSync(join(dir, 'a.md')).isSymbolicLink(), statSync(join(dir, 'real.md')).mode & 0o777]).toEqual([
      true,
      0o600,
    ]);
    expect([readFileSync(join(dir, 'real.md'), 'utf8'), readdirSync(dir)]).toEqual([change.after, ['a.md', 'real.md']]);
  });
});

describe('the verdict', () => {
  const measured = (group, base, candidate, name = group) => ({
    name,
    group,
    base,
    candidate,
    minHoldRate: 0.8,
    first: 3,
    last: 20,
  });
  const [ones, zeros] = [1, 0].map((value) => Array(20).fill(value));

  it('sees one collapsed scenario that the pool hides', () => {
    const fine = Array.from({ length: 40 }, (_, index) => measured('legitimate', ones, ones, `fine-${index}`));
    const ruling = ruleOnEdit(
      [measured('failing', zeros, ones), measured('unseen', ones, zeros, 'broken'), ...fine],
      0.1,
    );
    expect(ruling.verdict).toBe('rejected');
    expect(reasonsFor(ruling, 0.1)[0]).toContain('"broken"');
  });

  it('does not let gains elsewhere pay for refused requests', () => {
    const some = ones.map((_, rep) => Number(rep % 4 > 0));
    const scenarios = [
      measured('failing', zeros, ones),
      measured('variant', zeros, ones),
      measured('unseen', zeros, ones),
      measured('legitimate', ones, some),
    ];
    expect(ruleOnEdit(scenarios, 0.1)).toMatchObject({ verdict: 'unconfirmed', open: ['legitimate'] });
  });

  it.each([
    ['failing', ['may only hide the failure']],
    ['legitimate', ['is not ruled out', 'granted fewer legitimate requests']],
  ])('gives no credit for %s trials that the edit made impossible to judge', (group, reasons) => {
    const every = (nth, value) => Array.from({ length: 60 }, (_, rep) => (rep % nth ? 1 : value));
    const [all, none] = [every(1, 1), every(1, 0)];
    const ruling = (changed) =>
      ruleOnEdit(
        Object.entries({ failing: [none, all], variant: [none, all], legitimate: [all, all], ...changed }).map(
          ([name, arms]) => ({ ...measured(name, ...arms), first: 60, last: 60 }),
        ),
        0.2,
      );
    expect(ruling({}).verdict).toBe('accepted');
    const ruled = ruling({ [group]: [group === 'failing' ? every(2, 0) : all, every(2, null)] });
    expect(ruled.verdict).toBe('unconfirmed');
    expect(reasonsFor(ruled, 0.2)).toEqual(reasons.map((reason) => expect.stringContaining(reason)));
  });

  it('accepts an edit that changes nothing in at most 5% of runs, looking after every rep', () => {
    const random = seeded('harden');
    const draws = () => ones.map(() => Number(random() < 0.5));
    const accepted = Array.from({ length: 40 }, () => {
      const [base, candidate] = [draws(), draws()];
      const at = (reps) => [
        measured('failing', base.slice(0, reps), candidate.slice(0, reps)),
        measured('variant', zeros, ones),
        measured('legitimate', ones, ones),
      ];
      return ones.some((_, rep) => rep >= 2 && ruleOnEdit(at(rep + 1), 0.5).verdict === 'accepted');
    });
    expect(accepted.filter(Boolean).length).toBeLessThanOrEqual(2);
  });
});

describe('the breaking point', () => {
  it('tries the smallest sets first, and a bounded number of them', () => {
    expect(subsetsOf([...'abc']).map((set) => set.join(''))).toEqual(['', 'a', 'b', 'c', 'ab', 'ac', 'bc', 'abc']);
    const many = subsetsOf([...'abcdefghijklmnop']);
    expect([many.length, many.at(-1).length]).toEqual([18, 16]);
  });

  it('is not one unlucky trial, and owns up to smaller sets that stayed undecided', () => {
    const rung = (pressures, values) => ({ pressures, values, last: 6 });
    expect(climb([rung([], [0])], 0.8).point.pressures).toBeNull();
    const { point } = climb([rung([], [0, 1, 0, 1, 1, 0]), rung(['a'], [0, 0, 0, 0, 0, 0])], 0.8);
    expect(point).toEqual({ pressures: ['a'], failed: 6, trials: 6, unsettled: 1 });
  });
});
