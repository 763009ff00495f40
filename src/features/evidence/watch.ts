import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../../core/errors.ts';
import { timeFrom } from '../../core/since.ts';
import { addUsage, shareSpent, tokensOf, UNMEASURED, type Usage } from '../../core/usage.ts';
import { withContext } from '../../runs/context.ts';
import { agentNamed } from '../../runs/subjects.ts';
import { countConversations } from '../../store/conversations.ts';
import { getDocuments, putDocument } from '../../store/documents.ts';
import { checkLimits, type Evidence, type EvidenceOptions, evidenceIn } from './evidence.ts';

/** `budget` and `tokenBudget` are for each day, in UTC. `sample` is the size of a round. */
export interface WatchOptions extends EvidenceOptions {
  /** Seconds between looks for new conversations. Default 60. */
  every?: number;
}

/** What a round spends is recorded as it ends, so a kill loses count of no more than this many. */
const ROUND = 20;

/** One round within what is left of the day's budget. Without one, it says what it is waiting for. */
function round(options: WatchOptions, day: string, broken: Set<string>): Promise<Evidence | string> {
  return withContext(options, async (context) => {
    const { project, meter } = context;
    checkLimits(project, options);
    const db = await context.store();
    const agent = await agentNamed(project, db, options.name);
    if ((await countConversations(db, agent)).total === 0) return 'Waiting for the first conversation.';
    const key = { agent, kind: 'spent', key: day };
    const spent = async (): Promise<Usage> => (await getDocuments<Usage>(db, key))[0] ?? UNMEASURED;
    const [before, { dollars, tokens }] = [await spent(), meter.budget];
    if (shareSpent({ judge: before }, meter.budget) >= 1)
      return "Today's budget is spent. Judging goes on at 00:00 UTC.";
    meter.budget = {
      dollars: dollars && dollars - (before.cost ?? 0),
      tokens: tokens && tokens - (tokensOf(before) ?? 0),
    };
    try {
      return await evidenceIn(context, { ...options, sample: options.sample ?? ROUND }, broken);
    } finally {
      await putDocument(db, key, Object.values(meter.spend).reduce(addUsage, await spent()));
    }
  });
}

/** Judges conversations as they arrive, until the signal. It gives each round that had any to judge. */
export async function* watchEvidence(given: WatchOptions): AsyncGenerator<Evidence> {
  const { signal, every = 60, onEvent } = given;
  if (!given.budget && !given.tokenBudget) {
    throw new UsageError('--watch needs a limit for each day. Give --budget DOLLARS or --token-budget N.');
  }
  if (given.all || given.again || given.dryRun)
    throw new UsageError('--watch goes with none of --all, --again and --dry-run.');
  const options = { ...given, since: given.since && timeFrom(given.since, '--since') };
  // Those that the judge broke on would use up the budget, so they wait for the next day.
  let [day, broken, said] = ['', new Set<string>(), ''];
  while (!signal?.aborted) {
    const today = new Date().toISOString().slice(0, 10);
    if (today !== day) [day, broken] = [today, new Set()];
    const result = await round(options, day, broken);
    const idle =
      typeof result === 'string'
        ? result
        : result.planned === 0
          ? (result.warnings[0] ?? 'Waiting for new conversations.')
          : '';
    if (idle && idle !== said) onEvent?.({ type: 'run.warning', message: idle });
    said = idle;
    if (typeof result !== 'string' && result.planned > 0) {
      if (!result.stopped) for (const { conversation } of result.errors) broken.add(conversation);
      yield result;
      if (!result.stopped && result.planned === (options.sample ?? ROUND)) continue;
    }
    await sleep(Math.min(every, 86_400) * 1000, undefined, { signal }).catch(() => {});
  }
}
