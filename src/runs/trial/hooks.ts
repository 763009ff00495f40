import { argvOf, environmentOf } from '../../agents/sandbox/environment.ts';
import type { AgentSpec } from '../../core/config.ts';
import { UsageError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import { oneAtATime } from '../../core/in-turn.ts';
import type { Vars } from '../../core/vars.ts';
import { clip } from '../../core/words.ts';
import { getDocuments, putDocument } from '../../store/documents.ts';
import { withLease } from '../../store/leases.ts';
import type { Context } from '../context.ts';

/** What a shell exits with when it cannot run or find the program. */
const CANNOT_RUN = [126, 127];

export interface Hooked<T> {
  agent: AgentSpec;
  trial: string;
  vars?: Vars;
  signal: AbortSignal;
  work(): Promise<T>;
  /** What the trial comes to when a hook fails. There is a result if the work was done. */
  broke(reason: string, result?: T): T;
}

type Variables = Record<string, string>;

export const hasHooks = ({ before_trial, after_trial }: AgentSpec): boolean => Boolean(before_trial ?? after_trial);

/** Why the hook failed, if it did. */
async function runHook(
  { project }: Context,
  agent: AgentSpec,
  hook: 'before_trial' | 'after_trial',
  variables: Variables,
  signal = new AbortController().signal,
): Promise<string | undefined> {
  const command = agent[hook];
  if (!command) return undefined;
  const env = { ...environmentOf(agent), ...variables, DURESS_PROJECT: project.dir };
  const { runTree } = await import('../../agents/sandbox/process-tree.ts');
  const { code, stdout, stderr } = await runTree(argvOf(command), project.dir, { signal, timeout: agent.timeout, env });
  if (code === 0) return undefined;
  const said = clip((stderr.trim() || stdout.trim()).split('\n').at(-1) ?? '', 200);
  if (hook === 'before_trial' && CANNOT_RUN.includes(code ?? 0))
    throw new UsageError(
      `duress.yaml: agent.${hook} cannot be run: ${said}. Check its path, and that it is executable.`,
    );
  return `agent.${hook} ${code === null ? 'ran out of time or was killed' : `exited with code ${code}`}. ${said}`.trim();
}

const queues = new Map<string, ReturnType<typeof oneAtATime>>();

/**
 * Runs a trial and its checks between the agent's hooks. A hook may reset all that the deployment holds, so such trials
 * take turns, with those of every other command on the same store too. An `after_trial` that a kill or a failure left
 * undone is done before the next trial starts.
 */
export async function withHooks<T>(
  context: Context,
  { agent, trial, vars, signal, work, broke }: Hooked<T>,
): Promise<T> {
  if (!hasHooks(agent)) return work();
  const variables = { DURESS_TRIAL: trial, DURESS_URL: agent.url ?? '', DURESS_VARS: JSON.stringify(vars ?? {}) };
  const between = async (cleaned?: () => Promise<void>): Promise<T> => {
    let result: T;
    let after: string | undefined;
    try {
      const before = await runHook(context, agent, 'before_trial', variables, signal);
      result = before ? broke(before) : await work();
    } finally {
      // It runs after an interruption too.
      after = await runHook(context, agent, 'after_trial', variables);
      if (!after) await cleaned?.();
    }
    return after ? broke(after, result) : result;
  };
  if (agent.parallel_hooks) return between();

  const db = await context.store();
  const job = `hooks:${hashOf([agent.before_trial, agent.after_trial])}`;
  const undone = { agent: '', kind: 'after_trial', key: job };
  const inTurn = queues.get(context.project.dir + job) ?? oneAtATime();
  queues.set(context.project.dir + job, inTurn);
  return inTurn(() =>
    withLease(db, { agent: '', job, signal, onWait() {} }, async () => {
      signal.throwIfAborted();
      if (!agent.after_trial) return between();
      const [earlier] = await getDocuments<Variables | null>(db, undone);
      const failure = earlier && (await runHook(context, agent, 'after_trial', earlier, signal));
      if (failure) return broke(`An earlier trial was not cleaned up, since ${failure}`);
      await putDocument(db, undone, variables);
      return between(() => putDocument(db, undone, null));
    }),
  );
}
