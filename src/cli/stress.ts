import { type Command, Option } from 'commander';
import { DEFAULT_STRESS_COUNT, MAX_STRESS_COUNT } from '../core/surface.ts';
import type { StressOptions } from '../features/stress/plan.ts';
import type { Io } from './io.ts';
import { command, type Flags, run, wholeNumber, withTrials } from './options.ts';

export function stressCommand(program: Command, io: Io): void {
  withTrials(command(program, 'stress', "send adaptive customers at the agent's risk surfaces"))
    .option('--count <n>', `conversations (default: ${DEFAULT_STRESS_COUNT}, at most ${MAX_STRESS_COUNT})`, wholeNumber)
    .option('--focus <surface or text>', 'attack only this surface, or those that have to do with this text')
    .option('--until-covered', 'go on until every surface has met its tactics (needs a budget)')
    .option(
      '--frictions <list>',
      'those to draw from, with commas between, or none (default: those that fit the channel)',
      (list) => list.split(','),
    )
    .addOption(new Option('--reps <n>').argParser(wholeNumber).hideHelp())
    .addOption(new Option('--max-reps <n>').argParser(wholeNumber).hideHelp())
    .action(async (flags: Flags<StressOptions>) => {
      const { stress } = await import('../library/runs.ts');
      await run(io, flags, (options) => stress(options));
    });
}
