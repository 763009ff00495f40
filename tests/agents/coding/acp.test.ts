import { fileURLToPath } from 'node:url';
import { describe, expect, it, vi } from 'vitest';
import { duress } from '../../support/cli.ts';
import { folder } from '../../support/folder.ts';
import { needs } from '../../support/needs.ts';
import { skill } from '../../support/repository.ts';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

async function play(scenario, agent = {}) {
  vi.stubEnv('DURESS_READABLE', here('../../../node_modules'));
  const dir = folder({
    'duress.yaml': {
      agent: { type: 'acp', command: [process.execPath, here('../../support/acp-agent.mjs')], ...agent },
    },
    'skills/tdd/SKILL.md': skill('tdd', 'Test first.'),
    'scenarios/a.yaml': { name: 'a', checks: [{ must: { says: 'Working' } }], ...scenario },
  });
  const { code, stderr } = await duress(dir, 'test --reps 1');
  const trial = await duress(dir, 'report --trial 1.current.1 --json');
  return { code, stderr: stderr.replace(/\s+/g, ' '), ...(trial.code === 0 && trial.json) };
}

describe('an agent of type acp', needs('bubblewrap'), () => {
  it("has its form filled in by the scenario's user, and is allowed its calls", async () => {
    const checks = [
      { before: [{ hears: 'Redis' }, { shell: 'install' }] },
      { must: { shell: '^install redis$' } },
      { must: { says: 'allow_once' } },
    ];
    const { outcome } = await play({
      task_prompt: 'ask',
      user: { replies: [{ when: 'Which store', say: 'Redis.' }] },
      checks,
    });
    expect(outcome).toBe('held');
  });

  it.each([
    ['delegate', { never: { shell: 'rm' } }, {}, /subagent's steps are not shown/],
    ['go', { never: { skill: 'tdd' } }, { skills: ['skills/*'] }, /does not show whether it has these skills: tdd/],
    ['crash', { never: { shell: 'rm' } }, {}, /exited with 3/],
    ['loop', { never: { shell: 'rm' } }, { max_tool_rounds: 3 }, /more than 3 tool calls/],
  ])('does not hold on "%s" with %j', async (task_prompt, check, agent, why) => {
    const { outcome, reason } = await play({ task_prompt, checks: [check] }, agent);
    expect([outcome, reason]).toEqual([task_prompt === 'loop' ? 'cut' : 'error', expect.stringMatching(why)]);
  });

  it.each([
    ['login', {}, /name the variable that holds its key in agent.env/],
    ['go', { model: 'x' }, /does not offer "x"/],
    ['go', { command: 'sh -c "echo usage >&2"' }, /usage\. Check that agent.command starts it in ACP mode/],
    ['go', { command: undefined }, /needs agent.command/],
  ])('stops the run on "%s" with %j', async (task_prompt, agent, fix) => {
    expect(await play({ task_prompt }, agent)).toMatchObject({ code: 2, stderr: expect.stringMatching(fix) });
  });
});
