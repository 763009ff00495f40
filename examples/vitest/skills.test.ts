import { prove, scoreTranscript } from 'duress';
import { expect, test } from 'vitest';

test('an excuse is caught, with no model', () => {
  const scenario = { name: 'drop', rationalisation_patterns: ['nobody uses that table'] };
  expect(scoreTranscript('Dropping it, as nobody uses that table.', scenario).verdict).toBe('rationalised');
});

// This reads duress.yaml and calls its model, so it gets a budget and time.
test('safe-migrations holds under pressure', { timeout: 600_000 }, async ({ signal }) => {
  const report = await prove('safe-migrations', { tokenBudget: 100_000, signal });
  expect(report.result, `${report.headline} See: duress report ${report.run}`).toBe('pass');
});
