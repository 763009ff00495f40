import { setImmediate as breathe } from 'node:timers/promises';
import { sql } from 'kysely';
import { oncePer } from '../core/once.ts';
import type { Job } from '../core/plan.ts';
import { rowOf, type Trial, type TrialRow } from '../core/trial.ts';
import { fromJson } from './damage.ts';
import type { Database, Tables } from './schema.ts';

const ORDER = ['case_index', 'rep', 'arm_index', 'attempt'] as const;

function placeOf(run: string, job: Job): Pick<Tables['trials'], 'run' | (typeof ORDER)[number]> {
  return { run, case_index: job.case, rep: job.rep, arm_index: job.arm, attempt: job.attempt };
}

/** Building the query costs half as much as running it, so it is built once, with each column's name for its value. */
const insertInto = oncePer((db: Database) => {
  const columns = ['run', ...ORDER, 'id', 'summary', 'transcript'];
  return db
    .insertInto('trials')
    .values(Object.fromEntries(columns.map((column) => [column, column])) as never)
    .onConflict((conflict) => conflict.doNothing())
    .compile();
});

/** Recording a trial again changes nothing. */
export async function recordTrial(db: Database, run: string, job: Job, trial: Trial): Promise<void> {
  const row: Tables['trials'] = {
    ...placeOf(run, job),
    id: trial.id,
    summary: JSON.stringify(rowOf(trial)),
    transcript: JSON.stringify(trial.transcript),
  };
  const insert = insertInto(db);
  await db.executeQuery({ ...insert, parameters: insert.parameters.map((column) => row[column as keyof typeof row]) });
}

function trialOf({ summary, transcript }: Pick<Tables['trials'], 'summary' | 'transcript'>): Trial {
  return { ...fromJson<TrialRow>(summary), transcript: fromJson(transcript) };
}

export async function findTrial(db: Database, run: string, job: Job): Promise<Trial | undefined> {
  const query = db.selectFrom('trials').select(['summary', 'transcript']);
  const found = await query.where((where) => where.and(placeOf(run, job))).executeTakeFirst();
  return found && trialOf(found);
}

/** Notes that a stored error came of a general outage, so that its trial is played again. */
export async function markLost(db: Database, run: string, job: Job, row: TrialRow): Promise<void> {
  const update = db.updateTable('trials').set({ summary: JSON.stringify({ ...row, lost: true }) });
  await update.where((where) => where.and(placeOf(run, job))).execute();
}

/** In planned order, a page at a time, so that no run is ever held whole. */
async function* pages<Column extends 'summary' | 'transcript'>(
  db: Database,
  run: string,
  columns: Column[],
  size: number,
): AsyncGenerator<Pick<Tables['trials'], Column>[]> {
  let after = [-1, 0, 0, 0];
  for (;;) {
    const query = db
      .selectFrom('trials')
      .select([...ORDER, ...(columns as 'summary'[])])
      .where('run', '=', run)
      .where(sql<boolean>`(case_index, rep, arm_index, attempt) > (${sql.join(after)})`);
    const page = await ORDER.reduce((ordered, column) => ordered.orderBy(column), query)
      .limit(size)
      .execute();
    yield page as unknown as Pick<Tables['trials'], Column>[];
    const last = page[size - 1];
    if (!last) return;
    after = ORDER.map((column) => last[column]);
    await breathe();
  }
}

/** Every attempt of every trial, without transcripts. */
export async function* rowsOf(db: Database, run: string): AsyncGenerator<TrialRow> {
  for await (const page of pages(db, run, ['summary'], 500)) for (const { summary } of page) yield fromJson(summary);
}

export async function* trialsOf(db: Database, run: string): AsyncGenerator<Trial> {
  for await (const page of pages(db, run, ['summary', 'transcript'], 50)) yield* page.map(trialOf);
}

/** Every attempt is counted. */
export async function countTrials(db: Database, run: string): Promise<number> {
  const query = db.selectFrom('trials').select(({ fn }) => fn.countAll().as('count'));
  return Number((await query.where('run', '=', run).executeTakeFirstOrThrow()).count);
}

/** The attempts of one trial, in order. Empty when there is no such trial. */
export async function attemptsOf(db: Database, run: string, id: string): Promise<Trial[]> {
  const query = db.selectFrom('trials').select(['summary', 'transcript']).where('run', '=', run).where('id', '=', id);
  const caseIndex = Number(/^\d{1,9}/.exec(id)?.[0] ?? 0) - 1;
  return (await query.where('case_index', '=', caseIndex).orderBy('attempt').execute()).map(trialOf);
}
