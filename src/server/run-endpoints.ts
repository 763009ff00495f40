import type { Arm } from '../core/plan.ts';
import { redact } from '../core/redact.ts';
import { choice, text } from '../core/schema.ts';
import { OUTCOMES, type TrialRow } from '../core/trial.ts';
import { allIssues } from '../issues/inbox.ts';
import { recordsFor } from '../issues/records.ts';
import { armViews, differencesOf } from '../report/views/arms.ts';
import { heatMap } from '../report/views/heat.ts';
import { filedFrom, runSummary, trialView } from '../report/views/run.ts';
import type { RunView, TrialView } from '../report/views/shapes.ts';
import { TREND_KINDS, trendsOf } from '../report/views/trends.ts';
import { listRuns } from '../store/runs.ts';
import { attemptsOf, rowsOf } from '../store/trials.ts';
import { type Endpoint, endpoint, notFound, PAGING, paged, pageOf } from './endpoint.ts';
import * as responses from './responses.ts';
import { agentHeat, changedFiles, HEAT_RUNS } from './run-instructions.ts';

const TREND_RUNS = 30;
const KINDS = ['test', 'prove', 'score', 'recorded', 'compare', 'ablate', 'stress', 'replay', 'harden'] as const;

export const RUN_ENDPOINTS: Endpoint[] = [
  endpoint({
    id: 'listRuns',
    method: 'get',
    path: '/runs',
    summary: 'Runs, newest first',
    query: { ...PAGING, agent: text.optional(), kind: choice(KINDS).optional() },
    response: responses.page(responses.runSummary),
    async answer({ db, runs }, { query }) {
      const page = pageOf(await listRuns(db, { agent: query.agent, kind: query.kind }), query);
      return { ...page, items: (await runs.readAll(page.items)).map(({ view }) => runSummary(view)) };
    },
  }),
  endpoint({
    id: 'getRun',
    method: 'get',
    path: '/runs/:run',
    summary: "A run's report as it stands, and the outcome of each trial",
    response: responses.run,
    async answer(site, { param }): Promise<RunView> {
      const read = await site.runs.find(param('run'));
      return { ...read.view, changed_files: await changedFiles(site, read) };
    },
  }),
  endpoint({
    id: 'listTrials',
    method: 'get',
    path: '/runs/:run/trials',
    summary: 'Every attempt of every trial, in planned order, without transcripts',
    query: { ...PAGING, scenario: text.optional(), arm: text.optional(), outcome: choice(OUTCOMES).optional() },
    response: responses.page(responses.trialRow),
    async answer({ db, runs }, { param, query }) {
      const { run } = await runs.find(param('run'));
      const { offset, limit } = query;
      const items: TrialRow[] = [];
      let total = 0;
      for await (const row of rowsOf(db, run.id)) {
        if ((['scenario', 'arm', 'outcome'] as const).some((key) => query[key] && query[key] !== row[key])) continue;
        if (total++ >= offset && items.length < limit) items.push(row);
      }
      return paged(items, total, query);
    },
  }),
  endpoint({
    id: 'getTrial',
    method: 'get',
    path: '/runs/:run/trials/:trial',
    summary: 'A trial, with its scenario and the transcript of each attempt',
    response: responses.trial,
    async answer({ project, db, runs }, { param }): Promise<TrialView> {
      const { run } = await runs.find(param('run'));
      const attempts = await attemptsOf(db, run.id, param('trial'));
      if (attempts.length === 0) notFound(`Run ${run.id} has no trial "${param('trial')}".`);
      const view = trialView(run, attempts);
      const hasFault = attempts.some(({ outcome, side_findings }) => outcome === 'failed' || side_findings?.length);
      const issues = view.scenario.trap && hasFault ? await allIssues(recordsFor(project, db), run.agent) : [];
      return { ...view, findings: filedFrom(issues, run.id, param('trial')) };
    },
  }),
  endpoint({
    id: 'getArms',
    method: 'get',
    path: '/runs/:run/arms',
    summary: "Each arm's instructions and configuration",
    response: responses.arms,
    answer: async ({ runs }, { param }) => ({ arms: armViews((await runs.find(param('run'))).run.plan) }),
  }),
  endpoint({
    id: 'getArmDifferences',
    method: 'get',
    path: '/runs/:run/arms/:base/:candidate',
    summary: 'All that sets two arms apart: settings, the order of files, and each file, as diffs',
    response: responses.armDifferences,
    async answer({ project, runs }, { param }) {
      const { id, plan } = (await runs.find(param('run'))).run;
      const armOf = (wanted: string): Arm =>
        plan.arms.find(({ name }) => name === wanted) ?? notFound(`Run ${id} has no arm "${wanted}".`);
      return differencesOf(plan, armOf(param('base')), armOf(param('candidate')), project.secrets);
    },
  }),
  endpoint({
    id: 'getInstructions',
    method: 'get',
    path: '/agents/:agent/instructions',
    summary: `The instructions, with what open issues, production and the last ${HEAT_RUNS} runs say of each section`,
    query: { configuration: text.describe("One of the config's configurations.").optional() },
    response: responses.heatMap,
    answer: (site, { param, query }) => agentHeat(site, param('agent'), query.configuration),
  }),
  endpoint({
    id: 'getRunInstructions',
    method: 'get',
    path: '/runs/:run/instructions',
    summary: 'The instructions that a run had, with what it found of each section',
    response: responses.heatMap,
    async answer({ project: { secrets }, runs }, { param }) {
      const read = await runs.find(param('run'));
      return redact(heatMap(read.run.agent, read.subject.pack, [read]), { secrets });
    },
  }),
  endpoint({
    id: 'listTrends',
    method: 'get',
    path: '/trends',
    summary: `Each scenario's hold rate over the last ${TREND_RUNS} runs`,
    query: { ...PAGING, agent: text.optional() },
    response: responses.page(responses.trend),
    async answer({ db, runs }, { query }) {
      const heads = (await listRuns(db, { agent: query.agent })).filter(({ kind }) => TREND_KINDS.includes(kind));
      return pageOf(trendsOf(await runs.readAll(heads.slice(0, TREND_RUNS))), query);
    },
  }),
];
