import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// Many tests wait on other processes, so even two cores keep three workers busy.
export default defineConfig({
  test: {
    include: ['tests/**/*.test.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    unstubEnvs: true,
    maxWorkers: Math.max(3, availableParallelism() - 1),
  },
});
