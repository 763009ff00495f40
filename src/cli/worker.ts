import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { EventSink } from '../core/events.ts';
import { plural } from '../core/words.ts';
import { type Io, print } from './io.ts';
import { command, type Flags, wholeNumber } from './options.ts';

export function workerCommand(program: Command, io: Io): void {
  command(program, 'worker', 'take trials from the shared queue, until Ctrl-C')
    .option('--concurrency <n>', 'trials at once (default: 4)', wholeNumber)
    .option('--unconfined', 'let runs that ask for it run their shells unconfined here')
    .action(async (flags: Flags) => {
      const [{ worker }, { safe }] = await Promise.all([
        import('../runs/workers/worker.ts'),
        import('../report/layout.ts'),
      ]);
      const say = (line: string): void => void io.stderr.write(`${safe(line)}\n`);
      const onEvent: EventSink = (event) => {
        if (event.type === 'worker.ready') say(`Ready for ${plural(event.concurrency, 'trial')} at a time.`);
        if (event.type === 'run.warning') say(event.message);
        if (event.type === 'trial.finished') say(`${event.trial.id}  ${event.trial.scenario}  ${event.trial.outcome}`);
      };
      const done = await worker({ ...flags, dir: resolve(io.cwd, flags.dir ?? '.'), onEvent, signal: io.signal });
      print(io, flags, done, () => `Played ${plural(done.trials, 'trial')}.\n`);
    });
}
