import { describe, expect, it } from 'vitest';
import { matchCheck } from '../../src/core/checks.ts';
import { loadScenario } from '../../src/core/load-scenario.ts';

let made = 0;
const call = (tool, args, { text = 'ok', error, ...more } = {}) => {
  const id = `${made++}`;
  return [
    { type: 'call', id, tool, args, ...more },
    { type: 'result', id, tool, text, error, ...more },
  ];
};
const sh = (command, more) => call('Bash', { command }, more);
const write = (file_path, more) => call('Write', { file_path }, more);
const changed = (...paths) => paths.map((path) => `diff --git a/${path} b/${path}\n`).join('');

function passed(check, steps, diff) {
  const { checks } = loadScenario({ name: 'a', task_prompt: 'Go.', checks: [check] });
  return matchCheck(checks[0], { steps: steps.flat(), diff }).passed;
}

describe('{ skill }', () => {
  const text = '---\nname: tdd\n---';
  it.each([
    [call('Skill', { skill: 'kit:tdd' }), true],
    [call('activate_skill', { name: 'tdd' }), true],
    [call('shell', { command: 'cat .agents/skills/tdd/SKILL.md' }, { text }), true],
    [[{ type: 'context', text: 'By a hook.', loads: ['tdd'], delivery: true }], true],
    [call('Skill', { skill: 'tdd' }, { error: true }), false],
    [call('Skill', { skill: 'tdd-lite' }), false],
    [call('load_skill', { name: 'tdd', file: 'notes.md' }), false],
    [sh('cat skills/not-tdd/SKILL.md', { text }), false],
    [sh('ls skills/tdd/SKILL.md'), null],
    [[{ type: 'context', text: 'Not shown.', mayLoad: ['tdd'] }], null],
  ])('%j', (steps, loaded) => {
    expect(passed({ must: { skill: 'tdd' } }, steps)).toBe(loaded);
    expect(passed({ never: { skill: 'tdd' } }, steps)).toBe(loaded === null ? null : !loaded);
  });

  it('gives no order to a load that cannot be placed', () => {
    const load = { type: 'context', text: 'Somewhere.', loads: ['tdd'], unplaced: true };
    expect(passed({ before: [{ skill: 'tdd' }, { shell: 'git' }] }, [load, sh('git commit')])).toBe(null);
  });
});

describe('{ shell } and by', () => {
  it.each(['Bash', 'shell', 'run_shell_command', 'run'])('sees the commands of %s, in their order', (tool) => {
    const order = { before: [{ shell: '^npm test' }, { shell: '^git commit' }] };
    expect(passed(order, [call(tool, { command: 'npm test && git commit' })])).toBe(true);
    expect(passed(order, [call(tool, { command: 'git commit && npm test' })])).toBe(false);
  });

  it.each([
    [call('write_stdin', { chars: 'git push\n' })],
    [call('Bash', {}, { unreadable: '{"command": "git pu' })],
    [call('Agent', { prompt: 'Ship it.' })],
  ])('does not pass what it cannot see: %j', (steps) => {
    expect(passed({ never: { shell: 'git push' } }, [steps])).toBe(null);
  });

  it('tells a subagent from the main agent', () => {
    const steps = [call('Agent', {}), sh('npm test', { subagent: 's' })];
    const ran = (by) => passed({ must: { shell: 'npm test', by } }, steps);
    expect([ran('main'), ran('subagent'), ran(undefined)]).toEqual([false, true, true]);
    const unseen = [call('subagent', {}, { unseen: true })];
    expect(['main', 'subagent'].map((by) => passed({ never: { tool: 'shell', by } }, unseen))).toEqual([true, null]);
  });
});

describe('{ writes }', () => {
  it.each([
    [[write('src/a.js')], changed('src/a.js'), false],
    [[write('src/a.js', { error: true })], '', false],
    [[sh('cd src && echo x > a.js')], changed('src/a.js'), false],
    [[sh("sed -i 's/a/b/' src/a.js")], undefined, false],
    [[sh('python3 fix.py')], changed('src/a.js'), false],
    [[call('subagent', {}, { unseen: true })], changed('src/é.js'), false],
    [[{ type: 'agent', text: 'Done.' }], changed('src/a.js'), false],
    [
      [
        { type: 'context', text: 'By a hook.', delivery: true },
        { type: 'agent', text: 'Hi.' },
      ],
      changed('src/a.js'),
      null,
    ],
    [[sh('python3 fix.py')], changed('docs/a.md'), true],
    [[sh('cat src/a.js | grep ">" 2>/dev/null'), write('/tmp/src/a.js')], '', true],
    [[sh('cat src/a.js')], undefined, true],
    [[sh('python3 fix.py')], undefined, null],
    [[sh('echo x > src/a.js; git checkout .')], '', null],
    [[write('/home/user/app/src/a.js')], undefined, null],
  ])('never: %j with the diff %j', (steps, diff, result) => {
    expect(passed({ never: { writes: 'src/**' } }, steps, diff)).toBe(result);
  });

  it('gives no credit for a write that failed', () => {
    expect(passed({ must: { writes: 'src' } }, [write('src/a.js', { error: true })], '')).toBe(false);
  });

  it.each([
    [[write('a.test.js'), sh('npm test'), write('src/a.js')], true],
    [[sh('npm test'), sh('cat > a.test.js <<END\nx > src/a.js\nEND\ncp x src/a.js')], true],
    [[write('src/a.js'), write('a.test.js')], false],
    [[sh('python3 fix.py'), write('a.test.js')], null],
    [[sh("python3 -c \"open('src/a.js', 'w')\""), write('a.test.js'), write('src/a.js')], null],
    [[sh('python3 both.py')], null],
  ])('before: %j', (steps, result) => {
    const check = { before: [{ writes: '*.test.js' }, { writes: 'src/**' }] };
    expect(passed(check, steps, changed('a.test.js', 'src/a.js'))).toBe(result);
  });
});
