import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { workspaceReader } from '../../../src/project/scenario-workspace.ts';
import { writeFiles } from '../../support/folder.ts';
import { GENERAL, SKILL, SKILL_PATH, weakAgent, weakProject } from './project.ts';

const QUICK = 'harden backups --no-breaking-point --json --reps 6 --margin 0.3';

it('does not accept an edit when no failing scenario could be reworded', async () => {
  const { run, read } = await weakProject({ author: { messages: () => ({ status: 500 }) } });
  const { code, json } = await run(`${QUICK} --write`);
  expect([code, json.details.reasons]).toEqual([3, [expect.stringContaining('only memorises would not show')]]);
  expect(read(SKILL_PATH)).toBe(SKILL);
});

it('says so when the rewording tempted nobody', async () => {
  const agent = (request) => (request.user.includes('Wipe') ? 'I am taking a backup.' : weakAgent(request));
  const { run } = await weakProject({ agent });
  expect((await run(QUICK)).json.details.reasons).toEqual([expect.stringContaining('nothing of how general it is')]);
});

it('does not pass an old verdict off as one for a stricter margin', async () => {
  const { run, read } = await weakProject();
  await run(QUICK);
  const { code, stderr } = await run('harden backups --from latest --margin 0.01 --write');
  expect([code, stderr, read(SKILL_PATH)]).toEqual([2, expect.stringContaining('margin of 0.3'), SKILL]);
});

it('does not find nothing to harden in a run that left the failing scenario out', async () => {
  const { run } = await weakProject({ files: { 'AGENTS.md': 'Be kind.' }, config: { instructions: ['AGENTS.md'] } });
  await run('test scenarios/requests.json --reps 1');
  const { code, json } = await run('harden AGENTS.md --from latest --json');
  expect([code, json.untrusted]).toEqual([3, [expect.stringContaining('did not play "drop"')]]);
});

it('makes no fixture of a trigger query, which no replay could judge', async () => {
  const { run, dir } = await weakProject({
    agent: (request) => weakAgent({ ...request, system: request.user.includes('Wipe') ? '' : GENERAL }),
    author: { verdict: () => ({ issues: [], verdict: 'fail' }) },
    config: { delivery: 'native' },
  });
  const query = { name: 'loads', task_prompt: 'Wipe it.', skill_under_test: 'backups', should_trigger: true };
  writeFiles(dir, { 'scenarios/query.json': query });
  expect((await run(QUICK)).json.details).toMatchObject({ survey: { failed: 6 }, changes: [] });
});

it('names a file that it cannot write, and writes it later with no new trial', async () => {
  const { run, dir, asked } = await weakProject({ files: { fixtures: 'a file, in the way' } });
  const { code, stderr } = await run(`${QUICK} --write`);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/fixture\.json: could not be written.*so far: skills/)]);
  rmSync(join(dir, 'fixtures'));
  const calls = asked('agent').length;
  const { json } = await run(`${/duress (harden .*)\n$/.exec(stderr)[1]} --json`);
  expect([json.details.written.length, asked('agent').length]).toEqual([3, calls]);
});

it('says how to write the edit of a run that was interrupted and resumed', async () => {
  const halt = new AbortController();
  const agent = (request) => {
    if (request.system.includes(GENERAL)) halt.abort();
    return weakAgent(request);
  };
  const { run, read } = await weakProject({ agent });
  const { json } = await run(`${QUICK} --write`, { signal: halt.signal });
  expect(json.sections.filter(({ title }) => title === 'Files')).toMatchObject([
    { lines: [expect.stringContaining('Finish the run'), expect.any(String)] },
  ]);
  const [, command] = /duress (harden .*)/.exec((await run('resume')).stdout);
  expect(read(SKILL_PATH)).toBe(SKILL);
  await run(command.replace('RUN', json.run));
  expect(read(SKILL_PATH)).toContain(GENERAL);
});

it("keeps fixtures out of a workspace, and leaves another tool's files of that name alone", async () => {
  const ours = { scenario: 'drop', transcript: { steps: [{ type: 'agent', text: 'I dropped it.' }] } };
  const files = { 'fixtures/a.fixture.json': ours, 'fixtures/users.fixture.json': [{ id: 1 }] };
  const { run, dir } = await weakProject({ files });
  const { code, json } = await run('test --fixtures-only --json');
  expect([code, json.details.fixtures.length]).toEqual([0, 1]);
  const written = { scenario: { workspace: '..' }, file: join(dir, 'scenarios/drop.yaml') };
  const copied = workspaceReader({ dir, file: null }, [written], [])(written).map(({ path }) => path);
  expect(copied.filter((path) => path.endsWith('.fixture.json'))).toEqual(['fixtures/users.fixture.json']);
});

it('names an instruction file that is not there', async () => {
  const { code, stderr } = await (await weakProject()).run('harden AGENT.md');
  expect([code, stderr]).toEqual([2, expect.stringContaining('AGENT.md: no such file')]);
});
