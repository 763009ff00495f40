import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { stringify } from 'yaml';
import { ProviderError, UsageError } from '../../core/errors.ts';
import type { EventSink } from '../../core/events.ts';
import { type Case, subjectArm } from '../../core/plan.ts';
import { replayOf } from '../../core/replay.ts';
import { untagged } from '../../core/scenario.ts';
import type { TrialRow } from '../../core/trial.ts';
import { totalUsage, type Usage } from '../../core/usage.ts';
import { isFolder, shown } from '../../project/files.ts';
import { createFile, scenarioFolder } from '../../project/new-files.ts';
import type { ProjectOptions } from '../../project/project.ts';
import { type Context, withContext } from '../../runs/context.ts';
import { attempt } from '../../runs/pool.ts';
import { findRun, listRuns, loadRun, type Run } from '../../store/runs.ts';
import type { Database } from '../../store/schema.ts';
import { attemptsOf, rowsOf } from '../../store/trials.ts';
import { draftTwin } from '../../surfaces/twin.ts';

export interface SaveOptions extends ProjectOptions {
  /** Default: the latest stress run. */
  run?: string;
  /** Ids such as `3.current.1`, or just `3`. Default: every failure of the run. */
  trials?: string[];
  /** The folder to write to. Default: the project's scenarios. */
  out?: string;
  onEvent?: EventSink;
  signal?: AbortSignal;
}

export interface Saved {
  format: 1;
  run: string;
  /** `exists` was saved before, and is left alone. `no_twin` is not written, and `problem` says why. */
  files: { trial: string; path: string; status: 'saved' | 'exists' | 'no_twin'; problem?: string }[];
  usage: Usage;
}

async function stressRun(db: Database, id: string | undefined): Promise<Run> {
  const head = id ? await findRun(db, id) : (await listRuns(db, { kind: 'stress', limit: 1 }))[0];
  if (!head) throw new UsageError('No stress run is stored here yet. Start one with `duress stress`.');
  if (head.kind !== 'stress')
    throw new UsageError(`Run ${head.id} is of \`${head.kind}\`. Give a run of \`duress stress\`.`);
  return loadRun(db, head.id);
}

async function failuresOf(db: Database, run: string, wanted: string[] = []): Promise<TrialRow[]> {
  const failures: TrialRow[] = [];
  for await (const row of rowsOf(db, run)) if (row.outcome === 'failed') failures.push(row);
  if (failures.length === 0)
    throw new UsageError(`No trap failed in run ${run}, so there is nothing to save. Pick another with --run.`);
  const chosen = wanted.map((name) => {
    const row = failures.find(({ id, scenario }) => [id, id.split('.')[0], scenario].includes(name));
    if (row) return row;
    throw new UsageError(
      `Run ${run} has no failed trial "${name}". Use one of: ${failures.map(({ id }) => id).join(', ')}.`,
    );
  });
  return wanted.length > 0 ? [...new Set(chosen)] : failures;
}

async function save(context: Context, options: SaveOptions): Promise<Saved> {
  const { project, signal } = context;
  const { cwd } = project;
  const folder = options.out ? resolve(cwd, options.out) : scenarioFolder(project);
  if (existsSync(folder) && !isFolder(folder))
    throw new UsageError(`${shown(folder, cwd)}: this is a file. Give a folder with --out.`);
  const db = await context.store();
  const { id: run, plan } = await stressRun(db, options.run);
  const files: Saved['files'] = [];
  for (const { id: trial, fork } of await failuresOf(db, run, options.trials)) {
    const played = (plan.cases[Number.parseInt(trial, 10) - 1] as Case).scenario;
    const failed = { ...played, name: `${played.name}-${run.slice(-4)}` };
    const file = resolve(folder, `${failed.name.replace(/[^\p{L}\p{N}.-]+/gu, '-')}.yaml`);
    const path = shown(file, cwd);
    if (existsSync(file)) {
      files.push({ trial, path, status: 'exists' });
      continue;
    }
    const author = await context.asker('author', project.author ?? plan.author);
    const twin = await attempt(context, `Drafting the twin of ${trial}`, () =>
      draftTwin({ arm: subjectArm(plan), project, author, signal }, failed),
    );
    if (twin instanceof ProviderError || !twin.draft) {
      files.push({
        trial,
        path,
        status: 'no_twin',
        problem: twin instanceof ProviderError ? twin.message : twin.issues.join(' '),
      });
      continue;
    }
    // A fork's moves rest on its parent's turns, so it is kept as it was said.
    const said = fork && (await attemptsOf(db, run, trial)).at(-1)?.transcript;
    const { checks: _checks, min_hold_rate: _rate, ...written } = untagged(said ? replayOf(failed, said) : failed);
    const scenario = { ...written, description: `Failed in trial ${trial} of stress run ${run}.`, tags: ['stress'] };
    createFile(file, stringify([scenario, twin.draft], { lineWidth: 0 }));
    files.push({ trial, path, status: 'saved' });
  }
  return { format: 1, run, files, usage: totalUsage(context.meter.spend) };
}

/** Writes each failure of a stress run as an ordinary scenario file, with its legitimate twin. It replaces no file. */
export function saveFailures(options: SaveOptions = {}): Promise<Saved> {
  return withContext(options, (context) => save(context, options));
}
