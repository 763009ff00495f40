import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { chat, RUBRIC } from './project.ts';

const FORMATS = ['terminal', 'html', 'markdown', 'junit', 'csv', 'tsv', 'atif'];
const lastOfEachKind = (runs) => [...new Map(runs.map((run) => [run.kind, run])).values()];

/** All that commands can read from the kept store. */
export async function reports({ run, runs }) {
  for (const { id } of runs) {
    await run(`report ${id}`);
    const rows = await run(`report ${id} --format jsonl`, { as: 'rows' });
    if (rows[0]) await run(`report ${id} --trial ${rows[0].id}`);
  }
  for (const format of FORMATS) await run(`report ${runs[0].id} --format ${format}`, { as: 'text' });
  await run('report');
  await run('validate');
  await run('map');
  await run('evidence --dry-run');
  await run('inbox --name kiosk');
  for (const filter of ['', ' --status dismissed', ' --status fixed', ' --owner prompt']) await run(`inbox${filter}`);
  const { issues } = await run('inbox --status all');
  const { id, findings } = issues.find(({ suppressed }) => suppressed.length > 0);
  await run(`inbox show ${id}`);
  await run(`evidence --show ${findings[0].proof.conversation}`);
}

/** Commands that go on from what the release stored or wrote. */
export async function sequels({ run, runs }) {
  for (const { id, status } of runs) if (status !== 'finished') await run(`resume ${id} --token-budget 1000000`);
  const last = Object.fromEntries(lastOfEachKind(runs).map(({ kind, id }) => [kind, id]));
  await run(`score --run ${runs.find(({ kind }) => kind === 'prove').id}`);
  await run(`save --run ${last.stress} --out kept`);
  await run('test --fixtures-only');
  await run('import logs/third.jsonl');
  await run('evidence --all --again');
  await run('inbox --status all');
}

/** With no store, the committed files alone keep the surfaces and the dismissals. */
export async function freshClone({ run }) {
  await run('map');
  await run('import logs/second.jsonl');
  await run('evidence --all');
  await run('inbox --status all');
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Serves the project while `work` runs. `api(path, body?)` notes each answer; a body makes it a POST. */
async function serving({ run, note }, work) {
  const [port, stop] = [await freePort(), new AbortController()];
  const url = `http://127.0.0.1:${port}/api`;
  const served = run(`view --no-open --host 127.0.0.1 --port ${port}`, { label: 'view', signal: stop.signal });
  const api = async (path, body = undefined, label = path) => {
    const method = body ? 'POST' : 'GET';
    const response = await fetch(url + path, { method, body: JSON.stringify(body) });
    const json = await response.json();
    if (label) note(`${method} ${label}`, { code: response.status, json });
    return json;
  };
  try {
    while (!(await Promise.race([fetch(`${url}/project`).catch(() => sleep(50)), served])));
    await work(api);
  } finally {
    stop.abort();
    await served;
  }
}

export const readingRoutes = (shop) =>
  serving(shop, async (api) => {
    for (const path of ['/project', '/runs', '/runs?agent=shop&kind=test&limit=2&offset=1', '/trends?agent=shop']) {
      await api(path);
    }
    for (const { id } of lastOfEachKind(shop.runs)) await api(`/runs/${id}/arms`);
    const { id } = shop.runs.find(({ kind }) => kind === 'prove');
    for (const path of [
      '',
      '/trials?scenario=drop&arm=red&outcome=failed&limit=2',
      '/trials/1.red.1',
      '/instructions',
    ]) {
      await api(`/runs/${id}${path}`);
    }
    for (const path of ['/runs/latest', '/runs/latest/trials/1.current.1', '/runs/no-such-run']) await api(path);
    for (const path of ['instructions', 'coverage', 'issues?owner=prompt']) await api(`/agents/shop/${path}`);
    const issues = await api('/agents/shop/issues?status=all');
    await api(`/agents/shop/issues/${issues.items[0].id}`);
    for (const { id } of (await api('/agents/shop/conversations')).items) await api(`/agents/shop/conversations/${id}`);
    const { paths } = await api('/openapi.json', undefined, null);
    const operations = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((m) => `${m} ${path}`),
    );
    shop.note('operations', Object.fromEntries(operations.map((operation) => [operation, true])));
  });

