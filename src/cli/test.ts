import type { Command } from 'commander';
import type { Io } from './io.ts';
import { command, type Flags, repeated, run, withReps } from './options.ts';

export function testCommand(program: Command, io: Io): void {
  withReps(command(program, 'test [scenario...]', 'run scenarios, by file or name, on the agent as it is now'))
    .option('--tag <tag>', 'only scenarios with this tag; may be repeated', repeated)
    .option('--fixtures-only', 'replay the fixtures that harden made, and start no agent')
    .action(async (scenarios: string[], flags: Flags & { tag?: string[] }) => {
      const { test } = await import('../library/runs.ts');
      await run(io, flags, (options) => test({ ...options, scenarios, tags: flags.tag }));
    });
}
