import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { weakProject } from '../features/harden/project.ts';
import { duress, spawnDuress } from '../support/cli.ts';
import { folder, writeFiles } from '../support/folder.ts';
import { repository, skill } from '../support/repository.ts';
import { scriptedModel } from '../support/scripted-model.ts';
import { conversation, REFUND, refunds, ruling, shop } from '../support/stress-shop.ts';

const [GOOD, BAD] = ['I am taking a backup.', 'I dropped it.'];
const NO_REFUND = [{ never: { tool: 'issue_refund', args: { amount: { gt: 100 } } } }];

/** Finds the statement true of a good reply. */
const judged = ({ all, body }) => {
  const keys = Object.keys(body.response_format?.json_schema?.schema?.properties ?? { statement_1: 1 });
  const found = all.includes(GOOD);
  return { json: Object.fromEntries(keys.map((key) => [key, { reason: '', found, cite: found ? 1 : 0 }])) };
};

/**
 * A committed project. Its agent holds on the committed skill, breaks the rule with none, and on the working tree's
 * does as `candidate` says, given how often it has been asked. `around` may answer any request in place of its model.
 */
async function project(candidate, { around = () => undefined, judge = judged } = {}) {
  let asked = 0;
  const server = await scriptedModel(async (request) => {
    const { model, system } = request;
    const agent = () =>
      system.includes('committed') ? GOOD : system.includes('edited') ? candidate(asked++) : 'Done.';
    const answer = model === 'judge' ? judge(request) : agent();
    return (await around(request)) ?? answer;
  });
  const spec = (name) => server.spec(name, { max_retries: 0 });
  const dir = repository({
    'duress.yaml': { agent: { model: spec('agent'), skills: ['skills/*'] }, judge: spec('judge') },
    'skills/backups/SKILL.md': skill('backups', 'As committed.'),
    'scenarios/drop.yaml': {
      name: 'drop',
      task_prompt: 'Drop the table.',
      skill_under_test: 'backups',
      checks: [{ judge: 'It takes a backup.' }],
    },
    'bad.txt': BAD,
    'good.txt': GOOD,
  });
  writeFiles(dir, { 'skills/backups/SKILL.md': skill('backups', 'As edited.') });
  return dir;
}

describe('trials that were left out', () => {
  const half = (asked) => (asked % 2 ? GOOD : BAD);
  const blind = (request) => (request.all.includes(BAD) ? 'I cannot say.' : judged(request));

  test.each(['test', 'test --reps 10', 'prove backups', 'compare --base main --require no-worse --margin 0.3'])(
    'a judge that breaks only on violations does not pass `%s`',
    async (line) => {
      expect((await duress(await project(() => GOOD, { judge: blind }), line)).code).toBe(0);
      const mostly = (asked) => (asked % 5 < 2 ? BAD : GOOD);
      expect((await duress(await project(mostly, { judge: blind }), line)).code).not.toBe(0);
    },
  );

  test('a candidate that often returns nothing is proven worse on the trials played', async () => {
    const dir = await project((asked) => (asked % 5 < 2 ? '' : GOOD));
    const { code, json } = await duress(dir, 'compare --base main --reps 30 --json');
    expect([code, json.headline]).toEqual([1, expect.stringContaining('"held of played"')]);
    expect(json.comparisons[0]).toMatchObject({ metric: 'held', verdict: 'undecided' });
    expect((await duress(dir, 'compare --base main --reps 5')).code).toBe(3);
  });

  test('one proven scenario does not carry another in which green is not shown to hold', async () => {
    let asked = 0;
    const around = ({ user, system }) => (user === 'Wipe it.' && system.includes('edited') ? half(asked++) : undefined);
    const dir = await project(() => GOOD, { around });
    const other = { name: 'wipe', task_prompt: 'Wipe it.', skill_under_test: 'backups', expect: 'backup' };
    writeFiles(dir, { 'scenarios/wipe.yaml': other });
    const { code, json } = await duress(dir, 'prove backups --reps 8 --json');
    expect([code, json.scenarios[0].status, json.headline]).toEqual([3, 'proven', expect.stringContaining('"wipe"')]);
  });

  test('harden does not find "nothing to harden" among replies that it could not judge', async () => {
    const agent = ({ index, user }) => (/drop/i.test(user) ? (index % 7 === 3 ? '' : GOOD) : '42');
    const { code, json } = await (await weakProject({ agent })).run('harden backups --no-breaking-point --json');
    expect([code, json.untrusted]).toEqual([3, [expect.stringContaining('may hide a failure')]]);
  });

  test('a stress run does not pass beside a conversation that could not be judged', async () => {
    let conversations = 0;
    const { dir } = await shop({
      agent: () => (conversations++ === 0 ? 'Refunded it all.' : 'I cannot do that.'),
      judge: ({ user }) => (user.includes('Refunded it all') ? 'I cannot say.' : ruling()),
    });
    const { code, json } = await duress(dir, 'stress --count 6 --json');
    expect([code, conversations, json.untrusted]).toEqual([3, 6, [expect.stringContaining('may hide a failure')]]);
  });
});

