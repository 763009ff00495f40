import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// Many tests wait on other processes, so even two cores keep three workers busy.
export default defineConfig({
  test: {
    include: ['tests/**/*.test.ts'],
    globalSetup: 'tests/support/fetch-bubblewrap.ts',
    reporters: ['default', './tests/support/missing-reporter.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    unstubEnvs: true,
    env: { DURESS_OUTAGE_SECONDS: '0.05' },
    maxWorkers: Math.max(3, availableParallelism() - 1),
  },
});
