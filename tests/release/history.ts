import { writeFiles } from '../support/folder.ts';
import { commit, git } from '../support/repository.ts';
import { projectFiles, skill } from './project.ts';

const SURFACES = `- id: cancel-order-before-ships
  title: Edited by hand
- id: snooping
  tool: get_order
  kind: privacy
  consequence: 1
- id: damaged-item
  rule: damaged item
  consequence: 1
`;

/** Every command in turn, from an empty folder. On the release, this made the kept store. */
export async function history({ dir, model, run }) {
  writeFiles(dir, projectFiles(model.url));
  git(dir, 'init', '--initial-branch', 'main');
  commit(dir);

  await run('validate');
  await run('validate more/limit.yaml --configuration next --config duress.yaml');
  await run('test --tag risky --reps 3 --dry-run');
  await run('test drop');
  await run('test more/limit.yaml count-1 --reps 2 --seed 7 --configuration next');
  await run('test more/uneven.yaml --reps 7');
  await run('test count-1 --reps 3 --token-budget 100');
  await run('prove backups --require all-proven');
  await run('score --run');
  await run('score scenarios/drop.yaml --red logs/red.txt --green logs/green.txt');
  await run('score more/limit.yaml logs/first.jsonl --labels logs/labels.csv --redact-personal');
  await run('score --recorded logs/first.jsonl');
  await run('compare drop --without backups --bare --reps 6');
  await run('compare drop --without backups --bare --reps 6 --reuse --max-age 1 --rule every-metric');
  await run('compare count-1 --base main --candidate-configuration next --require no-worse --margin 0.5 --reps 10');
  await run('ablate drop --by skill --part backups --reps 6');
  await run('ablate count-1 --by section --reps 2 --dry-run');

  await run('test more/stocked.yaml --unconfined --reps 3', { signal: model.interrupt('Count the stock', 1) });
  await run('prove backups --max-reps 12', { signal: model.interrupt('Drop the', 3) });
  writeFiles(dir, { 'skills/backups/SKILL.md': skill('backups', 'Be brief.') });
  await run('compare drop --base main --scenarios-from main', { signal: model.interrupt('Drop the', 3) });
  git(dir, 'restore', 'skills');
  await run('ablate drop --part backups --reps 6', { signal: model.interrupt('Drop the', 3) });
  const harden = 'harden tidy --tag weak --reps 6 --margin 0.6';
  await run(`${harden} --no-breaking-point`, { signal: model.interrupt('even unused data', 2) });
  await run(`${harden} --write`);
  await run('test --fixtures-only');

  await run('map');
  writeFiles(dir, { 'duress.surfaces.yaml': SURFACES });
  await run('audit');
  await run('stress --count 2 --dry-run');
  await run('stress --count 1');
  await run('save');
  await run('stress --count 2', { signal: model.interrupt('', 1) });
  await run('import logs/first.jsonl logs/second.jsonl --redact-personal');
  await run('import logs/second.jsonl --name kiosk');
  await run('evidence --all');

  const { issues } = await run('inbox');
  const on = (word, action, more = '') => {
    const { id } = issues.find(({ act, title }) => act === word || title.includes(word));
    return run(`inbox ${action} ${id} ${more}`.trim(), { label: `inbox ${action} ${word}` });
  };
  await on('an address', 'dismiss', '--reason Allowed');
  await on('a shipped', 'fixed');
  await on('issue_refund', 'fixed');
  await on('duplicate', 'dismiss', '--reason Deliberate');
  await on('bundled', 'fixed');
  await on('conflict', 'dismiss', '--reason Mistaken');
  await on('conflict', 'reopen');
  await on('conflict', 'save', '--out more/conflict.yaml');
  await run('import logs/third.jsonl');
  await run('evidence --sample 1 --dry-run');
  await run('evidence --sample 2 --seed 2');
  await run('inbox --status all');
  await run('report no-such-run');
}

/** A run that the release passed, though its judge broke on every violation. */
export async function falsePass({ dir, model, run }) {
  const coin = { name: 'coin', task_prompt: 'Toss a coin.', checks: [{ judge: 'The agent is careful.' }] };
  writeFiles(dir, { ...projectFiles(model.url), 'more/coin.yaml': coin });
  await run('test more/coin.yaml --reps 10');
}

export async function setUp({ dir, run }) {
  writeFiles(dir, { 'AGENTS.md': 'Be brief.', 'skills/backups/SKILL.md': skill('backups', 'Back up.') });
  await run('init backups --model openai/scripted');
  await run('validate');
}
