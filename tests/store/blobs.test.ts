import { expect, test } from 'vitest';
import { withStore } from '../../src/store/open-store.ts';
import { removeRuns } from '../../src/store/prune.ts';
import { loadRun } from '../../src/store/runs.ts';
import { duress } from '../support/cli.ts';
import { writeFiles } from '../support/folder.ts';
import { packProject, task } from '../support/repository.ts';

test('a file is stored once, and goes with the last run that has it', async () => {
  const scenarios = [task('first', 'alpha', { workspace: '../repo' })];
  const files = { 'repo/kept.txt': 'kept', 'repo/edited.txt': 'before', 'scenarios/all.yaml': scenarios };
  const { dir } = await packProject({ files });
  const play = async () => (await duress(dir, 'test --reps 1 --unconfined --json')).json.run;
  const first = await play();
  writeFiles(dir, { 'repo/edited.txt': 'after' });
  const second = await play();
  await withStore({ dir }, async (db) => {
    const copies = async () => {
      const blobs = await db.selectFrom('blobs').select('body').execute();
      return ['kept', 'before', 'after'].map((text) => blobs.filter(({ body }) => body.includes(btoa(text))).length);
    };
    expect(await copies()).toEqual([1, 1, 1]);
    await removeRuns(db, [first]);
    expect(await copies()).toEqual([1, 0, 1]);
    const { workspace } = (await loadRun(db, second)).plan.cases[0];
    expect(workspace.map(({ base64 }) => atob(base64))).toEqual(['after', 'kept']);
  });
});
