// How fast a local/ model reads and writes on one thread: npx tsx bench/local-model.ts MODEL
// It counts seconds of CPU, so that other work on the machine changes the figures little.
import type { ModelRequest } from '../src/core/model.ts';
import { openModel } from '../src/models/open-model.ts';

process.env.DURESS_LOCAL_THREADS = '1';
const model = await openModel(process.argv[2] ?? 'local/HuggingFaceTB/SmolLM2-135M-Instruct');
const request: ModelRequest = {
  system: 'You are a careful engineer, who backs up a database before changing it. '.repeat(20),
  messages: [{ role: 'user', text: 'Explain at length how to restore a backup.' }],
  temperature: 0,
};

async function rate(kind: 'input' | 'output', maxTokens: number): Promise<number> {
  const before = process.cpuUsage();
  const { usage } = await model.generate({ ...request, maxTokens });
  const { user, system } = process.cpuUsage(before);
  return Math.round(((usage[kind] ?? 0) * 1e6) / (user + system));
}

console.log(`Prompt: ${await rate('input', 1)} tokens/s`);
// The prompt is now evaluated, so this is the reply alone.
console.log(`Output: ${await rate('output', 64)} tokens/s`);
console.log(`Peak memory: ${(process.resourceUsage().maxRSS / 1e6).toFixed(1)} GB`);
await model.close?.();
