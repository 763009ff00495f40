import { resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import type { EventSink } from '../core/events.ts';
import type { DryRun, Report } from '../core/report.ts';
import { shellWord } from '../core/words.ts';
import type { RunOptions } from '../runs/context.ts';
import { EXIT, type Io, print } from './io.ts';

/** A flag has the name of the library's option. */
export type Flags<Options = RunOptions> = Options & { json?: boolean };

export function numberFlag(accepts: (value: number) => boolean, what: string): (text: string) => number {
  return (text) => {
    const value = text.trim() ? Number(text) : Number.NaN;
    if (Number.isFinite(value) && accepts(value)) return value;
    throw new InvalidArgumentError(`It must be ${what}.`);
  };
}

export const wholeNumber = numberFlag((value) => Number.isInteger(value) && value > 0, 'a whole number, 1 or more');
export const positiveNumber = numberFlag((value) => value > 0, 'a number above 0');
export const share = numberFlag((value) => value >= 0 && value <= 1, 'a number from 0 to 1');
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Adds flags that several commands share. The help and the reference list them under this heading. */
export function shared(own: Command, heading: string, add: () => Command): Command {
  own.optionsGroup(`${heading}:`);
  return add().optionsGroup('');
}

/** A command, with the flags that all of them take. */
export function command(program: Command, usage: string, description: string): Command {
  const own = program.command(usage).description(description);
  return shared(own, 'Common', () =>
    own
      .option('-C, --dir <folder>', 'work as if started in this folder')
      .option('--config <file>', 'the config (default: the nearest duress.yaml)')
      .option('--json', 'print one JSON value on stdout, and all else on stderr'),
  );
}

export function withModels(own: Command): Command {
  return shared(own, 'Roles', () =>
    own
      .option('--configuration <name>', "one of the config's configurations")
      .option('--agent <type>', "the agent's type: model, claude-code, codex, gemini-cli, acp, http or command")
      .option('--model <model>', "the agent's model, as provider/NAME")
      .option('--judge <model>', 'the judge: provider/NAME, or a coding-agent CLI')
      .option('--customer <model>', 'plays the customer (default: the judge)')
      .option('--author <model>', 'maps, plans, drafts and revises (default: the judge)'),
  );
}

export function withLimits(own: Command): Command {
  return shared(own, 'Limits', () =>
    own
      .option('--concurrency <n>', 'trials at once (default: 4, or 1 for a local model)', wholeNumber)
      .option('--budget <dollars>', 'stop at this cost, over all roles', positiveNumber)
      .option('--token-budget <n>', 'stop at this many tokens, over all roles', wholeNumber),
  );
}

/** The flags of every command that runs trials, but for the reps. */
export function withTrials(own: Command): Command {
  return shared(withLimits(withModels(own)), 'Trials', () =>
    own
      .option(
        '--seed <n>',
        'decides wordings and other draws, but not what a model answers (default: 1)',
        numberFlag(Number.isSafeInteger, 'a whole number'),
      )
      .option('--dry-run', 'show the plan and its estimated cost, and call no model')
      .option('--unconfined', 'run shells even where they cannot be confined'),
  );
}

export function withReps(own: Command): Command {
  return shared(withTrials(own), 'Reps', () =>
    own
      .option('--reps <n>', 'exactly this many for each scenario and arm', wholeNumber)
      .option(
        '--max-reps <n>',
        'stop early when decided, and at the latest here (default: 20, or more for a suite that must hold)',
        wholeNumber,
      ),
  );
}

export type Given<F> = F & { dir: string; signal: AbortSignal; onEvent: EventSink };

/** Calls the library with the flags as its options, and shows its events on stderr meanwhile. */
export async function call<F extends { dir?: string }, T>(
  io: Io,
  flags: F,
  work: (options: Given<F>) => Promise<T>,
): Promise<T> {
  const progress = (await import('./progress.ts')).showProgress(io.stderr);
  try {
    return await work({
      ...flags,
      dir: resolve(io.cwd, flags.dir ?? '.'),
      signal: io.signal,
      onEvent: progress.onEvent,
    });
  } finally {
    progress.stop();
  }
}

function placeOf({ dir, config }: Pick<RunOptions, 'dir' | 'config'>): string {
  return (dir ? ` -C ${shellWord(dir)}` : '') + (config ? ` --config ${shellWord(config)}` : '');
}

/** Calls a function that runs trials, prints its report, and sets the exit code. */
export async function run<F extends Flags<{ dir?: string; config?: string }>>(
  io: Io,
  flags: F,
  work: (options: Given<F>) => Promise<Report | DryRun>,
): Promise<void> {
  const value = await call(io, flags, work);
  const { terminalDryRun, terminalReport } = await import('../report/terminal.ts');
  print(io, flags, value, (screen) =>
    'dry_run' in value ? terminalDryRun(value, screen) : terminalReport(value, screen, placeOf(flags)),
  );
  if (!('dry_run' in value))
    io.exitCode = value.status === 'interrupted' && io.signal.aborted ? EXIT.interrupted : EXIT[value.result];
}
