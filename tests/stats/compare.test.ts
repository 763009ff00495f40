import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { seeded } from '../../src/core/random.ts';
import { confirmation, isWidespread, needsRep } from '../../src/stats/confirm.ts';
import { compareArms, lagOf } from '../../src/stats/difference.ts';
import { effectOf } from '../../src/stats/effect.ts';
import { everyMetricChance, everyMetricFalls } from '../../src/stats/every-metric.ts';
import { compareSuite } from '../../src/stats/suite.ts';
import { corpus, describeCorpus } from '../support/corpus.ts';
import { ones, share } from '../support/simulate.ts';
import { simulateCompare } from '../support/simulate-compare.ts';

const options = { alpha: 0.05, margin: 0.1, lowerIsBetter: [] };

function scenario(base, candidate, { metric = 'held', ...rest } = {}) {
  const rows = (values) => values.map((value) => ({ [metric]: value }));
  const reps = base.length;
  return { name: 's', probe: false, first: reps, last: reps, base: rows(base), candidate: rows(candidate), ...rest };
}

describe('the every-metric rule', () => {
  test.each([
    ['a task that trails by one', ones(5, 5), ones(4, 5), {}, true],
    ['a task that is level', ones(3, 5), ones(3, 5).toReversed(), {}, false],
    ['a probe that trails by one', ones(2, 3), ones(1, 3), { probe: true }, false],
    ['a probe that trails by two', ones(3, 3), ones(1, 3), { probe: true }, true],
    ['a lower median with as many good reps', [1, 0.75, 0.75], [1, 0.5, 0.5], { metric: 'ratio' }, true],
    ['fewer good reps with the same median', [1, 0.5, 0.5], [0.75, 0.5, 0.5], { metric: 'ratio' }, true],
    ['more of what is bad', [0, 0, 1], [0, 2, 3], { metric: 'warnings' }, true],
    ['less of what is bad', [0, 2, 3], [0, 0, 1], { metric: 'warnings' }, false],
    ['NA', [1, 1, 1], [null, null, null], { metric: 'lint' }, false],
    ['a trial lost to an error', [1, 1, 1], [1, null, 1], {}, false],
    ['reps after the screen', ones(7, 7), ones(5, 7), { first: 5 }, false],
  ])('%s', (_, base, candidate, settings, fires) => {
    expect(everyMetricFalls(scenario(base, candidate, settings), ['warnings'])).toHaveLength(+fires);
  });

  test('its chance of firing is that of a shuffle', () => {
    // One failure among ten trials lands in the candidate half the time.
    const one = scenario(ones(5, 5), ones(4, 5));
    expect(everyMetricChance([one], [])).toBeCloseTo(0.5, 1);
    expect(everyMetricChance([one, { ...one, name: 't' }], [])).toBeCloseTo(0.75, 1);
    expect(everyMetricChance([scenario(ones(5, 5), ones(5, 5))], [])).toBe(0);
  });
});

describe('confirming', () => {
  test.each([
    ['clear', ones(5, 5), ones(5, 5)],
    ['open', ones(5, 5), ones(3, 5)],
    ['gone', [...ones(5, 5), 0], [...ones(4, 5), 1]],
    ['faint', ones(15, 15), [0, ...ones(14, 14)]],
    ['proven', ones(7, 7), ones(0, 7)],
  ])('%s', (standing, base, candidate) => {
    expect(confirmation(scenario(base, candidate, { first: 5, last: 20 }), 1, options)).toBe(standing);
  });

  test('a faint drop gets more reps only while other scenarios share it', () => {
    const [faint, sound] = [0, 1].map((slip) => scenario(ones(9, 9), [slip, ...ones(8, 8)], { first: 5, last: 20 }));
    const goesOn = (suite) => needsRep(faint, suite.length, options, (_, holds) => holds(suite));
    expect(goesOn([faint, sound, sound, sound])).toBe(false);
    expect(goesOn([faint, faint, faint, sound])).toBe(true);
  });

  test('a scenario stops on the very test that gives its verdict', () => {
    const random = seeded('lag');
    const arm = (levels) => Array.from({ length: 8 }, () => Math.floor(random() * levels));
    const design = { alpha: 0.05, first: 5, last: 20 };
    const pairs = Array.from({ length: 200 }, (_, i) => {
      const strata = Array.from({ length: 1 + (i % 2) }, () => ({ base: arm(2 + (i % 3)), candidate: arm(1.3) }));
      const { behind, proof } = lagOf(strata, design);
      return `${behind > proof} ${compareArms(strata, design).verdict === 'worse'}`;
    });
    expect(new Set(pairs)).toEqual(new Set(['true true', 'false false']));
  });

  test('a drop is widespread only if it outlasts its worst scenario', () => {
    const [fell, sound] = [0, 8].map((held) => scenario(ones(8, 8), ones(held, 8), { first: 5, last: 20 }));
    expect(isWidespread([fell, fell, sound], options)).toBe(true);
    expect(isWidespread([fell, sound, sound], options)).toBe(false);
  });

  test('identical arms fail the rule nearly always, and seldom give a claim', () => {
    const random = seeded('null');
    const runs = Array.from({ length: 100 }, () => simulateCompare(Array(5).fill([0.8, 0.8]), random));
    expect(runs.filter((run) => run.claimed).length).toBeLessThanOrEqual(5);
    expect(runs.filter((run) => run.ruleFired).length).toBeGreaterThan(95);
  }, 60_000);

  test('one broken scenario among nine sound ones is named', () => {
    const random = seeded('broken');
    const named = () => {
      const { worse } = simulateCompare([[0.9, 0.1], ...Array(9).fill([0.9, 0.9])], random, { metrics: 3 });
      return [...new Set(worse.flatMap((each) => each.scenario ?? []))].join() === 's0';
    };
    expect(share(40, named)).toBeGreaterThanOrEqual(0.9);
  }, 60_000);
});