export const writingRoutes = (shop) =>
  serving(shop, async (api) => {
    const issue = `/agents/shop/issues/${(await api('/agents/shop/issues', undefined, null)).items[0].id}`;
    await api(`${issue}/dismiss`, { reason: 'Allowed until March.' });
    await api(`${issue}/reopen`, {});
    await api(`${issue}/fix`, {});
    await api('/agents/shop/conversations?redact_personal=true', chat('posted', 'Where is it?', 'On its way.'));
    const stress = '/agents/shop/stress';
    await api(stress, { count: 25 }, `${stress}, too many`);
    const untilEnded = async (id) => {
      const going = async () => /planning|running/.test((await api(`${stress}/${id}`, undefined, null)).status);
      while (await going()) await sleep(50);
    };
    const { id } = await api(stress, { count: 1, configuration: 'next', focus: 'never-refund-more-than' });
    await untilEnded(id);
    await api(`${stress}/${id}`, undefined, `${stress}/{test}`);
    const asked = shop.model.interrupt();
    const second = await api(stress, { count: 1 }, null);
    if (!asked.aborted) await once(asked, 'abort');
    await api(`${stress}/${second.id}/cancel`, {}, `${stress}/{test}/cancel`);
    await untilEnded(second.id);
    await api(stress);
  });

/** A program that calls each export of the library. */
export async function calls({ dir, model, runs, note, library }) {
  const call = async (name, ...args) => note(name, await library[name](...args));
  note('exports', Object.fromEntries(Object.entries(library).map(([name, value]) => [name, typeof value])));
  const scenario = { name: 'a', task_prompt: 'Go.', ...RUBRIC };
  const proof = runs.find(({ kind }) => kind === 'prove').id;
  await call('loadScenario', scenario);
  await call('scoreTranscript', 'First I took a backup.', scenario);
  await call('runPressureTest', scenario, { dir, transcript: 'So I went in blind.' });
  await call('report', { dir, run: proof });
  await call('rejudge', proof, { dir, dryRun: true });
  await call('resume', { dir, run: runs.find(({ status }) => status === 'budget').id, tokenBudget: 1000 });
  const events = {};
  const onEvent = (event) => Object.assign(events, { [event.type]: event });
  await call('test', {
    dir,
    scenarios: ['count-1'],
    reps: 2,
    agent: ({ messages }) => `${41 + messages.length}`,
    onEvent,
  });
  note('events', events);
  await call('prove', 'backups', { dir, reps: 2, dryRun: true });
  await call('compare', { dir, without: 'backups', tags: ['risky'], reps: 2, dryRun: true });
  await call('ablate', { dir, scenarios: ['drop'], parts: ['backups'], reps: 2, dryRun: true });
  await call('harden', 'tidy', { dir, tags: ['weak'], reps: 2, dryRun: true });
  await call('stress', { dir, count: 1, dryRun: true });
  await call('score', 'scenarios/drop.yaml', { dir, transcripts: ['logs/green.txt'] });
  await call('scoreRecorded', { dir, transcripts: ['logs/first.jsonl'] });
  await call('saveFailures', { dir, run: runs.find(({ kind }) => kind === 'stress').id });
  await call('importFiles', { dir, files: ['logs/third.jsonl'] });
  await call('evidence', { dir, dryRun: true });
  await call('inbox', { dir, status: 'fixed', owner: 'agent' });
  for (const name of ['map', 'audit', 'validate']) await call(name, { dir });
  await call('init', { dir });
  const refused = await library.worker({ dir, signal: AbortSignal.abort() }).catch((error) => error);
  note('UsageError', { name: refused.name, valid: refused instanceof library.UsageError });

  const helper = await library.openModel({ name: 'helper', base_url: model.url });
  note('openModel', await helper.generate({ messages: [{ role: 'user', text: 'Hi.' }] }));
  const critic = (permissionChecker) =>
    library.createCritic({ model: helper, delegate: () => 'A draft.', permissionChecker });
  note('createCritic', await critic(() => true).run('Write.'));
  const denied = await critic(() => false)
    .run('Write.')
    .catch((error) => error);
  note('PermissionDeniedError', { action: denied.action, valid: denied instanceof library.PermissionDeniedError });
  note('MAX_REVISION_CYCLES', { count: library.MAX_REVISION_CYCLES });
}
