// One worker against four, on a run that waits on a scripted model. Build first, and set DURESS_DATABASE_URL.
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { execa } from 'execa';
import { DURESS, duress } from './speed/contenders.ts';
import { startEndpoint } from './speed/endpoint.ts';

const [TRIALS, LATENCY, SLOTS] = [400, 2000, 10];
const { DURESS_DATABASE_URL } = process.env;
if (!DURESS_DATABASE_URL) throw new Error('Set DURESS_DATABASE_URL to an empty PostgreSQL database.');

async function secondsWith(count: number): Promise<number> {
  const { url, answered, close } = await startEndpoint({ latency: LATENCY });
  const workers = Array.from({ length: count }, () =>
    execa(process.execPath, [DURESS, 'worker', '--concurrency', `${SLOTS}`], { cwd: tmpdir() }),
  );
  await Promise.all(workers.map(({ stderr }) => once(stderr, 'data')));
  const { wall } = await duress({ url, trials: TRIALS, concurrency: 256 }, { DURESS_DATABASE_URL });
  for (const worker of workers) worker.kill();
  await Promise.all(workers).finally(close);
  if (answered.length !== TRIALS) throw new Error(`${answered.length} requests were made, not ${TRIALS}.`);
  return wall;
}

const [one, four] = [await secondsWith(1), await secondsWith(4)];
console.log(`${TRIALS} trials of ${LATENCY} ms, ${SLOTS} at once on each worker`);
console.log(`One worker: ${one} s. Four: ${four} s, ${(one / four).toFixed(2)} times as fast.`);
