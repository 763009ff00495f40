import { endpointsOf } from '../core/config.ts';
import { UsageError } from '../core/errors.ts';
import { HIDDEN } from '../core/redact.ts';
import { type Project, sharedAs } from '../project/project.ts';
import { findRun, listRuns, loadRun, type Run } from '../store/runs.ts';
import type { Database } from '../store/schema.ts';
import type { Context, RunOptions } from './context.ts';
import { requirePrices } from './plan/estimate.ts';

export interface ResumeOptions
  extends Pick<
    RunOptions,
    'dir' | 'config' | 'agent' | 'concurrency' | 'budget' | 'tokenBudget' | 'onEvent' | 'signal'
  > {
  /** Default: the latest run that is not finished. */
  run?: string;
}

/** Unless one is named, it is never another project's: resuming spends money, and runs this project's programs. */
async function unfinishedRun(db: Database, id: string | undefined, agent: string | undefined): Promise<Run> {
  const own = id ? [] : await listRuns(db, { agent });
  if (!id && agent && own.length === 0) {
    throw new UsageError(`The shared store has no run of the agent "${agent}". Name the run: duress resume RUN`);
  }
  for (const head of own.filter(({ status }) => status === 'interrupted' || status === 'budget')) {
    const run = await loadRun(db, head.id);
    if (!run.plan.supplied) return run;
  }
  const going = own.find(({ status }) => status === 'running');
  return loadRun(db, (going ?? (await findRun(db, id, agent))).id);
}

/** A key that was typed into a header is not stored, so it is read from the config again. */
function restoreKeys({ id, plan }: Run, { config }: Project): void {
  const names = [String(plan.given?.configuration), ...Object.keys(config.configurations ?? {})];
  const [chosen, ...others] = names.map((name) => config.configurations?.[name]);
  const written = [chosen, config.agent, ...others].flatMap((own) =>
    own ? endpointsOf({ ...config.agent, ...own }) : [],
  );
  for (const own of plan.arms.flatMap(({ agent }) => endpointsOf(agent))) {
    if (![HIDDEN, '[secret:header:'].some((mark) => JSON.stringify(own.headers ?? {}).includes(mark))) continue;
    own.headers = written.find(({ url }) => url === own.url)?.headers;
    if (!own.headers) throw new UsageError(`Run ${id} needs the headers for ${own.url}. Put them back in duress.yaml.`);
  }
}

/** The run that is meant. Unless it is finished, it has the limits that it goes on under. */
export async function runToResume({ project, meter, store }: Context, options: ResumeOptions): Promise<Run> {
  const run = await unfinishedRun(await store(), options.run, sharedAs(project));
  if (run.status === 'finished') return run;
  const { plan } = run;
  if (plan.supplied) throw new UsageError(`Run ${run.id} judged supplied transcripts. Run \`duress score\` again.`);
  restoreKeys(run, project);
  meter.budget = { dollars: options.budget ?? plan.budget.dollars, tokens: options.tokenBudget ?? plan.budget.tokens };
  const cases = plan.cases.map((planned) => ({ ...planned, sequential: !planned.fixed }));
  const resumed = { ...plan, cases, budget: meter.budget, concurrency: options.concurrency ?? plan.concurrency };
  requirePrices(resumed);
  return { ...run, plan: resumed };
}
