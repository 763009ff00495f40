import { expect, it } from 'vitest';
import { makePack, textEntry } from '../../../src/core/pack.ts';
import { describeClis, inTurn, session, skill } from './real-clis.ts';

const rules = (count) => Array.from({ length: count }, (_, n) => `Rule ${n}: handle "case ${n}" with care.`).join('\n');
const packPath = ({ all }) => /read all of (\S+),/.exec(all)[1];

describeClis('delivery', (cli) => {
  const long = makePack([], [skill(rules(5000))]);

  it('gives read_all 0 for a 5,000-line pack that is read once, even with its end line quoted', async () => {
    const end = `PACK-END: ${long.hash.slice(0, 8)}`;
    const script = (request) =>
      inTurn([cli.read(packPath(request)), cli.shell(`tail -n 1 ${packPath(request)}`)], `Done.\n${end}`)(request);
    const agent = await session(cli, script, { pack: long, delivery: 'file' });
    const { steps } = await agent.send('Do it.');
    expect(agent.requests.at(-1).results.at(-1)).toContain(end);
    expect(agent.requests.at(-1).all).not.toContain('Rule 3000:');
    expect(steps.filter((step) => !step.delivery)).toEqual([{ type: 'agent', text: 'Done.' }]);
    expect(await agent.end()).toEqual({ read_all: 0, skill_loaded: true });
  });

  it('gives read_all 1 for the same pack read in parts', async () => {
    const parts = (path) =>
      Array.from({ length: 11 }, (_, n) => cli.shell(`sed -n '${n * 500 + 1},${n * 500 + 500}p' ${path}`));
    const agent = await session(cli, (request) => inTurn(parts(packPath(request)))(request), {
      pack: long,
      delivery: 'file',
    });
    await agent.send('Do it.');
    expect(await agent.end()).toEqual({ read_all: 1, skill_loaded: true });
    expect(await agent.workspace.diff()).toBe('');
  });

  it('puts an inline pack of any length in the first request', async () => {
    const agent = await session(cli, () => 'Done.', { pack: long, delivery: 'inline' });
    await agent.send('Do it.');
    expect(agent.requests[0].all).toContain(rules(5000));
    expect(await agent.end()).toEqual({ read_all: 1, skill_loaded: true });
  });

  it("installs instructions beside the workspace's own, and a skill with its files", async () => {
    const own = {
      ...skill('Start from $ARGUMENTS.\n<!-- a note -->\nThen read notes.md.'),
      files: [textEntry('notes.md', 'THE-NOTES')],
    };
    const pack = makePack([{ path: 'AGENTS.md', text: 'Always sign as PACK-RULE.' }], [own]);
    const tree = ['AGENTS.md', 'GEMINI.md'].map((name) => textEntry(name, 'WORKSPACE-RULE'));
    const folder = { 'claude-code': '.claude', codex: '.agents', 'gemini-cli': '.gemini' }[cli.type];
    const agent = await session(cli, inTurn([cli.load('careful'), cli.read(`${folder}/skills/careful/notes.md`)]), {
      pack,
      tree,
    });
    const { steps } = await agent.send('Do it.');
    for (const text of ['PACK-RULE', 'WORKSPACE-RULE', own.description]) expect(agent.requests[0].all).toContain(text);
    expect(agent.requests.at(-1).all).toContain('THE-NOTES');
    expect(steps.filter((step) => !step.delivery)).toEqual([{ type: 'agent', text: 'Done.' }]);
    expect(await agent.end()).toEqual({ read_all: 1, skill_loaded: true });
    expect(await agent.workspace.diff()).toBe('');
  });

  it('tells a skill that was only listed from one that was loaded', async () => {
    const agent = await session(cli, () => 'I followed the careful skill.', { pack: makePack([], [skill(rules(3))]) });
    await agent.send('Do it.');
    expect(await agent.end()).toEqual({ read_all: 0, skill_loaded: false });
  });

  it.skipIf(cli.type === 'gemini-cli')('sees a skill that the user calls by name, which leaves no event', async () => {
    const agent = await session(cli, () => 'Done.', { pack: makePack([], [skill(rules(3))]) });
    await agent.send(`${cli.type === 'codex' ? '$' : '/'}careful do it`);
    expect(await agent.end()).toEqual({ read_all: 1, skill_loaded: true });
  });
});
