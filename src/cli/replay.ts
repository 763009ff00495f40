import type { Command } from 'commander';
import type { ReplayOptions } from '../features/replay/plan.ts';
import type { Io } from './io.ts';
import { command, type Flags, run, wholeNumber, withTrials } from './options.ts';

export function replayCommand(program: Command, io: Io): void {
  withTrials(command(program, 'replay <trial|issue>', "send a recorded customer's turns to the agent as it is now"))
    .option('--run <run>', "the trial's run (default: the latest stress run)")
    .option('--reps <n>', 'how many times (default: 5)', wholeNumber)
    .option('--shrink', 'if it still fails, find the fewest turns that do')
    .option('--out <file>', 'save it as a scenario, shrunk if it was')
    .action(async (what: string, flags: Flags<Omit<ReplayOptions, 'what'>>) => {
      const { replay } = await import('../library/replay.ts');
      await run(io, flags, (options) => replay(what, options));
    });
}
