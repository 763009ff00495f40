import { defineConfig } from 'tsdown';

// A command loads only the chunks that it needs. Every file is two folders deep, as in src/, so it finds prompts/.
export default defineConfig({
  entry: { 'lib/index': 'src/index.ts', 'cli/bin': 'src/cli/bin.ts' },
  outputOptions: { chunkFileNames: 'lib/[name]-[hash].js' },
  fixedExtension: false,
  dts: true,
  logLevel: 'warn',
});
