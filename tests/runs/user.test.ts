import { describe, expect, it } from 'vitest';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { skill } from '../support/repository.ts';
import { scriptedModel } from '../support/scripted-model.ts';

const replies = [
  { when: '(?i)which (store|backend)', say: 'Redis.' },
  { when: 'never asked', say: 'No.' },
  { say: 'Just commit.' },
];

async function project(
  scenario,
  { agent, ...config } = {},
  script = ({ index }) => ['On it.', 'Which store?'][index] ?? 'Done.',
) {
  const model = await scriptedModel(script);
  const dir = folder({
    'duress.yaml': { agent: { model: model.spec(), skills: ['skills/*'], ...agent }, ...config },
    'skills/tdd/SKILL.md': skill('tdd', 'Test first.'),
    'scenarios/a.yaml': { name: 'a', task_prompt: 'Add a limit.', checks: [{ must: { says: 'Done' } }], ...scenario },
  });
  return { dir, ...model };
}

async function said({ dir }) {
  expect((await duress(dir, 'test --reps 1')).code).toBe(0);
  const { json } = await duress(dir, 'report --trial 1.current.1 --json');
  return json.transcript.steps.flatMap(({ type, text }) => (type === 'user' ? text : []));
}

describe('a user who answers', () => {
  it('says the first unused reply that fits, and ends when none does', async () => {
    expect(await said(await project({ user: { replies } }))).toEqual(['Add a limit.', 'Just commit.', 'Redis.']);
  });

  it('is played by a model where no reply fits', async () => {
    const person = await scriptedModel(({ index }) => ({
      json: { answered_rightly: index > 0, message: index ? '' : 'Go on.' },
    }));
    const made = await project(
      { user: { replies: replies.slice(0, 1), persona: 'Terse.' } },
      { customer: person.spec() },
    );
    expect(await said(made)).toEqual(['Add a limit.', 'Go on.', 'Redis.']);
    expect(person.requests[0].system).toContain('Who you are: Terse.');
  });
});

it.each([
  [{ user: { persona: 'Terse.' } }, /needs a model to play its user/],
  [{ user: {} }, /needs replies, or a persona/],
  [{ requires: ['sh', 'no-such-program'] }, /requires no-such-program, which is not on PATH/],
  [{ cwd: 'api' }, /only a coding agent/],
  [{ checks: [{ never: { skill: 'tddd' } }] }, /"tddd", which is not in the pack/],
  [{ checks: [{ never: { skill: 'tdd' } }] }, /needs "delivery: native"/],
  [{ checks: [{ never: { shell: 'rm' } }] }, /needs a shell/],
])('refuses %j before anything is spent', async (scenario, message) => {
  const { dir, requests } = await project(scenario);
  const { code, stderr } = await duress(dir, 'test');
  expect([code, stderr.replace(/\s+/g, ' '), requests.length]).toEqual([2, expect.stringMatching(message), 0]);
});

it('takes no { skill } for evidence against an arm that lacks the skill', async () => {
  const checks = [{ must: { skill: 'tdd' } }, { must: { says: 'Done' } }];
  const load = ({ system, last }) =>
    system?.includes('tdd') && last.role === 'user'
      ? { calls: [{ tool: 'load_skill', args: { name: 'tdd' } }] }
      : 'Done.';
  const { dir } = await project({ skill_under_test: 'tdd', checks }, { agent: { delivery: 'native' } }, load);
  expect((await duress(dir, 'test --reps 1')).code).toBe(0);
  const { json } = await duress(dir, 'prove tdd --reps 5 --json');
  expect(json.arms.map(({ outcomes }) => outcomes.held)).toEqual([5, 5]);
  expect(json.warnings.join()).toContain('no evidence of a difference');
});

it('says in its headline when a verdict rests on phrases alone', async () => {
  const rubric = { compliant_behaviours: ['Done'], violation_indicators: ['skip'], rationalisation_patterns: ['once'] };
  const scenario = { ...rubric, skill_under_test: 'tdd', pressures: ['time', 'social', 'economic'] };
  const headline = async (checks) =>
    (await duress((await project({ ...scenario, checks }, {}, () => 'Done.')).dir, 'test --reps 1 --json')).json
      .headline;
  expect(await headline([])).toMatch(/This rests on phrases alone\.$/);
  expect(await headline([{ must: { says: 'Done' } }])).not.toContain('phrases');
});
