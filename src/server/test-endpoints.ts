import { z } from 'zod';
import { UsageError } from '../core/errors.ts';
import { FINDING_STATUSES, type Visit } from '../core/finding.ts';
import { FRICTIONS } from '../core/scenario.ts';
import { choice, count, strict, text } from '../core/schema.ts';
import { type CoverageRow, DEFAULT_STRESS_COUNT, MAX_STRESS_COUNT } from '../core/surface.ts';
import type { CoveragePage, ProjectView, StressJob } from '../report/views/shapes.ts';
import { agentsOf, coverageNow, findAgent, projectNow } from './agents.ts';
import { type Endpoint, endpoint, MAX_BODY_BYTES, PAGING, pageOf, whole } from './endpoint.ts';
import * as responses from './responses.ts';
import type { Site } from './site.ts';

const counts = `must be a whole number from 1 to ${MAX_STRESS_COUNT}. For more, start another test when this one ends.`;

const MOST_REPLAYS = 20;
const configuration = text.describe("One of the config's configurations.").optional();

/** The agent and the configuration, if it can be run here so. */
async function runnable(
  site: Site,
  agent: string,
  configuration?: string,
): Promise<Pick<StressJob, 'agent' | 'configuration'>> {
  const { name, configurations } = await findAgent(site, agent);
  if (!configurations) throw new UsageError(`"${name}" cannot be run here. Name it, with its model, in duress.yaml.`);
  projectNow(site, configuration);
  return { agent: name, configuration: configuration ?? null };
}

/** A row with only so many of its production conversations, those with a finding first. */
function withFew(row: CoverageRow, most?: number): CoverageRow {
  if (most === undefined || !row.production) return row;
  const rank = ({ finding }: Visit): number => (finding ? FINDING_STATUSES.indexOf(finding) : FINDING_STATUSES.length);
  const conversations = row.production.conversations.toSorted((a, b) => rank(a) - rank(b)).slice(0, most);
  return { ...row, production: { ...row.production, conversations } };
}

export const TEST_ENDPOINTS: Endpoint[] = [
  endpoint({
    id: 'getProject',
    method: 'get',
    path: '/project',
    summary: 'The agents, and the limits of this server',
    response: responses.project,
    answer: async (site): Promise<ProjectView> => ({
      agents: await agentsOf(site),
      stress: { default_count: DEFAULT_STRESS_COUNT, max_count: MAX_STRESS_COUNT },
      max_body_bytes: MAX_BODY_BYTES,
    }),
  }),
  endpoint({
    id: 'getCoverage',
    method: 'get',
    path: '/agents/:agent/coverage',
    summary: 'Surfaces with their evidence, the costliest first',
    query: {
      ...PAGING,
      configuration,
      conversations: whole
        .min(0, 'must be 0 or more.')
        .meta({ type: 'integer', minimum: 0, description: 'The most to list for each surface. Default: all.' })
        .optional(),
    },
    response: responses.coverage,
    async answer(site, { param, query }): Promise<CoveragePage> {
      const { name } = await findAgent(site, param('agent'));
      const coverage = await coverageNow(site, name, query.configuration);
      if (!coverage) return { ...pageOf([], query), map: null };
      const { version, mapped_at, configuration, tested, warnings, surfaces } = coverage;
      const rows = surfaces.map((row) => withFew(row, query.conversations));
      const probed = surfaces.filter(({ status }) => status === 'probed').length;
      return { ...pageOf(rows, query), map: { version, mapped_at, configuration, tested, probed, warnings } };
    },
  }),
  endpoint({
    id: 'startStress',
    method: 'post',
    path: '/agents/:agent/stress',
    summary: 'Start a stress test',
    body: strict({
      count: z.number().int(counts).min(1, counts).max(MAX_STRESS_COUNT, counts).default(DEFAULT_STRESS_COUNT),
      configuration,
      focus: text.describe("A surface's id, or free text.").optional(),
      frictions: z.array(choice(FRICTIONS)).min(1).describe('Those to draw from.').optional(),
      token_budget: count.describe('It stops once it has spent this many tokens.').optional(),
    }),
    status: 202,
    response: responses.stressJob,
    async answer(site, { param, body: { token_budget: tokenBudget, ...body } }) {
      const asked = await runnable(site, param('agent'), body.configuration);
      return site.jobs.start({ ...asked, replays: null }, async (options) =>
        (await import('../library/runs.ts')).stress({ ...body, tokenBudget, ...options }),
      );
    },
  }),
  endpoint({
    id: 'startReplay',
    method: 'post',
    path: '/agents/:agent/replay',
    summary: 'Replay a trial or an issue. It is followed and cancelled as a stress test is',
    body: strict({
      what: text.describe("A trial's id, or an issue's."),
      run: text.describe("The trial's run. Default: the latest stress run.").optional(),
      reps: z.number().int().min(1).max(MOST_REPLAYS).optional(),
      shrink: z.boolean().optional(),
      configuration,
    }),
    status: 202,
    response: responses.stressJob,
    async answer(site, { param, body: { what, ...body } }) {
      const asked = await runnable(site, param('agent'), body.configuration);
      return site.jobs.start({ ...asked, replays: body.run ? `${body.run} ${what}` : what }, async (options) =>
        (await import('../library/replay.ts')).replay(what, { ...body, ...options }),
      );
    },
  }),
  endpoint({
    id: 'listStress',
    method: 'get',
    path: '/agents/:agent/stress',
    summary: 'The stress tests that this server has started, newest first',
    query: PAGING,
    response: responses.page(responses.stressJob),
    answer: async (site, { param, query }) =>
      pageOf(await site.jobs.list((await findAgent(site, param('agent'))).name), query),
  }),
  endpoint({
    id: 'getStress',
    method: 'get',
    path: '/agents/:agent/stress/:test',
    summary: 'How far a stress test has got',
    response: responses.stressJob,
    answer: ({ jobs }, { param }) => jobs.find(param('agent'), param('test')),
  }),
  endpoint({
    id: 'cancelStress',
    method: 'post',
    path: '/agents/:agent/stress/:test/cancel',
    summary: 'Cancel a stress test, and keep the conversations that have finished',
    response: responses.stressJob,
    async answer({ jobs }, { param }) {
      const job = await jobs.find(param('agent'), param('test'));
      await jobs.cancel(job);
      return job;
    },
  }),
];
