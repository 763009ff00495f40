import { sql } from 'kysely';
import type { SharedPace } from '../models/http/shared-pace.ts';
import type { Database } from './schema.ts';

/** The server's clock, in milliseconds, so that workers' own clocks need not agree. */
const NOW = sql<number>`(extract(epoch from clock_timestamp()) * 1000)::float8`;

/** When each endpoint may next be called, for all the workers of a PostgreSQL store. */
export function sharedPace(db: Database): SharedPace {
  const move = async (endpoint: string, ms: number, next_at: typeof NOW): Promise<number> => {
    const { ahead } = await db
      .insertInto('paces')
      .values({ endpoint, next_at: sql`${NOW} + ${ms}` })
      .onConflict((conflict) => conflict.column('endpoint').doUpdateSet({ next_at }))
      .returning(sql<number>`next_at - ${NOW}`.as('ahead'))
      .executeTakeFirstOrThrow();
    return ahead;
  };
  return {
    book: async (endpoint, gap) => (await move(endpoint, gap, sql`greatest(paces.next_at, ${NOW}) + ${gap}`)) - gap,
    pause: async (endpoint, ms) => void (await move(endpoint, ms, sql`greatest(paces.next_at, ${NOW} + ${ms})`)),
  };
}
