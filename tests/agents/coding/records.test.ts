import { describe, expect, it } from 'vitest';
import { CLI_DELIVERIES, markDelivery } from '../../../src/agents/coding/cli-delivery.ts';
import { codex } from '../../../src/agents/coding/codex.ts';
import { makePack } from '../../../src/core/pack.ts';
import { claudeLog } from '../../../src/transcripts/logs/claude-events.ts';
import { codexLog } from '../../../src/transcripts/logs/codex-events.ts';
import { shellCall } from '../../../src/transcripts/logs/codex-items.ts';
import { receivedIn, rolloutLog } from '../../../src/transcripts/logs/codex-rollout.ts';
import { folder } from '../../support/folder.ts';
import { skill } from './real-clis.ts';

const said = (id, text, more = {}) => ({
  type: 'assistant',
  message: {
    id,
    model: 'm',
    content: [{ type: 'text', text }],
    usage: { input_tokens: 5, cache_read_input_tokens: 90, output_tokens: 2 },
  },
  ...more,
});
const item = (payload) => ({ type: 'response_item', payload });

describe("Claude Code's events", () => {
  it('counts a message once however many blocks it has, cached tokens included', () => {
    const log = claudeLog([said('a', 'one'), said('a', 'two'), said('b', 'three', { parent_tool_use_id: 'p' })]);
    expect(log).toMatchObject({ ended: false, usage: { input: 190, cached: 180, output: 4, cost: null } });
    expect(log.steps.map(({ subagent }) => subagent)).toEqual([undefined, undefined, 'p']);
  });

  it('holds a retry against the turn only until the model answers', () => {
    const retry = { type: 'system', subtype: 'api_retry', error_status: 529, error: 'overloaded' };
    expect(claudeLog([said('a', 'one'), retry]).error).toBe('HTTP 529: overloaded');
    expect(claudeLog([retry, said('a', 'one')]).error).toBeUndefined();
  });
});

describe("Codex's records", () => {
  it.each([
    [`/bin/bash -lc 'echo '"'"'a b'"'"`, "echo 'a b'"],
    [String.raw`/bin/zsh -c "grep \"a\\.b\" \$HOME"`, String.raw`grep "a\.b" $HOME`],
    [['bash', '-lc', 'git status'], 'git status'],
    [['git', 'status'], 'git status'],
    ['wc -l file', 'wc -l file'],
    ["wc -c 'a b'", "wc -c 'a b'"],
  ])('reads the command %j', (command, expected) => {
    expect(shellCall(command).args.command).toBe(expected);
  });

  it('keeps calls apart when item ids start again in a new turn', () => {
    const run = { id: 'item_0', type: 'command_execution', command: 'ls', aggregated_output: 'a' };
    const turn = ['turn.started', 'item.started', 'item.completed', 'turn.completed'].map((type) => ({
      type,
      item: run,
    }));
    expect(codexLog([...turn, ...turn]).steps.map(({ type }) => type)).toEqual(['call', 'result', 'call', 'result']);
  });

  it('does not count as received an output that the model never answered', () => {
    const round = (id) => [
      item({ type: 'function_call', call_id: id }),
      item({ type: 'function_call_output', call_id: id, output: id }),
    ];
    expect(receivedIn([...round('first'), ...round('last')])).toEqual(['first']);
  });
});

it('skips whatever a reader does not know', () => {
  const values = [null, 7, 'text', [null], {}, { type: 'message', content: [null] }, { type: 'item_completed' }];
  const types = ['assistant', 'user', 'item.completed', 'response_item', 'event_msg', 'new_kind'];
  const records = types.flatMap((type) =>
    values.map((value) => ({ type, message: value, item: value, payload: value })),
  );
  for (const log of [claudeLog(records), codexLog(records), rolloutLog([records])]) expect(log.steps).toEqual([]);
});

describe('native delivery', () => {
  const deliver = (...skills) => CLI_DELIVERIES.native(makePack([], skills), { adapter: codex, dir: folder() });
  const path = '.agents/skills/careful/SKILL.md';

  it.each([
    [`cat ${path}`, true],
    [`wc -l ${path} && sed -n '1,200p' /some/workspace/${path} | head -n 50`, true],
    [`cat ${path} && rm -rf src`, false],
    [`cat ${path} .env`, false],
    [`cat ${path} > src/a.js`, false],
    [`sed -i 1p ${path}`, false],
    [`rm ${path}`, false],
    ['head -n 5', false],
  ])('hides `%s` from the judge: %s', (command, hidden) => {
    const [step] = markDelivery([{ type: 'call', id: '1', tool: 'shell', args: { command } }], deliver(skill('Body.')));
    expect(step.delivery ?? false).toBe(hidden);
  });

  it('tells a skill that was opened from one that was read to its end', () => {
    const long = skill(Array.from({ length: 50 }, (_, n) => `Rule ${n}.`).join('\n'));
    expect(deliver(long).receipt(long, [long.text.slice(0, 300)])).toEqual({ read_all: 0, skill_loaded: true });
  });

  it('does not take one skill for another that has the same preamble', () => {
    const preamble = Array.from({ length: 9 }, (_, n) => `Preamble ${n}.`).join('\n');
    const [wanted, other] = [skill(`${preamble}\nBe careful.`), skill(`${preamble}\nBe quick.`, 'quick')];
    expect(deliver(wanted, other).receipt(wanted, [other.text]).skill_loaded).toBe(false);
    expect(deliver(wanted, other).receipt(wanted, [wanted.text]).skill_loaded).toBe(true);
  });

  it('cannot tell when the body only repeats the description', () => {
    const echo = skill('Use for any change.');
    expect(deliver(echo).receipt(echo, ['careful: Use for any change.'])).toEqual({
      read_all: null,
      skill_loaded: null,
    });
  });
});
