import { UsageError } from '../../core/errors.ts';
import type { ProductionEvidence, Tally } from '../../core/finding.ts';
import { seeded } from '../../core/random.ts';
import { count, inMemory, parseWith } from '../../core/schema.ts';
import { timeFrom } from '../../core/since.ts';
import type { Subject } from '../../core/subject.ts';
import type { Surface } from '../../core/surface.ts';
import { totalUsage, type Usage } from '../../core/usage.ts';
import { plural } from '../../core/words.ts';
import { auditUnlessDone } from '../../issues/audit-once.ts';
import { openFiler } from '../../issues/file.ts';
import { readInbox } from '../../issues/inbox.ts';
import { type Records, recordsFor } from '../../issues/records.ts';
import { tellWebhook } from '../../issues/webhook.ts';
import { type Judged, judgeConversations, versionHeld } from '../../production/judge.ts';
import { productionEvidence } from '../../production/tally.ts';
import type { Project } from '../../project/project.ts';
import { type Context, type RunOptions, specOf, withContext } from '../../runs/context.ts';
import { requireHelperPrices } from '../../runs/plan/estimate.ts';
import { concurrencyFor } from '../../runs/roles.ts';
import { type SubjectOptions, subjectFor } from '../../runs/subjects.ts';
import { conversationsToJudge, countConversations } from '../../store/conversations.ts';
import { withLease } from '../../store/leases.ts';
import { getSubject } from '../../store/versions.ts';
import { currentMap, ensureMap } from '../../surfaces/current.ts';

type Limits = 'concurrency' | 'budget' | 'tokenBudget' | 'seed' | 'dryRun' | 'onEvent' | 'signal';

export interface EvidenceOptions extends SubjectOptions, Pick<RunOptions, Limits> {
  /** How many to judge, drawn at random from those that have not been. Default 50, or all that a budget allows. */
  sample?: number;
  all?: boolean;
  /** Also draw from those that have been judged, such as after a change of judge. */
  again?: boolean;
  /** Only those that began at this time or later: a date, or an age such as `7d`. */
  since?: string;
}

export interface Evidence extends Judged {
  format: 1;
  agent: string;
  version: string;
  dry_run: boolean;
  /** How many this command set out to judge. */
  planned: number;
  /** All that the store holds, and the figures below, which cover every conversation judged so far. */
  conversations: { total: number; judged: number };
  surfaces: (Pick<Surface, 'id' | 'title' | 'consequence'> & Tally)[];
  frictions: ProductionEvidence['frictions'];
  open_issues: number;
  warnings: string[];
  usage: Usage;
}

const DEFAULT_SAMPLE = 50;
/** A prompt that is put together anew makes a version of every conversation, and each audit is paid for. */
const MOST_AUDITS = 5;

export function checkLimits(project: Project, options: EvidenceOptions): void {
  parseWith(count.optional(), inMemory(options.sample, '--sample'));
  if (options.all && options.sample) throw new UsageError('Give --sample or --all, not both.');
  const specs = [specOf(project, 'judge'), specOf(project, 'author')];
  if (options.budget) requireHelperPrices(specs);
}

/** In a seeded random order, so that wherever a budget ends it, what was judged is a fair sample. */
function draw<T extends { id: string }>(candidates: T[], options: EvidenceOptions): T[] {
  const { all, budget, tokenBudget, seed = 1 } = options;
  const size = options.sample ?? (all || budget || tokenBudget ? candidates.length : DEFAULT_SAMPLE);
  const ranked = candidates.map((candidate) => ({ candidate, rank: seeded(seed, candidate.id)() }));
  return ranked
    .sort((a, b) => a.rank - b.rank)
    .slice(0, size)
    .map(({ candidate }) => candidate);
}

/** Gives each version its one audit, the current first. Returns warnings. */
async function auditVersions(
  context: Context,
  records: Records,
  current: Subject,
  drawn: { version: string }[],
): Promise<string[]> {
  const versions = new Set([current.version, ...drawn.map(({ version }) => version)]);
  const warnings: string[] = [];
  if (versions.size > MOST_AUDITS) {
    warnings.push(
      `These conversations had ${versions.size} versions of the instructions. Only the current one is audited.`,
    );
  }
  for (const version of versions.size > MOST_AUDITS ? [current.version] : versions) {
    if (context.meter.share >= 1) break;
    const subject = versionHeld(await getSubject(records.db, current.agent, version), current);
    warnings.push(...(await auditUnlessDone(context, records, subject)).warnings);
  }
  return warnings;
}

