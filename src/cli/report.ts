import { createWriteStream, mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import { UsageError } from '../core/errors.ts';
import { FORMATS, type Format, type FormatName } from '../report/formats.ts';
import type { ReportOptions } from '../report/stored-run.ts';
import { type Io, screenOf } from './io.ts';
import { call, command, type Flags } from './options.ts';

type ReportFlags = Flags<ReportOptions> & { format?: FormatName; out?: string; trial?: string };

function trialFormat(id: string, format: FormatName): Format {
  if (format !== 'terminal' && format !== 'json')
    throw new UsageError('--trial has the formats terminal and json. Pick one.');
  return async function* (stored, screen) {
    const attempts = await (await import('../report/stored-run.ts')).trialOf(stored, id);
    const { terminalTrial } = await import('../report/terminal-trial.ts');
    if (format === 'json') yield `${JSON.stringify(attempts.at(-1), null, 2)}\n`;
    else yield attempts.map((trial) => terminalTrial(trial, screen)).join('\n');
  };
}

async function write(text: AsyncIterable<string>, file: string | undefined, { stdout }: Io): Promise<void> {
  try {
    if (file) mkdirSync(dirname(file), { recursive: true });
    await pipeline(text, file ? createWriteStream(file) : stdout, { end: Boolean(file) });
  } catch (error) {
    const { code, syscall, message } = error as NodeJS.ErrnoException;
    if (code === 'EPIPE') return;
    throw file && syscall ? new UsageError(`${file}: cannot be written: ${message}. Choose another --out.`) : error;
  }
}

export function reportCommand(program: Command, io: Io): void {
  const formats = Object.keys(FORMATS);
  command(program, 'report [run]', 'show a stored run (default: the latest)')
    .addOption(new Option('--format <format>', 'what to write (default: terminal)').choices(formats))
    .option('--out <file>', 'write it to this file')
    .option('--trial <id>', 'show one trial with its transcript, such as 1.red.3')
    .action((run: string | undefined, flags: ReportFlags) =>
      call(io, flags, async (options) => {
        const { json, out, trial, format = json ? 'json' : 'terminal' } = flags;
        if (json && format !== 'json' && !out)
          throw new UsageError(`--json and --format ${format} both want stdout. Drop one, or add --out.`);
        const render: Format = trial ? trialFormat(trial, format) : FORMATS[format];
        const { withStoredRun } = await import('../report/stored-run.ts');
        await withStoredRun({ ...options, run }, async (stored) => {
          const file = out && resolve(options.dir, out);
          await write(render(stored, file ? { colour: false, width: 100 } : screenOf(io.stdout)), file, io);
          if (file) io.stderr.write(`Wrote ${out}.\n`);
          if (file && json) await write(FORMATS.json(stored), undefined, io);
        });
      }),
    );
}
