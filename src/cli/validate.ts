import type { Command } from 'commander';
import { plural } from '../core/words.ts';
import { EXIT, type Io, print } from './io.ts';
import { call, command, type Flags, withModels } from './options.ts';

export function validateCommand(program: Command, io: Io): void {
  withModels(command(program, 'validate [path...]', 'check every file without calling a model'))
    .option('--live', "also make one small call to each role's model")
    .action(async (paths: string[], flags: Flags) => {
      const { validate } = await import('../features/validate/validate.ts');
      const found = await call(io, flags, (options) => validate({ ...options, paths }));
      const { valid, config, errors, warnings } = found;
      const { liveLines } = await import('../report/live.ts');
      // A failed call is shown in its place, below.
      for (const line of [...(found.live ? [] : errors), ...warnings.map((warning) => `Warning: ${warning}`)])
        io.stderr.write(`${line}\n`);
      const files = [
        plural(found.instructions, 'instruction file'),
        plural(found.skills, 'skill'),
        plural(found.scenarios, 'scenario'),
      ];
      const summary = valid
        ? `Valid: ${[config ?? [], files].flat().join(', ')}.`
        : `Not valid: ${plural(errors.length, 'error')}.`;
      print(io, flags, found, () => `${[...liveLines(found.live ?? []), summary].join('\n')}\n`);
      if (!valid) io.exitCode = EXIT.usage;
    });
}