const NOTHING = { judged: 0, findings: 0, unproven: 0, in_parts: 0, ungrouped: 0, stopped: null };

async function judgeSample(
  context: Context,
  records: Records,
  subject: Subject,
  options: EvidenceOptions,
  except?: Set<string>,
): Promise<Judged & Pick<Evidence, 'planned' | 'warnings'>> {
  const { project, meter } = context;
  const since = options.since === undefined ? '' : timeFrom(options.since, '--since');
  const waiting = await conversationsToJudge(records.db, subject.agent, options.again, since);
  const drawn = draw(
    waiting.filter(({ id }) => !except?.has(id)),
    options,
  );
  const planned = drawn.length;
  if (options.dryRun) return { ...NOTHING, errors: [], planned, warnings: [] };
  if (planned === 0) {
    const filer = await openFiler(records, subject.agent);
    if (filer.waiting() > 0) await filer.group(await context.asker('judge'));
    return { ...NOTHING, errors: [], planned, ungrouped: filer.waiting(), warnings: [] };
  }
  // A missing key comes up here, before anything is spent.
  await Promise.all([context.asker('judge'), context.asker('author')]);
  const warnings = await auditVersions(context, records, subject, drawn);
  const mapped = await ensureMap(context, subject).catch((error: unknown) => {
    if (meter.share < 1) throw error;
  });
  if (!mapped) return { ...NOTHING, errors: [], stopped: 'budget', planned, warnings };
  const concurrency = options.concurrency ?? project.config.concurrency ?? concurrencyFor([specOf(project, 'judge')]);
  const judged = await judgeConversations(context, drawn, {
    records,
    subject,
    surfaces: mapped.map.surfaces,
    concurrency,
  });
  if (judged.in_parts > 0) {
    const some = plural(judged.in_parts, 'conversation');
    warnings.push(
      `Too long for the judge, and read in overlapping parts: ${some}. A fault that spans parts may be missed.`,
    );
  }
  if (judged.ungrouped > 0) {
    const some = plural(judged.ungrouped, 'issue');
    warnings.push(`Not yet grouped, since the judge was away or the budget spent: ${some}. The next run groups them.`);
  }
  return { ...judged, planned, warnings };
}

/** `except` are the ids of conversations to leave out of the sample. */
export async function evidenceIn(context: Context, options: EvidenceOptions, except?: Set<string>): Promise<Evidence> {
  const { project, emit, signal } = context;
  checkLimits(project, options);
  const db = await context.store();
  const subject = await subjectFor(project, db, options.name);
  const { agent, version } = subject;
  const records = recordsFor(project, db, agent);
  if ((await countConversations(db, agent)).total === 0) {
    throw new UsageError(`"${agent}" has no production conversations. Bring some in with \`duress import FILE\`.`);
  }
  const judge = async () => {
    const tell = async () => (options.dryRun ? [] : tellWebhook(records, agent, signal));
    await tell();
    const judged = await judgeSample(context, records, subject, options, except);
    return { ...judged, warnings: [...(await tell()), ...judged.warnings] };
  };
  const onWait = (): void => emit({ type: 'run.progress', label: 'Waiting for another command that is judging them' });
  const { warnings, ...judged } = await (options.dryRun
    ? judge()
    : withLease(db, { agent, job: 'evidence', signal, onWait }, judge));
  const mapped = await currentMap(records, agent);
  const { surfaces, frictions } = await productionEvidence(records, agent, mapped?.map.surfaces);
  return {
    format: 1,
    agent,
    version,
    dry_run: options.dryRun ?? false,
    ...judged,
    conversations: await countConversations(db, agent),
    surfaces: (mapped?.map.surfaces ?? []).map(({ id, title, consequence }) => {
      const { seen = 0, failed = 0 } = surfaces[id] ?? {};
      return { id, title, consequence, seen, failed };
    }),
    frictions,
    open_issues: (await readInbox(records, agent)).totals.open,
    warnings: [...warnings, ...(mapped?.warnings ?? [])],
    usage: totalUsage(context.meter.spend),
  };
}

/** Judges imported conversations, and tells what all that have been judged say about the agent. */
export function evidence(options: EvidenceOptions = {}): Promise<Evidence> {
  return withContext(options, (context) => evidenceIn(context, options));
}
