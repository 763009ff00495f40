import { defineConfig } from 'tsdown';

// dist/ mirrors src/, so a command loads only what it needs and finds prompts/ at the same depth.
export default defineConfig({
  entry: ['src/index.ts', 'src/cli/bin.ts'],
  unbundle: true,
  fixedExtension: false,
  dts: true,
  logLevel: 'warn',
});
