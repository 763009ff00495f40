import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Arm } from '../core/plan.ts';
import { sharedAs } from '../project/project.ts';
import { listRuns, loadRun, type Run } from '../store/runs.ts';
import { countTrials } from '../store/trials.ts';
import type { Context } from './context.ts';

/** Older trials say little of the project as it is now, and take time to read. */
const MOST_TRIALS = 10_000;
const MOST_RUNS = 200;

/** Opening a store makes one, which only looking back should not. */
export const hasStore = ({ database, dir }: Context['project']): boolean =>
  !!database || existsSync(join(dir, '.duress', 'duress.db'));

/** The newest runs in which this project's agent was played, without their workspaces. */
export async function* recentRuns({ project, store }: Context): AsyncGenerator<Run> {
  if (!hasStore(project)) return;
  const db = await store();
  let trials = 0;
  for (const { id } of await listRuns(db, { agent: sharedAs(project), limit: MOST_RUNS })) {
    if (trials >= MOST_TRIALS) return;
    const run = await loadRun(db, id, { workspaces: false });
    if (run.plan.supplied) continue;
    trials += await countTrials(db, id);
    yield run;
  }
}

/** Whether one's trials say what the other's will be like, whatever their packs. */
export function isSameAgent({ agent: one }: Pick<Arm, 'agent'>, { agent: other }: Pick<Arm, 'agent'>): boolean {
  const model = ({ model }: Arm['agent']): string | undefined => (typeof model === 'string' ? model : model?.name);
  return one.type === other.type && one.delivery === other.delivery && model(one) === model(other);
}
