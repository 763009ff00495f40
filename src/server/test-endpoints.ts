import { z } from 'zod';
import { UsageError } from '../core/errors.ts';
import { FRICTIONS } from '../core/scenario.ts';
import { choice, strict, text } from '../core/schema.ts';
import { DEFAULT_STRESS_COUNT, MAX_STRESS_COUNT } from '../core/surface.ts';
import { allIssues } from '../issues/inbox.ts';
import { recordsFor } from '../issues/records.ts';
import { agentConfigOf, type Project, withDefaults } from '../project/project.ts';
import { heatMap } from '../report/views/heat.ts';
import type { CoveragePage, ProjectView } from '../report/views/shapes.ts';
import { listRuns } from '../store/runs.ts';
import { coverageOf, type Scope, scopeOf } from '../surfaces/coverage.ts';
import { agentsOf, currentPack, findAgent, recordsOf } from './agents.ts';
import { type Endpoint, endpoint, MAX_BODY_BYTES, PAGING, pageOf } from './endpoint.ts';
import * as responses from './responses.ts';
import type { Site } from './site.ts';

const HEAT_RUNS = 100;
const counts = `must be a whole number from 1 to ${MAX_STRESS_COUNT}. For more, start another test when this one ends.`;

const MOST_REPLAYS = 20;

/** The agent's name, if it can be run here in that configuration. */
async function runnable(site: Site, agent: string, configuration?: string): Promise<string> {
  const { name, configurations } = await findAgent(site, agent);
  if (!configurations) throw new UsageError(`"${name}" cannot be run here. Name it, with its model, in duress.yaml.`);
  agentConfigOf(site.project.config, { configuration });
  return name;
}

function scopeFor(project: Project, agent: string, configuration?: string): Scope {
  const own = withDefaults(project, agentConfigOf(project.config, { configuration }));
  return scopeOf(own.name === agent ? own : {}, configuration);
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
    query: { ...PAGING, configuration: text.describe("One of the config's configurations.").optional() },
    response: responses.coverage,
    async answer(site, { param, query }): Promise<CoveragePage> {
      const { name } = await findAgent(site, param('agent'));
      const scope = scopeFor(site.project, name, query.configuration);
      const coverage = await coverageOf(recordsFor(site.project, site.db), name, scope);
      if (!coverage) return { ...pageOf([], query), map: null };
      const { version, mapped_at, configuration, tested, warnings, surfaces } = coverage;
      return { ...pageOf(surfaces, query), map: { version, mapped_at, configuration, tested, warnings } };
    },
  }),
  endpoint({
    id: 'getInstructions',
    method: 'get',
    path: '/agents/:agent/instructions',
    summary: `The instructions, with what open issues, production and the last ${HEAT_RUNS} runs say of each section`,
    response: responses.heatMap,
    async answer(site, { param }) {
      const agent = param('agent');
      const issues = await allIssues(await recordsOf(site, agent), agent);
      const coverage = await coverageOf(recordsFor(site.project, site.db), agent, scopeFor(site.project, agent));
      const runs = await site.runs.readAll(await listRuns(site.db, { agent, limit: HEAT_RUNS }));
      return heatMap(agent, await currentPack(site, agent), runs, issues, coverage?.surfaces);
    },
  }),
  endpoint({
    id: 'startStress',
    method: 'post',
    path: '/agents/:agent/stress',
    summary: 'Start a stress test',
    body: strict({
      count: z.number().int(counts).min(1, counts).max(MAX_STRESS_COUNT, counts).default(DEFAULT_STRESS_COUNT),
      configuration: text.describe("One of the config's configurations.").optional(),
      focus: text.describe("A surface's id, or free text.").optional(),
      frictions: z.array(choice(FRICTIONS)).min(1).describe('Those to draw from.').optional(),
    }),
    status: 202,
    response: responses.stressJob,
    async answer(site, { param, body }) {
      const name = await runnable(site, param('agent'), body.configuration);
      return site.jobs.start(name, async (options) =>
        (await import('../library/runs.ts')).stress({ ...body, ...options }),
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
      configuration: text.describe("One of the config's configurations.").optional(),
    }),
    status: 202,
    response: responses.stressJob,
    async answer(site, { param, body: { what, ...body } }) {
      const name = await runnable(site, param('agent'), body.configuration);
      return site.jobs.start(name, async (options) =>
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
      pageOf(site.jobs.list((await findAgent(site, param('agent'))).name), query),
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
      const job = jobs.find(param('agent'), param('test'));
      await jobs.cancel(job);
      return job;
    },
  }),
];
