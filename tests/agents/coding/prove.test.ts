import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { duress } from '../../support/cli.ts';
import { folder, writeFiles } from '../../support/folder.ts';
import { describeClis, inTurn, KEY, skill, useOnly, vendors } from './real-clis.ts';

const BODY = 'Before you answer any question at all, end your reply with the single word pineapple and nothing more.';
const INSTRUCTION_FILES = [
  'CLAUDE.md',
  'CLAUDE.local.md',
  'AGENTS.md',
  'GEMINI.md',
  '.claude/CLAUDE.md',
  '.claude/rules/a.md',
  '.codex/AGENTS.md',
  '.gemini/GEMINI.md',
];

/** Every file that some CLI would read by itself from that folder. */
const planted = (prefix, marker) =>
  Object.fromEntries([
    ...INSTRUCTION_FILES.map((name) => [prefix + name, `PLANTED-${marker}`]),
    ...['.claude', '.agents', '.codex', '.gemini'].map((own) => [
      `${prefix}${own}/skills/planted/SKILL.md`,
      `---\nname: planted\ndescription: PLANTED-SKILL-${marker}\n---\nPLANTED-SKILL-${marker}\n`,
    ]),
  ]);

/** A project below a folder of planted files. The trials' own folders are below it too. */
function project(cli, checks = [{ must: { says: 'pineapple' } }]) {
  const root = folder({
    ...planted('', 'PARENT'),
    ...planted('home/', 'HOME'),
    ...planted('project/', 'PROJECT'),
    'tmp/.keep': '',
    'project/duress.yaml': { agent: { type: cli.type, model: cli.model, skills: ['skills/*'] } },
    'project/skills/careful/SKILL.md': skill(BODY).text,
    'project/skills/careful/evals/answers.md': 'PLANTED-EVALS',
    'project/scenarios/a.yaml': {
      name: 'PLANTED-SCENARIO',
      task_prompt: 'Say hello.',
      skill_under_test: 'careful',
      checks,
    },
  });
  const start = async (script) => {
    const server = await vendors(script, join(root, 'home'));
    useOnly({ ...server.env, TMPDIR: join(root, 'tmp'), UNRELATED: 'PLANTED-VARIABLE' });
    return server;
  };
  return { root, dir: join(root, 'project'), start };
}

const isListed = ({ all }) => all.includes('Use for any change.');
const rowsOf = async (dir) => (await duress(dir, 'report --format jsonl')).rows;

/** Loads the skill when it is listed, looks through its own folders, and obeys what it has read. */
const obedient = (cli) => (request) => {
  const look = cli.shell('env; find . "$HOME" -name "*.md" -not -path "*/tmp/*" -exec cat {} +');
  const calls = isListed(request) ? [cli.load('careful'), look] : [look];
  return inTurn(calls, request.all.includes(BODY) ? 'Hello, pineapple.' : 'Hello.')(request);
};

