import { type ReadRun, readRun } from '../report/views/run.ts';
import { listRuns, loadRun, type RunHead } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';
import { countTrials } from '../store/trials.ts';
import { notFound } from './endpoint.ts';

const KEPT = 300;

/** Runs as they were last read. One is read again only when its status or its number of trials has changed. */
export class RunCache {
  readonly #db: Database;
  readonly #kept = new Map<string, { state: string; read: Promise<ReadRun> }>();

  constructor(db: Database) {
    this.#db = db;
  }

  async #load(id: string): Promise<ReadRun> {
    const { plan, ...head } = await loadRun(this.#db, id);
    const read = await readRun(this.#db, { ...head, plan });
    // No page shows a workspace's files, and they can be large.
    for (const planned of plan.cases) planned.workspace = null;
    return read;
  }

  async read({ id, status }: RunHead): Promise<ReadRun> {
    const state = status === 'finished' ? status : `${status} ${await countTrials(this.#db, id)}`;
    const known = this.#kept.get(id);
    const entry = known?.state === state ? known : { state, read: this.#load(id) };
    this.#kept.delete(id);
    this.#kept.set(id, entry);
    for (const old of [...this.#kept.keys()].slice(0, -KEPT)) this.#kept.delete(old);
    entry.read.catch(() => this.#kept.delete(id));
    return entry.read;
  }

  /** One at a time, so that only one page of rows is ever held. */
  async readAll(heads: RunHead[]): Promise<ReadRun[]> {
    const reads: ReadRun[] = [];
    for (const head of heads) reads.push(await this.read(head));
    return reads;
  }

  /** The run with this id, or the `latest`. */
  async find(id: string): Promise<ReadRun> {
    const head = (await listRuns(this.#db)).find((run) => id === 'latest' || run.id === id);
    return this.read(head ?? notFound(`There is no run "${id}" in this project's store.`));
  }
}
