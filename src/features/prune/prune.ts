import { UsageError } from '../../core/errors.ts';
import type { Finding } from '../../core/finding.ts';
import { allIssues } from '../../issues/inbox.ts';
import { findingsIn } from '../../issues/issues.ts';
import { recordsFor } from '../../issues/records.ts';
import { openProject, type Project, sharedAs } from '../../project/project.ts';
import { agentNamed, type SubjectOptions } from '../../runs/subjects.ts';
import { recordFinding } from '../../store/findings.ts';
import { withStore } from '../../store/open-store.ts';
import { conversationsBefore, pruning, removeConversations, removeRuns, runsUnder } from '../../store/prune.ts';
import { listRuns } from '../../store/runs.ts';
import type { Database } from '../../store/schema.ts';
import { countTrials } from '../../store/trials.ts';
import { knownAgents } from '../../store/versions.ts';

export interface PruneOptions extends Pick<SubjectOptions, 'dir' | 'config' | 'name'> {
  /** Days, or an age such as `12h`, `30d` or `8w`. Runs and imported conversations that are older go. */
  olderThan?: number | string;
  /** This many of the newest runs stay, whatever their age. */
  keep?: number;
  dryRun?: boolean;
}

export interface Pruned {
  format: 1;
  dry_run: boolean;
  /** The only agent whose records were pruned, or null for the whole store. */
  agent: string | null;
  removed: { runs: string[]; trials: number; conversations: number };
  /** What was past the limit, and stays. */
  kept: { runs: { id: string; why: 'running' | 'cited' | 'needed' }[]; conversations: number };
}

const HOURS = { h: 1, d: 24, w: 168, y: 8760 };

function timeAgo(age: number | string): string {
  const [, count, unit = 'd'] = /^(\d*\.?\d+) ?(h|d|w|y|(?:hour|day|week|year)s?)?$/i.exec(String(age).trim()) ?? [];
  if (!count) throw new UsageError(`--older-than: "${age}" is not an age. Give days, as in 30, or 12h, 30d or 8w.`);
  const hours = Number(count) * HOURS[unit.charAt(0).toLowerCase() as keyof typeof HOURS];
  return new Date(Math.max(0, Date.now() - hours * 3_600_000)).toISOString();
}

const citedBy = ({ proof }: Finding): string =>
  proof.source === 'stress' ? proof.run : proof.source === 'production' ? proof.conversation : '';

async function pruneIn(db: Database, project: Project, options: PruneOptions, before?: string): Promise<Pruned> {
  const { name, keep = 0, dryRun = false } = options;
  const only = name === undefined ? sharedAs(project) : await agentNamed(project, db, name);
  const removed: Pruned['removed'] = { runs: [], trials: 0, conversations: 0 };
  const kept: Pruned['kept'] = { runs: [], conversations: 0 };
  const cited = new Set<string>();
  const findings: Finding[] = [];
  const orphans: Finding[] = [];
  for (const agent of await knownAgents(db)) {
    const issues = await allIssues(recordsFor(project, db, agent), agent);
    const own = issues.flatMap(findingsIn);
    for (const issue of issues) if (issue.status === 'open') for (const one of issue.findings) cited.add(citedBy(one));
    const old = before && (only ?? agent) === agent ? await conversationsBefore(db, agent, before) : [];
    const going = new Set(old.map(({ id }) => id).filter((id) => !cited.has(id)));
    for (const finding of own) (going.has(citedBy(finding)) ? orphans : findings).push(finding);
    removed.conversations += going.size;
    kept.conversations += old.length - going.size;
    if (!dryRun) await removeConversations(db, agent, [...going]);
  }

  const runs = await listRuns(db);
  const own = runs.filter(({ agent }) => (only ?? agent) === agent);
  const old = new Set(own.slice(keep).filter(({ created_at }) => !before || created_at < before));
  const staying = new Set(
    runs.filter((run) => !old.has(run) || run.status === 'running' || cited.has(run.id)).map(({ id }) => id),
  );
  // A set's loop also visits what is added to it on the way.
  for (const id of old.size > 0 ? staying : []) for (const under of await runsUnder(db, id)) staying.add(under);
  for (const { id, status } of old) {
    if (staying.has(id))
      kept.runs.push({ id, why: status === 'running' ? status : cited.has(id) ? 'cited' : 'needed' });
    else removed.runs.push(id);
  }
  for (const id of removed.runs) removed.trials += await countTrials(db, id);
  if (!dryRun) {
    await removeRuns(db, removed.runs);
    for (const finding of [...orphans, ...findings.filter((one) => removed.runs.includes(citedBy(one)))])
      await recordFinding(db, { ...finding, pruned: true });
  }
  return { format: 1, dry_run: dryRun, agent: only ?? null, removed, kept };
}

/** Removes old runs and conversations, but for what an open issue cites, is running, or a kept run rests on. */
export async function prune(options: PruneOptions = {}): Promise<Pruned> {
  const { olderThan, keep, dryRun } = options;
  if (olderThan === undefined && keep === undefined)
    throw new UsageError('Say what to remove: --older-than DAYS, --keep N, or both. Add --dry-run to see it first.');
  if (keep !== undefined && !(Number.isInteger(keep) && keep >= 0))
    throw new UsageError(`--keep: ${keep} is not a number of runs. Give a whole number, 0 or more.`);
  const before = olderThan === undefined ? undefined : timeAgo(olderThan);
  const project = openProject(options);
  const work = (db: Database): Promise<Pruned> => pruneIn(db, project, options, before);
  return withStore(project, (db) => (dryRun ? work(db) : pruning(db, Boolean(project.database), work)));
}
