import { type Command, Option } from 'commander';
import type { CompareOptions } from '../features/compare/plan.ts';
import type { Io } from './io.ts';
import { command, type Flags, positiveNumber, repeated, run, share, shared, withReps } from './options.ts';

/** The flags that `compare` and `ablate` share. */
export function withScoring(own: Command): Command {
  return shared(withReps(own), 'Scoring', () =>
    own
      .option('--margin <share>', 'the largest change in the hold rate that counts as none (default: 0.1)', share)
      .option('--reuse', 'let M and N use stored trials')
      .option('--no-reuse', 'play every trial afresh, even with --affected')
      .option('--max-age <days>', 'reuse no trial older than this (default: 7)', positiveNumber)
      .option('--tag <tag>', 'only scenarios with this tag; may be repeated', repeated),
  );
}

export function compareCommand(program: Command, io: Io): void {
  const own = command(
    program,
    'compare [scenario...]',
    'tell whether a change to the instructions made the agent worse',
  )
    .option('--base <ref>', 'arm M: the pack at this ref, or an http agent at this URL (default: the working tree)')
    .option(
      '--candidate <ref>',
      'arm T: the pack at this ref, or an http agent at this URL (default: the working tree)',
    )
    .option('--affected', 'play only what the change can reach, and a sample of the rest')
    .option('--without <skill>', 'make T by deleting this skill from M')
    .option('--bare', 'add arm N, the unaided model')
    .option('--base-configuration <name>', 'the configuration of M')
    .option('--candidate-configuration <name>', 'the configuration of T')
    .option('--scenarios-from <ref>', 'take the scenarios, their scorers and the judge from this ref')
    .addOption(new Option('--rule <rule>', 'what decides (default: confirm)').choices(['confirm', 'every-metric']))
    .addOption(new Option('--require <proof>', 'pass only on proof that T is within the margin').choices(['no-worse']));
  withScoring(own).action(async (scenarios: string[], flags: Flags<CompareOptions> & { tag?: string[] }) => {
    const { compare } = await import('../library/runs.ts');
    await run(io, flags, (options) => compare({ ...options, scenarios, tags: flags.tag }));
  });
}
