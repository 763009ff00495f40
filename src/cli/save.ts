import { dirname } from 'node:path';
import type { Command } from 'commander';
import { shellWord } from '../core/words.ts';
import type { Saved, SaveOptions } from '../features/stress/save.ts';
import { EXIT, type Io, print } from './io.ts';
import { call, command, type Flags } from './options.ts';

function lineOf({ trial, path, status, problem }: Saved['files'][number]): string {
  if (status === 'saved') return `${trial}: saved with its twin in ${path}`;
  if (status === 'exists') return `${trial}: ${path} exists already, and was left alone`;
  return `${trial}: not saved, since no legitimate twin could be drafted. Try again, or with another --author. ${problem}`;
}

export function saveCommand(program: Command, io: Io): void {
  command(program, 'save [trial...]', "keep a stress run's failures as scenarios, each with a legitimate twin")
    .option('--run <run>', 'the stress run (default: the latest)')
    .option('--out <folder>', "where to write (default: the project's scenarios)")
    .option('--author <model>', 'drafts the twins (default: the judge)')
    .action(async (trials: string[], flags: Flags<SaveOptions>) => {
      const { saveFailures } = await import('../features/stress/save.ts');
      const { page, safe } = await import('../report/layout.ts');
      const saved = await call(io, flags, (options) => saveFailures({ ...options, trials }));
      const kept = saved.files.filter(({ status }) => status !== 'no_twin');
      // The folder is named, since the config may not list it.
      const next = kept
        .slice(0, 1)
        .map(({ path }) => `Read each twin, then run them with: duress test ${shellWord(dirname(path))} --tag stress`);
      print(io, flags, saved, () => page([saved.files.map((file) => safe(lineOf(file))), next]));
      if (kept.length < saved.files.length) io.exitCode = EXIT.inconclusive;
    });
}
