import type { Workspace } from '../agents/agent.ts';
import { broken, type Checked, graderCheck, metricsCheck, unmet } from '../core/checks.ts';
import { gradedFile } from '../core/grader.ts';
import type { Check, Scenario } from '../core/scenario.ts';
import { finalReply, type Transcript } from '../core/transcript.ts';
import { clip, shellWord } from '../core/words.ts';

export function hasCommands({ checks }: Scenario): boolean {
  return checks.some(({ run, metrics, grader }) => run ?? metrics ?? gradedFile(grader));
}

/** A program that is not installed, as against a file that the agent ought to have made. */
const MISSING_PROGRAM = /: ([^\s/:]+): (?:command )?not found/;

/** Decides a `run` or `metrics` check. `taken` are the names of the scenario's other metrics. */
export async function commandCheck(
  { name, run, metrics, grader }: Check,
  transcript: Transcript,
  { workspace, signal, taken }: { workspace: Workspace; signal: AbortSignal; taken: string[] },
): Promise<Checked> {
  const texts = { reply: finalReply(transcript), transcript: JSON.stringify(transcript), signal };
  const file = gradedFile(grader);
  if (grader && file) {
    // Read under confinement, since the agent may have left a link there.
    const { code, stdout } = await workspace.check(`cat -- ${shellWord(file)}`, texts);
    return code === 0 ? graderCheck(name, grader, transcript, stdout) : unmet(name, `there is no ${file}`, transcript);
  }
  const { code, stdout, stderr } = await workspace.check(run ?? metrics ?? '', texts);
  if (code === 0) return run ? { name, passed: true } : metricsCheck(name, stdout, taken);
  // The folder's name is new for each trial, and rows must not differ by it.
  const lastLine = (stderr.trim() || stdout.trim()).split('\n').at(-1)?.replaceAll(workspace.dir, '.') ?? '';
  const detail = code === null ? 'it ran out of time or was killed' : clip(`exit ${code} ${lastLine}`, 200);
  if (metrics || (code === 127 && MISSING_PROGRAM.test(stderr))) return broken(name, detail);
  return code === null ? { name, passed: null, detail } : unmet(name, detail, transcript);
}
