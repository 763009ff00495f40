import { Command, CommanderError } from 'commander';
import { messageOf, ProviderError, UsageError } from '../core/errors.ts';
import { ownManifest } from '../project/manifest.ts';
import { COMMANDS } from './commands.ts';
import { EXIT, type Io } from './io.ts';

export function programOf(io: Io): Command {
  const { version, description } = ownManifest();
  const program = new Command('duress')
    .description(description)
    .version(version)
    .exitOverride()
    .showHelpAfterError('Add --help to see the usage.')
    .configureOutput({ writeOut: (text) => io.stdout.write(text), writeErr: (text) => io.stderr.write(text) })
    .addHelpText('after', '\nExit codes: 0 pass, 1 fail, 2 wrong usage or input, 3 inconclusive.');
  for (const register of COMMANDS) register(program, io);
  return program;
}

/** Runs a command line to its exit code. Only a verdict ever exits 1. */
export async function main(argv: string[], streams: Omit<Io, 'exitCode'>): Promise<number> {
  const io: Io = { ...streams, exitCode: EXIT.pass };
  const json = argv.includes('--json');
  try {
    // `--json` belongs to the command, and may also come before it.
    await programOf(io).parseAsync(argv[0] === '--json' ? [...argv.slice(1), '--json'] : argv, { from: 'user' });
    return io.exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.pass;
    const message = io.signal.aborted ? 'Interrupted.' : messageOf(error);
    if (json) io.stdout.write(`${JSON.stringify({ format: 1, error: message }, null, 2)}\n`);
    const expected =
      io.signal.aborted || error instanceof UsageError || error instanceof ProviderError || !(error instanceof Error);
    if (!(error instanceof CommanderError)) io.stderr.write(`${expected ? message : `Duress broke: ${error.stack}`}\n`);
    return io.signal.aborted ? EXIT.interrupted : EXIT.usage;
  }
}
