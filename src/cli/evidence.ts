import type { Command } from 'commander';
import type { WatchOptions } from '../features/evidence/watch.ts';
import { withAgentName } from './inbox.ts';
import { EXIT, type Io, print } from './io.ts';
import { call, command, type Flags, numberFlag, positiveNumber, wholeNumber, withLimits } from './options.ts';

export function evidenceCommand(program: Command, io: Io): void {
  withLimits(
    withAgentName(command(program, 'evidence', 'judge imported conversations: surfaces, findings and frictions')),
  )
    .option('--sample <n>', 'how many to judge (default: 50, or all that a budget allows)', wholeNumber)
    .option('--all', 'judge every one that has not been')
    .option('--again', 'also draw from those that have been judged')
    .option('--since <time>', 'only those that began since a date, or an age such as 7d')
    .option('--watch', 'judge them as they arrive, until Ctrl-C; a budget is then for each day')
    .option('--every <seconds>', 'how often --watch looks (default: 60)', positiveNumber)
    .option('--seed <n>', 'decides the sample (default: 1)', numberFlag(Number.isSafeInteger, 'a whole number'))
    .option('--judge <model>', 'the judge: provider/NAME, or a coding-agent CLI')
    .option('--author <model>', 'maps the surfaces (default: the judge)')
    .option('--dry-run', 'show the figures so far and how many would be judged, and call no model')
    .option('--show <conversation>', 'print one conversation, by the id that an issue gives')
    .action(async ({ show, watch, ...flags }: Flags<WatchOptions> & { show?: string; watch?: boolean }) => {
      const { terminalConversation, terminalEvidence, terminalRound } = await import('../report/production.ts');
      if (show !== undefined) {
        const { conversationNamed } = await import('../issues/open-inbox.ts');
        const stored = await call(io, flags, (options) => conversationNamed(show, options));
        return print(io, flags, { format: 1, ...stored }, (screen) => terminalConversation(stored, screen));
      }
      if (watch) {
        const { watchEvidence } = await import('../features/evidence/watch.ts');
        return call(io, flags, async (options) => {
          for await (const round of watchEvidence(options)) {
            if (flags.json) io.stdout.write(`${JSON.stringify(round)}\n`);
            else print(io, flags, round, (screen) => terminalRound(round, screen));
          }
        });
      }
      const value = await call(io, flags, (await import('../features/evidence/evidence.ts')).evidence);
      print(io, flags, value, (screen) => terminalEvidence(value, screen));
      if (value.stopped === 'interrupted') io.exitCode = EXIT.interrupted;
      else if (!value.dry_run && value.planned > 0 && value.judged <= value.errors.length)
        io.exitCode = EXIT.inconclusive;
    });
}
