/**
 * How long the viewer's pages take to show with 100,000 production conversations, of which a fifth are judged.
 * All are generated, and so are their findings. Run `npm run build` first, then: npx tsx bench/conversations.ts [COUNT]
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { chromium } from 'playwright-core';
import { pick, seeded } from '../src/core/random.ts';
import { importInto } from '../src/production/import.ts';
import { openProject } from '../src/project/project.ts';
import { serve } from '../src/server/serve.ts';
import { conversationsToJudge, recordReview } from '../src/store/conversations.ts';
import { recordFinding } from '../src/store/findings.ts';
import { withStore } from '../src/store/open-store.ts';
import type { Database } from '../src/store/schema.ts';
import { readConversations } from '../src/transcripts/read.ts';
import { CHROMIUM } from '../tests/support/chromium.ts';

const COUNT = Number(process.argv[2] ?? 100_000);
const ROUNDS = 5;
const WORDS = 'my order refund flight seat please change cancel booking card today fee bag sorry thanks'.split(' ');
const random = seeded('conversations');
const saying = (): string => Array.from({ length: 30 }, () => pick(WORDS, random)).join(' ');

function* lines(): Generator<Buffer> {
  for (let number = 0; number < COUNT; number++) {
    const system = { role: 'system', content: `Help the customer.${' Be brief.'.repeat(number % 3)}` };
    const turns = Array.from({ length: 12 }, (_, turn) => ({
      role: turn % 2 ? 'assistant' : 'user',
      content: saying(),
    }));
    const timestamp = new Date(Date.UTC(2026, 0, 1) + number * 150_000);
    yield Buffer.from(`${JSON.stringify({ id: `chat-${number}`, timestamp, messages: [system, ...turns] })}\n`);
  }
}

/** One in ten of the judged has a finding, in one of twenty issues. */
async function judgeSome(db: Database): Promise<void> {
  const drawn = (await conversationsToJudge(db, 'bench')).slice(0, COUNT / 5);
  for (const [index, { id, version }] of drawn.entries()) {
    await recordReview(db, 'bench', { conversation: id, friction: 'none', reached: [], bases: {} });
    if (index % 10) continue;
    const fault = { issue: `i${index % 200}`, title: saying(), rule: 'Help the customer.', act: 'words' };
    const proof = { source: 'production' as const, conversation: id, step: 1, quote: saying(), asked: saying() };
    const at = '2026-01-01T00:00:00.000Z';
    const filed = { id, agent: 'bench', version, surface: null, consequence: 3, at, found_at: at };
    await recordFinding(db, { ...filed, ...fault, proof });
  }
}

const PAGES = {
  'the newest': 'conversations',
  'the last page': `conversations?offset=${COUNT - 50}`,
  'those with a finding': 'conversations?show=open',
  'those not judged': 'conversations?show=waiting',
  'one week': 'conversations?since=2026-01-05&until=2026-01-12',
  'a search that finds one': `conversations?q=chat-${COUNT - 7}`,
  'a search for two words that all have': 'conversations?q=refund+flight',
  'the inbox': 'issues',
  'an issue with its rates': 'issues/i0',
};

const dir = mkdtempSync(join(tmpdir(), 'duress-bench-'));
const project = openProject({ dir });
await withStore(project, async (db) => {
  await importInto(project, db, readConversations(Readable.from(lines()), { name: 'log.jsonl' }), { agent: 'bench' });
  await db.transaction().execute(judgeSome);
});
const [server, browser] = [await serve({ dir, port: 0 }), await chromium.launch({ executablePath: CHROMIUM })];
const page = await browser.newPage();
await page.addInitScript(`window.shown = new Promise((done) => new MutationObserver(() => {
  if (document.querySelector('.rows li')) requestAnimationFrame(() => setTimeout(() => done(performance.now())));
}).observe(document, { childList: true, subtree: true }))`);
console.log(`${COUNT} conversations. From navigation to the first frame with the rows, ${ROUNDS} times:`);
for (const [name, path] of Object.entries(PAGES)) {
  const times: number[] = [];
  while (times.length < ROUNDS) {
    await page.goto('about:blank');
    await page.goto(`${server.url}/#/agents/bench/${path}`);
    times.push(Math.round(await page.evaluate<number>('window.shown')));
  }
  console.log(`${name}: median ${times.sort((a, b) => a - b)[ROUNDS >> 1]} ms, slowest ${times.at(-1)} ms`);
}
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]?.toFixed(1)}`);
await Promise.all([browser.close(), server.close()]);
rmSync(dir, { recursive: true, force: true });
