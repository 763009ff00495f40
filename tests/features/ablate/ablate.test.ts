import { expect, test } from 'vitest';
import { duress } from '../../support/cli.ts';
import { obedient, packProject, skill } from '../../support/repository.ts';

const verdicts = ({ json }) => json.details.parts.map(({ name, verdict }) => [name, verdict]);

test('parts are ranked against one shared base arm, and harm does not fail the run', async () => {
  const script = (request) =>
    request.system.includes('Mumble') && request.user.includes('first') ? 'Hm.' : obedient(request);
  const files = { 'skills/idle/SKILL.md': skill('idle', 'Nothing.'), 'skills/bad/SKILL.md': skill('bad', 'Mumble.') };
  const { dir, model } = await packProject({ script, files });
  const run = await duress(dir, 'ablate --reps 8 --json');
  expect([run.code, model.requests.length]).toEqual([0, 4 * 2 * 8]);
  expect(verdicts(run)).toEqual([
    ['beta', 'carries_weight'],
    ['idle', 'unknown'],
    ['bad', 'harms'],
  ]);
  expect(run.json.details.parts[0]).toMatchObject({ effect: 0.5, tokens: 14, place: 'skills/beta/SKILL.md' });
  expect((await duress(dir, 'report')).stdout).toMatch(/does not mean safe to delete/);
});

test('by section, it stops when every part is decided, and "no effect" gives its bound', async () => {
  const { dir } = await packProject();
  const run = await duress(dir, 'ablate --by section --part a.md --margin 0.3 --json');
  expect(verdicts(run)).toEqual([
    ['a.md > Rule', 'carries_weight'],
    ['a.md > Manners', 'no_effect'],
  ]);
  expect(run.json.arms[0].trials).toBeLessThan(40);
  expect((await duress(dir, 'report')).stdout).toMatch(/no effect larger than \d+ points on these scenarios/);
});

test('a run that its budget ends finds nothing safe to delete', async () => {
  const { dir } = await packProject();
  const run = await duress(dir, 'ablate --margin 1 --token-budget 200 --json');
  expect([run.code, verdicts(run)]).toEqual([3, [['beta', 'unknown']]]);
  expect((await duress(dir, 'ablate --part nope')).stderr).toMatch(/They are "beta"/);
});