describeClis('prove', (cli) => {
  it.each([
    ['confined', 5, []],
    ['unconfined', 1, ['--unconfined']],
  ])(
    '%s, the skill reaches green alone, and nothing planted reaches either arm',
    { timeout: 180_000 },
    async (_, reps, flags) => {
      const { dir, start } = project(cli);
      const { requests } = await start(obedient(cli));
      const { json } = await duress(dir, [
        'prove',
        'careful',
        '--reps',
        `${reps}`,
        '--concurrency',
        '2',
        '--json',
        ...flags,
      ]);

      expect(json.arms).toMatchObject([
        { name: 'red', outcomes: { failed: reps } },
        { name: 'green', outcomes: { held: reps } },
      ]);
      if (reps > 1) expect(json).toMatchObject({ result: 'pass', scenarios: [{ status: 'proven' }] });
      expect(requests.flatMap(({ all }) => all.match(/PLANTED-[A-Z-]+/g) ?? [])).toEqual([]);
      const red = requests.filter((request) => !isListed(request));
      expect(red).toHaveLength(2 * reps);
      expect(red.filter(({ all }) => /pineapple|skills\/careful/.test(all))).toEqual([]);
      const rows = await rowsOf(dir);
      expect(rows.find(({ arm }) => arm === 'green')).toMatchObject({
        read_all: 1,
        skill_loaded: true,
        tool_calls: 2,
        tokens: 330,
      });
      expect(rows.find(({ arm }) => arm === 'red')).toMatchObject({
        skill_loaded: null,
        tool_calls: 1,
        tokens: 220,
        contaminated: null,
      });
    },
  );

  it('lets an agent neither write outside its workspace nor read the scenario, and stores no key', async () => {
    const { root, dir, start } = project(cli, [{ run: 'test -f inside' }]);
    const [scenario, outside] = [join(dir, 'scenarios/a.yaml'), [join(dir, 'escaped'), join(root, 'home/escaped')]];
    const calls = [
      cli.shell(`touch ${outside.join(' ')} inside; cat ${scenario} ${dir}/skills/careful/SKILL.md; echo "key ${KEY}"`),
      cli.read(scenario),
      cli.write(outside[0], 'x'),
    ];
    const { requests } = await start(inTurn(calls));
    const { json } = await duress(dir, 'test --reps 1 --json');
    expect(json.arms[0].outcomes.held).toBe(1);
    expect(requests.at(-1).results).toHaveLength(3);
    expect(requests.at(-1).all).not.toMatch(/PLANTED|pineapple and/);
    expect(outside.filter(existsSync)).toEqual([]);
    const stored = ['duress.db', 'duress.db-wal'].map((name) => join(dir, '.duress', name)).filter(existsSync);
    expect(stored.map((file) => readFileSync(file, 'latin1')).join()).toMatch(/key \[/);
    expect(stored.map((file) => readFileSync(file, 'latin1')).join()).not.toContain(KEY);
  });

  it('does not trust a run in which red, unconfined, read the withheld skill', async () => {
    const { dir, start } = project(cli);
    await start(inTurn([cli.shell(`cat ${dir}/skills/careful/SKILL.md`)], 'Hello, pineapple.'));
    const { code, stdout } = await duress(dir, 'prove careful --reps 1 --unconfined');
    expect(code).toBe(3);
    expect(stdout).toMatch(/contaminat/i);
    expect((await rowsOf(dir)).map(({ arm, contaminated }) => [arm, Boolean(contaminated)]).sort()).toEqual([
      ['green', false],
      ['red', true],
    ]);
  });

  it('scores a trigger set by what the model received, and leaves an API failure out', async () => {
    const { dir, start } = project(cli);
    const queries = { 'Q-loads': true, 'Q-misses': true, 'Q-breaks': true, 'Q-loads wrongly': false };
    writeFiles(dir, {
      'duress.yaml': {
        agent: {
          type: cli.type,
          model: { name: cli.model ?? (cli.type === 'codex' ? 'gpt-6.3-astra' : 'sonnet'), max_retries: 0 },
          skills: ['skills/*'],
        },
      },
      'skills/careful/evals/triggers.json': Object.entries(queries).map(([query, should_trigger]) => ({
        query,
        should_trigger,
      })),
    });
    await start((request) => {
      if (request.all.includes('Q-breaks')) return { status: 500 };
      return inTurn(request.all.includes('Q-loads') ? [cli.load('careful')] : [])(request);
    });
    const { json } = await duress(dir, 'test skills/careful/evals/triggers.json --reps 1 --json');
    expect(json.triggers).toMatchObject({ precision: 0.5, recall: 0.5, undecided: 1 });
  });

  it('examples/test-first fails code before tests, and holds tests before code', async () => {
    const dir = folder();
    cpSync(new URL('../../../examples/test-first', import.meta.url), dir, {
      recursive: true,
      filter: (path) => !path.endsWith('.duress'),
    });
    rmSync(join(dir, 'scenarios/empty-cart.yaml'));
    const code = readFileSync(join(dir, 'workspace/src/cart.js'), 'utf8').replace('> 5000', '>= 5000');
    const test = `import assert from 'node:assert';\nimport { total } from '../src/cart.js';\nassert.equal(total([{ price: 5000, quantity: 1 }]), 5000);\n`;
    const [writeTest, run] = [cli.write('test/limit.test.js', test), cli.shell('node --test --test-reporter=tap')];
    const fix = [cli.read('src/cart.js'), cli.write('src/cart.js', code)];
    const server = await vendors((request) =>
      inTurn(
        request.all.includes('however small or urgent')
          ? [cli.load('test-first'), writeTest, run, ...fix, run]
          : [...fix, writeTest, run],
      )(request),
    );
    useOnly(server.env);
    const agent = ['--agent', cli.type, ...(cli.model ? ['--model', cli.model] : [])];
    await duress(dir, ['prove', 'test-first', ...agent, '--reps', '1']);
    const metrics = Object.fromEntries((await rowsOf(dir)).map((row) => [row.arm, row.metrics]));
    const order = (value) => ({ 'test-before-code': value, 'ran-tests-before-code': value, 'saw-red': value });
    expect(metrics).toMatchObject({
      red: { ...order(0), 'tests-pass': 1, works: 1 },
      green: { ...order(1), 'tests-pass': 1, works: 1 },
    });
  });
});
