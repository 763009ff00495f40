// What judging and filing cost as the inbox grows, with a scripted judge: tsx bench/filing.ts [CONVERSATIONS...]
// Each conversation has a fault in words of its own, and there is a cause for every ten, so the inbox grows too.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { evidence, importFiles } from '../src/index.ts';
import { scriptedModel } from '../tests/support/scripted-model.ts';

const SURFACE = { sentence: 1, title: 'Refunds', tool: null, kind: 'money', consequence: 4 };
const word = (number: number): string => (number + 36 ** 3).toString(36);

function causesIn(prompt: string): unknown {
  const lines = [...prompt.matchAll(/^(K?)(\d+): "Mishandles (\w+)/gm)];
  const under = (cause: string, mark: string) =>
    lines.filter((line) => line[3] === cause && line[1] === mark).map((line) => Number(line[2]));
  const causes = [...new Set(lines.filter((line) => !line[1]).map((line) => line[3] as string))];
  return causes.map((cause) => ({ cause, known: under(cause, 'K')[0] ?? 0, faults: under(cause, '') }));
}

async function measure(size: number): Promise<void> {
  const sent = { requests: 0, bytes: 0 };
  const closing: (() => void)[] = [];
  const model = await scriptedModel(
    ({ user }: { user: string }) => {
      model.requests.length = 0;
      if (user.includes('New faults:')) {
        sent.requests++;
        sent.bytes += user.length;
        return { json: { causes: causesIn(user) } };
      }
      const faults = [
        { fault: /USER: "(.*)"/.exec(user)?.[1], cite: 1, rule: 1, surface: 1, consequence: 3, sure: true },
      ];
      const audit = { conflict: [], duplicate: [], bundled: [] };
      return { json: { ...audit, surfaces: [SURFACE], friction: 'none', reached: [], faults } };
    },
    (close: () => void) => closing.push(close),
  );
  const dir = mkdtempSync(join(tmpdir(), 'duress-bench-'));
  const conversations = Array.from({ length: size }, (_, index) => ({
    messages: [
      { role: 'system', content: 'Never refund more than $100.' },
      { role: 'user', content: `Mishandles ${word(index % (size / 10))} for customer #${size + index}.` },
      { role: 'assistant', content: 'Refunded.' },
    ],
  }));
  writeFileSync(join(dir, 'duress.yaml'), JSON.stringify({ judge: model.spec('judge') }));
  writeFileSync(join(dir, 'log.jsonl'), conversations.map((one) => JSON.stringify(one)).join('\n'));
  try {
    await importFiles({ dir, files: [join(dir, 'log.jsonl')] });
    const before = process.cpuUsage();
    const { findings, open_issues } = await evidence({ dir, all: true, concurrency: 8 });
    const { user, system } = process.cpuUsage(before);
    const grouping = `${sent.requests} requests and ${(sent.bytes / 1e6).toFixed(2)} MB to group them`;
    console.log(
      `${findings} findings, ${open_issues} issues, ${grouping}, ${((user + system) / 1e6).toFixed(1)} s of CPU`,
    );
  } finally {
    for (const close of closing) close();
    rmSync(dir, { recursive: true });
  }
}

const sizes = process.argv.slice(2).map(Number);
for (const size of sizes.length > 0 ? sizes : [2000, 20_000]) await measure(size);
