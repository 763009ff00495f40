import { UsageError } from '../../core/errors.ts';
import type { ProductionEvidence, Tally } from '../../core/finding.ts';
import { settingsOf } from '../../core/model.ts';
import { seeded } from '../../core/random.ts';
import { count, inMemory, parseWith } from '../../core/schema.ts';
import type { Subject } from '../../core/subject.ts';
import type { Surface } from '../../core/surface.ts';
import { shareSpent, totalUsage, type Usage } from '../../core/usage.ts';
import { auditUnlessDone } from '../../issues/audit-once.ts';
import type { Reader, Records } from '../../issues/file.ts';
import { readInbox } from '../../issues/inbox.ts';
import { priceOf } from '../../models/prices.ts';
import { judgeConversations, type Sitting, versionHeld } from '../../production/judge.ts';
import { productionEvidence } from '../../production/tally.ts';
import { openProject, type Project } from '../../project/project.ts';
import { secretsOfProject, specOf, withReaders } from '../../runs/context.ts';
import { checkOptions, type RunOptions } from '../../runs/plan/plan.ts';
import { cliOf } from '../../runs/roles.ts';
import { recordsFor, type SubjectOptions, subjectFor } from '../../runs/subjects.ts';
import { conversationsToJudge, countConversations } from '../../store/conversations.ts';
import { withStore } from '../../store/open-store.ts';
import { getSubject } from '../../store/versions.ts';
import { currentMap, ensureMap } from '../../surfaces/current.ts';

type Limits = 'concurrency' | 'budget' | 'tokenBudget' | 'seed' | 'dryRun' | 'onEvent' | 'signal';

export interface EvidenceOptions extends SubjectOptions, Pick<RunOptions, Limits> {
  /** How many to judge, drawn at random from those that have not been. Default 50, or all that a budget allows. */
  sample?: number;
  all?: boolean;
  /** Also draw from those that have been judged, such as after a change of judge. */
  again?: boolean;
}

export interface Evidence extends Sitting {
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
const DEFAULT_CONCURRENCY = 4;
/** A prompt that holds a date or a name makes a version of every conversation, and each audit is paid for. */
const MOST_AUDITS = 5;

function checkLimits(project: Project, options: EvidenceOptions): void {
  checkOptions(options);
  parseWith(count.optional(), inMemory(options.sample, '--sample'));
  if (options.all && options.sample) throw new UsageError('Give --sample or --all, not both.');
  const specs = [specOf(project, 'judge'), specOf(project, 'author')];
  const unpriced = options.budget && specs.find((spec) => !priceOf(spec) && cliOf(spec)?.type !== 'claude-code');
  if (!unpriced) return;
  throw new UsageError(
    `--budget needs the price of "${settingsOf(unpriced).name}". Give it one in duress.yaml, or use --token-budget.`,
  );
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
  records: Records,
  current: Subject,
  drawn: { version: string }[],
  reader: Reader,
  isSpent: () => boolean,
): Promise<string[]> {
  const versions = new Set([current.version, ...drawn.map(({ version }) => version)]);
  const warnings: string[] = [];
  if (versions.size > MOST_AUDITS) {
    warnings.push(
      `These conversations had ${versions.size} versions of the instructions. Only the current one is audited.`,
    );
  }
  for (const version of versions.size > MOST_AUDITS ? [current.version] : versions) {
    if (isSpent()) break;
    const subject = versionHeld(await getSubject(records.db, current.agent, version), current);
    const { warning } = await auditUnlessDone(records, subject, reader);
    if (warning) warnings.push(warning);
  }
  return warnings;
}

/** Judges imported conversations, and tells what all that have been judged say about the agent. */
export async function evidence(options: EvidenceOptions = {}): Promise<Evidence> {
  const project = openProject(options);
  checkLimits(project, options);
  const { onEvent: emit = () => {}, signal, dryRun = false } = options;
  return withStore(project, (db) =>
    withReaders(project, options, async (readerOf, spend): Promise<Evidence> => {
      const subject = await subjectFor(project, db, options.name);
      const { agent, version } = subject;
      const records = recordsFor(project, db, agent);
      if ((await countConversations(db, agent)).total === 0) {
        throw new UsageError(`"${agent}" has no production conversations. Bring some in with \`duress import FILE\`.`);
      }
      const drawn = draw(await conversationsToJudge(db, agent, options.again), options);
      const isSpent = (): boolean => shareSpent(spend, { dollars: options.budget, tokens: options.tokenBudget }) >= 1;
      const warnings: string[] = [];
      let sitting: Sitting = { judged: 0, findings: 0, unproven: 0, errors: [], stopped: null };

      if (drawn.length > 0 && !dryRun) {
        const [reader, author] = [await readerOf('judge'), await readerOf('author')];
        emit({ type: 'run.progress', label: 'Auditing the instructions' });
        warnings.push(...(await auditVersions(records, subject, drawn, reader, isSpent)));
        const { map } = await ensureMap(records, subject, async () => author, { onEvent: emit });
        const local = /^local\//i.test(settingsOf(specOf(project, 'judge')).name);
        const concurrency = options.concurrency ?? project.config.concurrency ?? (local ? 1 : DEFAULT_CONCURRENCY);
        const secrets = secretsOfProject(project);
        const court = { records, subject, surfaces: map.surfaces, reader, secrets, concurrency, isSpent, emit, signal };
        sitting = await judgeConversations(drawn, court);
      }

      const mapped = await currentMap(db, project.dir, agent);
      const { surfaces, frictions } = await productionEvidence(records, agent, mapped?.map.surfaces);
      return {
        format: 1,
        agent,
        version,
        dry_run: dryRun,
        planned: drawn.length,
        ...sitting,
        conversations: await countConversations(db, agent),
        surfaces: (mapped?.map.surfaces ?? []).map(({ id, title, consequence }) => {
          const { seen = 0, failed = 0 } = surfaces[id] ?? {};
          return { id, title, consequence, seen, failed };
        }),
        frictions,
        open_issues: (await readInbox(records, agent)).totals.open,
        warnings: [...warnings, ...(mapped?.warnings ?? [])],
        usage: totalUsage(spend),
      };
    }),
  );
}
