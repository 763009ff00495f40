import type { Command } from 'commander';
import type { PruneOptions } from '../features/prune/prune.ts';
import { type Io, print } from './io.ts';
import { call, command, type Flags, numberFlag } from './options.ts';

export function pruneCommand(program: Command, io: Io): void {
  command(program, 'prune', 'remove old runs and imported conversations, but for what an open issue cites')
    .option('--older-than <days>', 'remove what is older: days, or an age such as 12h, 30d or 8w')
    .option('--keep <n>', 'keep the newest n runs, whatever their age', numberFlag(Number.isInteger, 'a whole number'))
    .option('--name <agent>', "only this agent's (default: all, or in a shared store the config's)")
    .option('--dry-run', 'show what would go, and remove nothing')
    .action(async (flags: Flags<PruneOptions>) => {
      const { prune } = await import('../features/prune/prune.ts');
      const { terminalPrune } = await import('../report/features/prune.ts');
      const pruned = await call(io, flags, prune);
      print(io, flags, pruned, () => terminalPrune(pruned));
    });
}