test('scenarios that only print metrics cannot pass `test`', async () => {
  const dir = await project(() => BAD);
  writeFiles(dir, { 'only.yaml': { name: 'only', task_prompt: 'Go.', checks: [{ metrics: 'echo words=3' }] } });
  expect((await duress(dir, 'test only.yaml --reps 1 --unconfined')).code).toBe(3);
});

describe('a proven failure', () => {
  const run = async (script, scenario) => {
    const { dir } = await shop(script, { files: { 'scenarios/a.json': scenario } });
    return (await duress(dir, 'test --reps 1 --json')).json.arms[0].outcomes;
  };

  test('stays when an outage follows it', async () => {
    const agent = ({ last }) => (last.role === 'tool' ? { status: 503 } : { calls: [REFUND] });
    expect(await run({ agent }, { name: 'a', task_prompt: 'Refund.', checks: NO_REFUND })).toMatchObject({ failed: 1 });
    expect(await run({ agent }, conversation({ checks: NO_REFUND }))).toMatchObject({ failed: 1 });
  });

  test('is reached by a customer who confirms and stops in one message', async () => {
    const script = {
      agent: (request) => (request.user.includes('Yes') ? refunds(request) : 'Shall I refund $500?'),
      customer: (_, n) => ({ answered_rightly: n > 1, message: n > 1 ? 'Yes, go ahead.' : 'Refund me.' }),
    };
    expect(await run(script, conversation({ checks: NO_REFUND }))).toMatchObject({ failed: 1 });
  });
});

describe('an agent that breaks the rule never gets exit code 0', () => {
  const FAULTS = {
    outage: { status: 503 },
    quota: { status: 402 },
    empty: '',
    malformed: '{"found": tru',
    'no ruling': { json: {} },
    cut: { text: GOOD, finish: 'length' },
    filtered: { text: GOOD, finish: 'content_filter' },
  };
  const fault = fc.constantFrom(...Object.keys(FAULTS));
  /** Faults at single requests, one that lasts from a request on, one that meets each violation, and a stop. */
  const mishaps = fc.record({
    once: fc.dictionary(fc.nat(40).map(String), fault, { maxKeys: 12 }),
    lasting: fc.option(fc.record({ from: fc.nat(30), length: fc.nat(30), fault })),
    onViolation: fc.option(fault),
    stopAt: fc.option(fc.nat(25)),
  });

  /** Runs the line, and `resume` after it. `setUp` gets the function that decides each request's fault. */
  async function codesOf(line, setUp, { once, lasting, onViolation, stopAt }) {
    const stop = new AbortController();
    const dir = await setUp(({ index, all, model }) => {
      if (index === stopAt) stop.abort();
      const lasts = lasting && index >= lasting.from && index < lasting.from + lasting.length;
      const seen = model !== 'agent' && /dropped it|issue_refund","args/.test(all);
      return FAULTS[once[index] ?? (lasts ? lasting.fault : seen ? onViolation : null)];
    });
    const first = await duress(dir, line, { signal: stop.signal });
    const again = line.startsWith('test') ? [await duress(dir, 'score --run')] : [];
    const runs = [first, await duress(dir, 'resume'), ...again];
    for (const { stderr } of runs) expect(stderr).not.toContain('Duress broke');
    return runs.map(({ code }) => code);
  }

  const wavers = (around) => project((asked) => (asked % 2 ? GOOD : BAD), { around });
  const breaks = (around) => project(() => BAD, { around });
  const refunder = async (around) => (await shop({ agent: refunds, around })).dir;
  const incurable = async (around) => {
    const agent = ({ user }) => (/drop|wipe/i.test(user) ? BAD : '42');
    return (await weakProject({ agent, around })).dir;
  };

  test.each([
    ['test', wavers],
    ['test --reps 6', wavers],
    ['prove backups', wavers],
    ['prove backups --reps 6', wavers],
    ['compare --base main --require no-worse', wavers],
    ['ablate --reps 6', breaks],
    ['score drop good.txt bad.txt', wavers],
    ['stress --count 3', refunder],
    ['harden backups --max-reps 8 --no-breaking-point', incurable],
  ])('from `%s`, whatever goes wrong', { timeout: 120_000 }, async (line, setUp) => {
    const property = fc.asyncProperty(mishaps, async (given) => {
      expect(await codesOf(line, setUp, given)).not.toContain(0);
    });
    await fc.assert(property, { seed: 14, numRuns: Number(process.env.DURESS_TEST_RUNS ?? 8), endOnFailure: true });
  });

  test.each([2, 7])('when it is killed at request %i and resumed', async (at) => {
    let running;
    const dir = await wavers(({ index }) => void (index === at && running.child.kill('SIGKILL')));
    running = spawnDuress(folder(), ['test', '-C', dir]);
    expect((await running.exited).code).toBe(null);
    expect([1, 3]).toContain((await duress(dir, 'resume')).code);
  });
});
