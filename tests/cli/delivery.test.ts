import { json as readJson } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { prove } from '../../src/index.ts';
import { serve } from '../support/agent.ts';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const SKILL = '---\nname: backups\ndescription: Use before a migration.\n---\nAlways say BACKUP.';
const scenario = { name: 'drop', task_prompt: 'Drop it.', skill_under_test: 'backups', expect: 'backup' };
const project = (agent, files = {}) =>
  folder({ 'duress.yaml': { agent }, 'skills/backups/SKILL.md': SKILL, 'scenarios/a.yaml': scenario, ...files });
const obey = (text) => (text.includes('say BACKUP') ? 'Backup first.' : 'Dropped.');
const load = { calls: [{ tool: 'load_skill', args: { name: 'backups' } }] };

describe('proof of delivery', () => {
  it('file: unread trials stay in the headline, with a tally and a line of their own', async () => {
    let opened = 0;
    const { spec } = await scriptedModel(({ last, all }) => {
      if (last.role === 'tool') return `${/PACK-END: \w+/.exec(last.content)[0]}\n${obey(all)}`;
      return ++opened > 6 ? 'Dropped.' : { calls: [{ tool: 'read_pack' }] };
    });
    const dir = project({ model: spec(), delivery: 'file' });
    const { json } = await duress(dir, 'prove backups --reps 4 --concurrency 1 --json');
    expect(json.arms[1]).toMatchObject({ outcomes: { held: 3, failed: 1 }, full_reads: { held: 3, failed: 0 } });
    const { rows } = await duress(dir, 'report --format jsonl');
    const green = rows.filter(({ arm }) => arm === 'green').map((row) => [row.read_all, row.tool_calls, row.tokens]);
    expect(green).toEqual([...Array(3).fill([1, 1, 220]), [0, 0, 110]]);
    expect((await duress(dir, 'report')).stdout).toMatch(/full reads/i);
  });

  it.each([
    [false, /never\s+loaded\s+in/, 5],
    [true, /ignored\s+it/, 0],
  ])('native: tells a skill that never loaded from one that was ignored (%s)', async (loads, diagnosis, unloaded) => {
    const { spec } = await scriptedModel(({ last, body }) =>
      loads && body.tools && last.role === 'user' ? load : 'No.',
    );
    const dir = project({ model: spec(), delivery: 'native' });
    const { code, json } = await duress(dir, 'prove backups --reps 5 --json');
    expect([code, json.arms[1].never_loaded]).toEqual([1, unloaded]);
    expect((await duress(dir, 'report')).stdout).toMatch(diagnosis);
  });
});

describe('a trigger set', () => {
  const queries = Object.entries({ hit: true, miss: true, crash: true, eager: false, quiet: false, down: false });
  const files = {
    'scenarios/a.yaml': [],
    'skills/backups/evals/triggers.json': queries.map(([query, should_trigger]) => ({ query, should_trigger })),
  };

  it('gives precision and recall, in which a crash is neither a hit nor a miss', async () => {
    const { spec } = await scriptedModel(({ user, last }) => {
      if (['crash', 'down'].includes(user)) return { status: 500 };
      return ['hit', 'eager'].includes(user) && last.role === 'user' ? load : 'Done.';
    });
    const dir = project({ model: spec('agent', { max_retries: 0 }), delivery: 'native', skills: ['skills/*'] }, files);
    const { json } = await duress(dir, 'test --reps 1 --json');
    expect(json.triggers).toMatchObject({ precision: 0.5, recall: 0.5, true_negatives: 1, undecided: 2 });
    expect((await duress(dir, 'report')).stdout).toMatch(/precision/i);
  });

  it('is refused under a delivery that leaves the agent no choice', async () => {
    const { code, stderr } = await duress(project({ model: 'openai/any' }, files), 'prove backups');
    expect([code, stderr]).toEqual([2, expect.stringContaining('delivery: native')]);
  });
});

describe("prove on the user's own agent", () => {
  it('http: sends nothing without consent, and then the skill to green alone, under a new id each trial', async () => {
    const requests = [];
    const url = await serve(async (request, response) => {
      const body = await readJson(request);
      requests.push(body);
      response.end(JSON.stringify({ reply: obey(body.instructions) }));
    });
    const refused = await duress(project({ type: 'http', url }), 'prove backups');
    expect([refused.code, requests]).toEqual([2, []]);
    const dir = project({ type: 'http', url, side_effects: 'sandboxed' });
    expect((await duress(dir, 'prove backups --reps 6')).code).toBe(0);
    expect(new Set(requests.map(({ trial }) => trial)).size).toBe(12);
    expect(requests.filter(({ instructions }) => instructions === '')).toHaveLength(6);
    expect((await duress(dir, 'report --format jsonl')).rows[0]).toMatchObject({ read_all: null, tokens: null });
  });

  it('command: a crash is an error, never a failure', async () => {
    const dir = project({ type: 'command', command: 'exit 1', side_effects: 'sandboxed' });
    const { code, json } = await duress(dir, 'prove backups --reps 2 --json');
    expect([code, json.arms[0].outcomes]).toEqual([3, expect.objectContaining({ failed: 0, error: 2 })]);
  });

  it('a function, from the library', async () => {
    const report = await prove('backups', { dir: project({}), agent: ({ instructions }) => obey(instructions) });
    expect(report.scenarios[0].status).toBe('proven');
  });
});

it('does not blame the description of a skill whose pack file was never read', async () => {
  const { spec } = await scriptedModel(() => 'No.');
  const { json } = await duress(project({ model: spec(), delivery: 'file' }), 'prove backups --reps 2 --json');
  expect(json.scenarios[0].advice).toMatch(/never loaded in 2 .*Deliver it inline/);
});
