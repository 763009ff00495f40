import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { heartbeat, isAlive, self } from './owner.ts';
import type { Database } from './schema.ts';

const LOOK_MS = 200;

/** Runs `work` while no other command does the same job for the agent. One that was killed holds nothing up. */
export async function withLease<T>(
  db: Database,
  { agent, job, signal, onWait }: { agent: string; job: string; signal: AbortSignal; onWait(): void },
  work: () => Promise<T>,
): Promise<T> {
  const key = { agent, kind: 'lease', key: job };
  const mine = { ...key, body: JSON.stringify([self(), randomUUID()]) };
  const release = (lease: typeof mine) =>
    db
      .deleteFrom('documents')
      .where((where) => where.and(lease))
      .execute();
  for (;;) {
    const insert = db.insertInto('documents').values({ ...mine, updated_at: new Date().toISOString() });
    await insert.onConflict((conflict) => conflict.doNothing()).execute();
    const held = await db
      .selectFrom('documents')
      .selectAll()
      .where((where) => where.and(key))
      .executeTakeFirst();
    if (held?.body === mine.body) break;
    if (held && !isAlive({ owner: JSON.parse(held.body)[0], seen_at: held.updated_at })) await release(held);
    else onWait();
    await sleep(LOOK_MS, undefined, { signal });
  }
  const stop = heartbeat((updated_at) =>
    db
      .updateTable('documents')
      .set({ updated_at })
      .where((where) => where.and(mine))
      .execute(),
  );
  try {
    return await work();
  } finally {
    stop();
    await release(mine);
  }
}
