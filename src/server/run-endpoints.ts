import { choice, text } from '../core/schema.ts';
import { OUTCOMES, type TrialRow } from '../core/trial.ts';
import { heatMap } from '../report/views/heat.ts';
import { armViews, runSummary, trialView } from '../report/views/run.ts';
import { TREND_KINDS, trendsOf } from '../report/views/trends.ts';
import { listRuns } from '../store/runs.ts';
import { attemptsOf, rowsOf } from '../store/trials.ts';
import { type Endpoint, endpoint, notFound, PAGING, paged, pageOf } from './endpoint.ts';
import * as responses from './responses.ts';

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
    answer: async ({ runs }, { param }) => (await runs.find(param('run'))).view,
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
    async answer({ db, runs }, { param }) {
      const { run } = await runs.find(param('run'));
      const attempts = await attemptsOf(db, run.id, param('trial'));
      return attempts.length > 0
        ? trialView(run, attempts)
        : notFound(`Run ${run.id} has no trial "${param('trial')}".`);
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
    id: 'getRunInstructions',
    method: 'get',
    path: '/runs/:run/instructions',
    summary: 'The instructions that a run had, with what it found of each section',
    response: responses.heatMap,
    async answer({ runs }, { param }) {
      const read = await runs.find(param('run'));
      return heatMap(read.run.agent, read.subject.pack, [read]);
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
      const reads = await runs.readAll(heads.slice(0, TREND_RUNS));
      return pageOf(trendsOf(reads.map(({ view }) => view)), query);
    },
  }),
];
