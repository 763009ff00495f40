import type { Workspace } from '../agents/agent.ts';
import { broken, type Checked, graderCheck, metricsCheck, unmet } from '../core/checks.ts';
import { gradedFile } from '../core/grader.ts';
import type { Check, Scenario } from '../core/scenario.ts';
import { finalReply, type Transcript } from '../core/transcript.ts';
import { clip, shellWord } from '../core/words.ts';
import { missingProgram } from './missing-program.ts';

/** What `matchCheck` leaves to the workspace. A grader is among them when it reads a file. */
export type CommandCheck = Check<'run' | 'metrics' | 'grader'>;

export function hasCommands({ checks }: Scenario): boolean {
  return checks.some(({ kind, grader }) => kind === 'run' || kind === 'metrics' || gradedFile(grader));
}

/** Decides a check that needs the workspace. `taken` are the names of the scenario's other metrics. */
export async function commandCheck(
  check: CommandCheck,
  transcript: Transcript,
  { workspace, signal, taken }: { workspace: Workspace; signal: AbortSignal; taken: string[] },
): Promise<Checked> {
  const { name, kind, timeout } = check;
  // A command that searches the transcript would take what the agent thought for what it said.
  const steps = transcript.steps.filter(({ type }) => type !== 'reasoning');
  const texts = {
    reply: finalReply(transcript),
    transcript: JSON.stringify({ ...transcript, steps }),
    signal,
    timeout,
  };
  if (check.kind === 'grader') {
    const file = gradedFile(check.grader) as string;
    // Read under confinement, since the agent may have left a link there.
    const { code, stdout } = await workspace.check(`cat -- ${shellWord(file)}`, texts);
    return code === 0
      ? graderCheck(name, check.grader, transcript, stdout)
      : unmet(name, `there is no ${file}`, transcript);
  }
  const command = check.kind === 'run' ? check.run : check.metrics;
  const result = await workspace.check(command, texts);
  const { code, stdout, stderr } = result;
  const missing = await missingProgram(command, result, workspace, texts);
  if (missing) return broken(name, `${missing}: command not found. Install it on this machine, or in setup`);
  if (code === 0) return kind === 'run' ? { name, passed: true } : metricsCheck(name, stdout, taken);
  // The folder's name is new for each trial, and rows must not differ by it.
  const lastLine = (stderr.trim() || stdout.trim()).split('\n').at(-1)?.replaceAll(workspace.dir, '.') ?? '';
  const detail = code === null ? 'it ran out of time or was killed' : clip(`exit ${code} ${lastLine}`, 200);
  // A scorer that exits with an error of its own has measured nothing. One that hangs or finds no program ran the agent's code.
  return kind === 'metrics' && code !== null && code < 126 ? broken(name, detail) : unmet(name, detail, transcript);
}
