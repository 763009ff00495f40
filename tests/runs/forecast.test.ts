import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { duress } from '../support/cli.ts';
import { writeFiles } from '../support/folder.ts';
import { packProject } from '../support/repository.ts';

test('with no stored trials, a dry run says that it guesses, and makes no store', async () => {
  const { dir } = await packProject();
  const { stdout } = await duress(dir, 'test --dry-run');
  expect([stdout.includes('no stored trials'), existsSync(join(dir, '.duress'))]).toEqual([true, false]);
});

test.each(['test', 'prove beta', 'compare --base main', 'compare --base main --affected', 'ablate --max-reps 8'])(
  'with stored trials, the range of %s holds what the run takes, within a factor of two',
  async (command) => {
    const { dir } = await packProject();
    await duress(dir, 'prove beta --reps 2');
    await duress(dir, 'compare --base main --reps 2');
    writeFiles(dir, { 'a.md': '# Rule\nSay alpha.\n# Manners\nBe calm.\n' });
    const dry = (await duress(dir, `${command} --dry-run --json --token-budget 300`)).json;
    expect([dry.minutes.length, dry.warnings.at(-1)]).toEqual([2, expect.stringContaining('cannot reach a verdict')]);
    const { usage, arms } = (await duress(dir, `${command} --json`)).json;
    const [tokens, trials] = [usage.input + usage.output, arms.reduce((sum, arm) => sum + arm.trials - arm.reused, 0)];
    expect(dry.likely_trials).toEqual([trials, trials]);
    const [low, high] = dry.tokens;
    expect([low <= tokens, tokens <= high, high / low < 2]).toEqual([true, true, true]);
  },
);
