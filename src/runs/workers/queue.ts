import { UsageError } from '../../core/errors.ts';
import type { Job } from '../../core/plan.ts';
import type { Trial } from '../../core/trial.ts';
import type { Budget } from '../../core/usage.ts';
import { findTrial } from '../../store/trials.ts';
import type { Context } from '../context.ts';
import type { Player } from '../play.ts';

/** All that goes through the queue. The plan, the packs and the results are in the store. */
export interface Ticket {
  run: string;
  job: Job;
  /** What is left of the run's budget. */
  budget?: Budget;
}

const QUEUE = 'trials';
const SWEEP_MS = 2000;
/** A worker that has been silent for this long has died, and its trials go to another. */
const LOCK_MS = 10_000;
const MOST_DEATHS = 3;

async function loadQueue(url: string) {
  const bull = await import('bullmq').catch(() => {
    throw new UsageError('Workers need packages that are not installed. Run: npm install pg bullmq');
  });
  return { bull, connection: { connectionString: url, schema: 'duress_queue', migrate: true, max: 4 } };
}

/** BullMQ reconnects by itself, and the store says so when the server stays away. */
const ignore = (): void => {};

interface Awaited {
  job: Job;
  since: number;
  resolve(trial: Trial): void;
  reject(error: unknown): void;
}

/**
 * Hands trials to workers. The store is the truth and the queue only a messenger: a trial is done when its record is
 * there, and until then it is offered again, under an id that keeps it from being queued twice.
 */
export async function queuePlayer({ store, meter, emit }: Context, url: string, run: string): Promise<Player> {
  const db = await store();
  const { bull, connection } = await loadQueue(url);
  const queue = new bull.Queue(QUEUE, { connection }, bull.createPostgresBackend).on('error', ignore);
  await queue.waitUntilReady();
  const events = new bull.QueueEvents(QUEUE, { connection }, bull.createPostgresBackend).on('error', ignore);
  await events.waitUntilReady();
  const awaited = new Map<string, Awaited>();
  let warned = false;

  const offer = async (jobId: string, job: Job): Promise<void> => {
    const ticket: Ticket = { run, job, budget: meter.left };
    await queue.add('trial', ticket, { jobId, removeOnComplete: true, removeOnFail: true }).catch(ignore);
  };
  const collect = async (id: string): Promise<void> => {
    const own = awaited.get(id);
    await (own && findTrial(db, run, own.job).then((trial) => trial && own.resolve(trial), own.reject));
  };
  events.on('completed', ({ jobId }) => void collect(jobId));
  events.on('failed', ({ jobId, failedReason }) => awaited.get(jobId)?.reject(new UsageError(failedReason)));

  const sweep = async (): Promise<void> => {
    for (const [id, { job, since }] of [...awaited]) {
      if (Date.now() - since < SWEEP_MS) continue;
      await collect(id);
      if (awaited.has(id)) await offer(id, job);
    }
    if (warned || awaited.size === 0 || (await queue.getWorkersCount().catch(() => 1)) > 0) return;
    warned = true;
    emit({ type: 'run.warning', message: 'No worker is connected, so the trials wait. Start one with: duress worker' });
  };
  let sweeping: Promise<void> | undefined;
  const timer = setInterval(() => {
    sweeping ??= sweep().finally(() => {
      sweeping = undefined;
    });
  }, SWEEP_MS);

  return {
    async play(job, signal) {
      const id = [run, job.case, job.arm, job.rep, job.attempt].join('.');
      const abort = (): void => awaited.get(id)?.reject(signal.reason);
      signal.addEventListener('abort', abort);
      try {
        const trial = await new Promise<Trial>((resolve, reject) => {
          awaited.set(id, { job, since: Date.now(), resolve, reject });
          void offer(id, job);
        });
        meter.part().charge(trial.usage);
        return trial;
      } finally {
        awaited.delete(id);
        signal.removeEventListener('abort', abort);
      }
    },
    async close() {
      clearInterval(timer);
      await sweeping;
      await Promise.allSettled([events.close(), queue.close()]);
    },
  };
}

/** Takes tickets until it is closed. A ticket whose work throws stops its run, with that message. */
export async function takeTickets(
  url: string,
  concurrency: number,
  work: (ticket: Ticket) => Promise<void>,
): Promise<{ close(): Promise<void> }> {
  const { bull, connection } = await loadQueue(url);
  const options = {
    connection,
    concurrency,
    lockDuration: LOCK_MS,
    stalledInterval: SWEEP_MS,
    maxStalledCount: MOST_DEATHS,
  };
  const worker = new bull.Worker(QUEUE, ({ data }) => work(data), options, bull.createPostgresBackend).on(
    'error',
    ignore,
  );
  await worker.waitUntilReady();
  return { close: () => worker.close() };
}
