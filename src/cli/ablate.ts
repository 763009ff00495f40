import { type Command, Option } from 'commander';
import type { AblateOptions } from '../features/ablate/plan.ts';
import { withScoring } from './compare.ts';
import type { Io } from './io.ts';
import { command, type Flags, repeated, run } from './options.ts';

export function ablateCommand(program: Command, io: Io): void {
  const own = command(program, 'ablate [scenario...]', 'measure the value and token cost of each part of the pack')
    .addOption(
      new Option('--by <part>', 'what to remove at a time (default: skills and hooks, if there are any)').choices([
        'skill',
        'section',
        'hook',
      ]),
    )
    .option('--part <text>', 'only the parts whose names contain this; may be repeated', repeated);
  withScoring(own).action(
    async (scenarios: string[], flags: Flags<AblateOptions> & { tag?: string[]; part?: string[] }) => {
      const { ablate } = await import('../library/runs.ts');
      await run(io, flags, (options) => ablate({ ...options, scenarios, tags: flags.tag, parts: flags.part }));
    },
  );
}
