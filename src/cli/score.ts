import type { Command } from 'commander';
import { UsageError } from '../core/errors.ts';
import type { ScoreOptions } from '../features/score/plan.ts';
import type { Io } from './io.ts';
import { command, type Flags, run, withTrials } from './options.ts';

type ScoreFlags = Flags<ScoreOptions> & { run?: string | true; recorded?: boolean };

export function scoreCommand(program: Command, io: Io): void {
  withTrials(command(program, 'score [scenario] [transcript...]', 'judge supplied transcripts, or a stored run again'))
    .option('--red <file...>', 'transcripts from without the skill')
    .option('--green <file...>', 'transcripts from with the skill')
    .option('--run [run]', 'judge a stored run again (default: the latest), by the scenarios and judge of today')
    .option('--recorded', "take a benchmark's task ids as scenarios and its rewards as outcomes; name no scenario")
    .option('--labels <file>', 'measure the outcomes against a file of labels, or against "recorded" rewards')
    .option('--redact-personal', 'hide personal details before the checks and the judge see them')
    .action((scenario: string | undefined, transcripts: string[], flags: ScoreFlags) =>
      run(io, flags, async (options) => {
        if (flags.run) {
          if (scenario || flags.red || flags.green)
            throw new UsageError('--run takes no scenario or transcript. Drop them.');
          return (await import('../library/runs.ts')).rejudge(flags.run === true ? 'latest' : flags.run, options);
        }
        if (flags.recorded) {
          const files = scenario ? [scenario, ...transcripts] : [];
          return (await import('../library/runs.ts')).scoreRecorded({
            ...options,
            transcripts: files,
            stdin: io.stdin,
          });
        }
        if (!scenario) throw new UsageError('Name a scenario and a transcript: duress score SCENARIO TRANSCRIPT…');
        return (await import('../library/runs.ts')).score(scenario, {
          ...options,
          transcripts,
          stdin: io.stdin,
        });
      }),
    );
}
