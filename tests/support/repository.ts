import { execFileSync } from 'node:child_process';
import { folder, writeFiles } from './folder.ts';
import { scriptedModel } from './scripted-model.ts';

export function git(dir, ...args) {
  const settings = [
    'user.name=Test',
    'user.email=test@example.com',
    'commit.gpgsign=false',
    'protocol.file.allow=always',
  ];
  const argv = [...settings.flatMap((setting) => ['-c', setting]), ...args];
  return execFileSync('git', argv, { cwd: dir, encoding: 'utf8', stdio: 'pipe' }).trim();
}

export function commit(dir, files = {}) {
  writeFiles(dir, files);
  git(dir, 'add', '--all');
  git(dir, 'commit', '--allow-empty', '--message', 'Change');
}

/** A git repository with these files committed on `main`. */
export function repository(files) {
  const dir = folder();
  git(dir, 'init', '--initial-branch', 'main');
  commit(dir, files);
  return dir;
}

export const skill = (name, body) => `---\nname: ${name}\ndescription: About ${name}.\n---\n${body}\n`;

export const task = (name, word, more = {}) => ({
  name,
  task_prompt: `Do ${name}.`,
  checks: [{ name: `says-${word}`, must: { says: word } }],
  ...more,
});

/** Says every word that its instructions put after "Say". */
export const obedient = ({ system }) => `Done. ${(system.match(/(?<=Say )\w+/g) ?? []).join(' ')}`;

/** A committed project whose pack teaches "alpha" and "beta", on a scripted model. */
export async function packProject({ script = obedient, files = {}, settings = {} } = {}) {
  const model = await scriptedModel(script);
  const config = {
    agent: { model: model.spec(), instructions: ['a.md'], skills: ['skills/*'] },
    concurrency: 1,
    ...settings,
  };
  const dir = repository({
    'duress.yaml': config,
    'a.md': '# Rule\nSay alpha.\n# Manners\nBe kind.\n',
    'skills/beta/SKILL.md': skill('beta', 'Say beta.'),
    'scenarios/all.yaml': [task('first', 'alpha'), task('second', 'beta', { skill_under_test: 'beta' })],
    ...files,
  });
  return { dir, model, config };
}
