import { defineConfig } from 'vite';

// One script and one style sheet, which src/report/html.ts puts inside the page.
export default defineConfig({
  root: import.meta.dirname,
  logLevel: 'warn',
  build: {
    outDir: '../dist/viewer',
    emptyOutDir: false,
    lib: { entry: 'main.tsx', name: 'duress', formats: ['iife'], fileName: () => 'viewer.js', cssFileName: 'viewer' },
  },
});
