import { posix } from 'node:path';
import { findSkill } from '../../core/pack.ts';
import type { Case } from '../../core/plan.ts';
import type { Trial } from '../../core/trial.ts';
import type { Run } from '../../store/runs.ts';

/** Names come from files and from models, and the line is pasted into a shell. */
function quoted(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** What a scenario or skill is selected by. `--` keeps one that starts with a dash from being read as a flag. */
function line(
  command: string,
  target: string | undefined,
  flags: Record<string, string | number | true | undefined>,
): string {
  const options = Object.entries(flags).flatMap(([key, value]) => {
    const flag = `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return value === undefined ? [] : value === true ? [flag] : [flag, String(value)];
  });
  const words =
    target === undefined ? options : target.startsWith('-') ? [...options, '--', target] : [target, ...options];
  return ['duress', command, ...words.map(quoted)].join(' ');
}

/**
 * The command that plays a trial's scenario again from the project's folder, as far as the trial's rep, which then
 * has the same opening. A stress test's conversation is in no file until it is saved.
 */
export function rerunCommand(
  { id, plan }: Run,
  { scenario, source }: Case,
  { id: trial, rep, outcome }: Trial,
): string | null {
  if (plan.supplied) return null;
  const { kind, given, seed, arms } = plan;
  const settings = plan.settings as { skill?: string; target?: { path: string } } | null;
  const flags = { ...given, reps: rep, seed: seed === 1 ? undefined : seed };
  if (kind === 'stress') {
    if (outcome !== 'failed') return line(kind, undefined, { ...given, count: 1, focus: scenario.surface });
    return `${line('save', trial, { run: id })} && ${line('test', undefined, { ...given, tag: 'stress' })}`;
  }
  if (kind === 'replay') return line(kind, trial, { ...flags, run: id });
  if (kind === 'harden') return line(kind, settings?.target?.path, { ...flags, reps: undefined });
  if (kind === 'prove') {
    const skill = arms.map(({ pack }) => findSkill(pack, settings?.skill)).find(Boolean);
    return line(kind, skill && posix.dirname(skill.path), flags);
  }
  // A name is found only among the project's own scenarios, so one from a file elsewhere goes by that file.
  const file = source.replace(/:\d+$/, '');
  return line(kind, given?.scenariosFrom || /(^|\/)(scenarios|evals)\//.test(file) ? scenario.name : file, flags);
}
