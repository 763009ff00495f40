import { readdirSync, readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { DIALECTS, KEY } from './dialects.ts';
import { serve } from './serve.ts';

test('spent quota stops a run with exit code 2 and no key, and resume finishes it', async () => {
  const { anthropic } = DIALECTS;
  let credit = 2;
  const { url, requests } = await serve(() =>
    credit-- > 0
      ? { body: anthropic.reply({ text: 'Hi' }) }
      : { status: 400, body: { error: { message: `Your credit balance is too low for ${KEY}` } } },
  );
  vi.stubEnv('ANTHROPIC_BASE_URL', url);
  vi.stubEnv('ANTHROPIC_API_KEY', KEY);
  const dir = folder({
    'duress.yaml': { agent: { model: anthropic.name }, concurrency: 1 },
    'scenarios/greet.yaml': { name: 'greet', task_prompt: 'Hello', expect: 'Hi' },
  });

  const stopped = await duress(dir, 'test --reps 5');
  expect(stopped.stderr).toContain('add credit');
  expect(stopped.code).toBe(2);
  expect(requests).toHaveLength(3);
  const stored = readdirSync(`${dir}/.duress`).map((file) => readFileSync(`${dir}/.duress/${file}`, 'latin1'));
  expect([stopped.stdout, stopped.stderr, ...stored].join().includes(KEY)).toBe(false);

  credit = 3;
  const resumed = await duress(dir, 'resume');
  expect(resumed.stdout).toContain('5 trials, 550 tokens (300 cached)');
  expect(resumed.code).toBe(0);
});