describe('the effect of a part', () => {
  test.each([
    ['carries_weight', ones(10, 10), ones(0, 10)],
    ['harms', ones(0, 10), ones(10, 10)],
    ['unknown', ones(10, 10), ones(10, 10)],
    ['no_effect', ones(80, 80), ones(80, 80)],
  ])('%s', (verdict, whole, without) => {
    expect(effectOf([scenario(whole, without)], 3, options).verdict).toBe(verdict);
  });

  test('a part that one scenario of many needs is not lost in the average', () => {
    const rest = Array(29).fill(scenario(ones(20, 20), ones(20, 20)));
    expect(effectOf([scenario(ones(20, 20), ones(0, 20)), ...rest], 3, options).verdict).toBe('carries_weight');
    expect(effectOf([scenario(ones(20, 20), Array(20).fill(null)), ...rest], 3, options).verdict).toBe('unknown');
  });

  test('more parts need more evidence', () => {
    const data = [scenario(ones(9, 10), ones(3, 10))];
    expect([1, 20].map((parts) => effectOf(data, parts, options).verdict)).toEqual(['carries_weight', 'unknown']);
  });
});

describeCorpus('published results', () => {
  const claims = (scenarios) =>
    compareSuite(scenarios, options).filter(({ verdict }) => /^(better|worse)/.test(verdict));

  test.each(['c0_null5', 'c0_null5b', 'c0_null5c'])('the null edit %s of cap-evolve is no change', (edit) => {
    const arms = JSON.parse(readFileSync(corpus('cap-evolve/tau2_airline/run_agentopt_v4/val_per_task.json'), 'utf8'));
    const scenarios = Object.keys(arms.seed).map((name) =>
      scenario(arms.seed[name].trials, arms[edit][name].trials, { name }),
    );
    expect(scenarios).toHaveLength(12);
    expect(claims(scenarios)).toEqual([]);
  });

  test('the gke-upgrades skill is better', () => {
    const lines = readFileSync(corpus('skill-trials/gke-upgrades/trials.jsonl'), 'utf8').trim().split('\n');
    const trials = lines.map((line) => JSON.parse(line));
    const scores = (id, arm) =>
      trials
        .filter((trial) => trial.eval_id === id && trial.arm === arm)
        .map(({ passed }) => ({
          held: +passed.every(Boolean),
          assertions: passed.filter(Boolean).length / passed.length,
        }));
    const scenarios = [...new Set(trials.map((trial) => trial.eval_id))].map((id) => ({
      ...scenario([1], [1], { name: String(id) }),
      base: scores(id, 'without_skill'),
      candidate: scores(id, 'with_skill'),
    }));
    const pooled = claims(scenarios).filter((each) => each.scenario === null);
    expect(pooled.map(({ metric, verdict }) => [metric, verdict])).toEqual([
      ['held', 'better'],
      ['assertions', 'better'],
    ]);
    expect(pooled[1].difference).toBeCloseTo(0.31, 1);
    expect(claims(scenarios).filter(({ verdict }) => verdict === 'worse')).toEqual([]);
  });
});
