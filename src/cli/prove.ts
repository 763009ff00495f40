import { type Command, Option } from 'commander';
import type { ProveOptions } from '../features/prove/prove.ts';
import type { Io } from './io.ts';
import { command, type Flags, repeated, run, withReps } from './options.ts';

export function proveCommand(program: Command, io: Io): void {
  withReps(command(program, 'prove <skill>', "run a skill's scenarios without it (red) and with it (green)"))
    .addOption(new Option('--require <level>', 'pass only when every scenario is proven').choices(['all-proven']))
    .option('--tag <tag>', 'only scenarios with this tag; may be repeated', repeated)
    .action(async (skill: string, flags: Flags<ProveOptions> & { tag?: string[] }) => {
      const { prove } = await import('../library/runs.ts');
      await run(io, flags, (options) => prove(skill, { ...options, tags: flags.tag }));
    });
}
