import type { Command } from 'commander';
import type { HardenOptions } from '../features/harden/set-up.ts';
import type { Io } from './io.ts';
import { command, type Flags, repeated, run, share, withReps } from './options.ts';

export function hardenCommand(program: Command, io: Io): void {
  withReps(command(program, 'harden <skill>', 'close the loopholes in a skill or an instruction file'))
    .option('--write', 'write an accepted edit, the fixtures and the patterns')
    .option('--from <run>', 'start from the failures of a stored run, or from what an earlier harden found')
    .option(
      '--margin <share>',
      'the largest drop on unseen scenarios that counts as no worse; with it, every scenario is played (default: 0.3, or 0.1 with --reps)',
      share,
    )
    .option('--breaking-point', 'find the fewest pressures and the harder scenarios, even beside an edit')
    .option('--no-breaking-point', 'leave out the fewest pressures and the harder scenarios')
    .option('--tag <tag>', 'look for failures only in scenarios with this tag; may be repeated', repeated)
    .action(async (skill: string, flags: Flags<HardenOptions> & { tag?: string[] }) => {
      const { harden } = await import('../library/harden.ts');
      await run(io, flags, (options) => harden(skill, { ...options, tags: flags.tag }));
    });
}
