import type { Command } from 'commander';
import type { ForgetOptions } from '../features/forget/forget.ts';
import { EXIT, type Io, print } from './io.ts';
import { call, command, type Flags } from './options.ts';

export function forgetCommand(program: Command, io: Io): void {
  command(program, 'forget [id...]', "erase a customer's conversations, and every quote of them")
    .option('--matching <text>', 'all that hold this text, such as a name or an email address')
    .option('--name <agent>', "only this agent's (default: all, or in a shared store the config's)")
    .option('--dry-run', 'show what would go, and remove nothing')
    .action(async (ids: string[], flags: Flags<ForgetOptions>) => {
      const { forget } = await import('../features/forget/forget.ts');
      const { terminalForget } = await import('../report/features/forget.ts');
      const forgotten = await call(io, flags, (options) => forget({ ...options, ids }));
      print(io, flags, forgotten, () => terminalForget(forgotten));
      if (forgotten.wiped === false) io.exitCode = EXIT.usage;
    });
}
