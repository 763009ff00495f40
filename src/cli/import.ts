import type { Command } from 'commander';
import { UsageError } from '../core/errors.ts';
import type { ImportOptions } from '../production/import.ts';
import { EXIT, type Io, print } from './io.ts';
import { call, command, type Flags } from './options.ts';

export function importCommand(program: Command, io: Io): void {
  command(program, 'import [file...]', 'store production conversations from files, folders or standard input (-)')
    .option('--name <agent>', "the agent that held them (default: the config's)")
    .option('--redact-personal', 'also hide contact details, account numbers, and name and address fields')
    .action(async (given: string[], flags: Flags<Omit<ImportOptions, 'files'>>) => {
      const [{ importFiles }, { terminalImport }] = [
        await import('../production/import.ts'),
        await import('../report/production.ts'),
      ];
      const files = given.length === 0 && !('isTTY' in io.stdin && io.stdin.isTTY) ? ['-'] : given;
      const imported = await call(io, flags, (options) => importFiles({ ...options, files, stdin: io.stdin }));
      const { conversations, duplicates, extended, skipped, interrupted } = imported;
      if (conversations + duplicates + extended === 0 && !interrupted) {
        const cause = skipped > 0 ? 'every record was skipped, as said above' : `${files[0]} holds no conversation`;
        throw new UsageError(`Nothing was imported: ${cause}.`);
      }
      print(io, flags, imported, (screen) => terminalImport(imported, screen));
      if (interrupted) io.exitCode = EXIT.interrupted;
    });
}
