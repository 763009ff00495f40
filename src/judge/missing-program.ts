import type { CheckOptions, CommandResult, Workspace } from '../agents/agent.ts';
import { shellWord } from '../core/words.ts';

/** What bash, dash and env say of a program that is not there. A relative path is a file that the agent ought to have made. */
const NOT_FOUND = [
  /^(?<script>.+?): (?:line )?(?:\d+: )?(?:exec: )?(?<program>[^\s/:]+|\/[^:]+): (?:command )?not found$/,
  /^\S*env: ['‘]?(?<program>[^\s/:'’]+)['’]?: No such file or directory$/,
];
/** Bash says this of any file that it cannot open, so it is about a program only with exit code 127. */
const NO_SUCH_FILE = /^(?<script>.+?): (?:line \d+: )?(?<program>\/[^:]+): No such file or directory$/;

function notFound({ code, stdout, stderr }: CommandResult): { script: string; program: string }[] {
  const patterns = code === 127 ? [...NOT_FOUND, NO_SUCH_FILE] : NOT_FOUND;
  const lines = new Set(`${stderr}\n${stdout}`.split('\n').filter((line) => line.length < 1000));
  return [...lines].flatMap((line) => {
    const { script = '', program } = patterns.map((pattern) => pattern.exec(line)).find(Boolean)?.groups ?? {};
    return program ? { script, program } : [];
  });
}

/** So many messages are looked into, since each costs a process and the agent's code can print any number. */
const MAX_MESSAGES = 5;

/**
 * A program that the check needs and the machine lacks. The check needs one that its command or a script of the
 * project calls, or that it misses in a workspace that no agent has touched. Any other is the agent's to answer for.
 * The exit code cannot tell: `! rg secret` exits 0 where there is no `rg`.
 */
export async function missingProgram(
  command: string,
  result: CommandResult,
  workspace: Workspace,
  options: CheckOptions,
): Promise<string | undefined> {
  const holds = async (test: string): Promise<boolean> => (await workspace.check(test, options)).code === 0;
  const isInProject = (path: string): Promise<boolean> =>
    holds(`case ${shellWord(path)} in "$DURESS_PROJECT"/*) ;; *) false ;; esac`);
  const words = command.split(/[\s;&|()`'"]+/);
  const isNamed = ({ program }: { program: string }): number => Number(words.includes(program));
  const messages = notFound(result).sort((a, b) => isNamed(b) - isNamed(a));
  const lacking: string[] = [];
  for (const { script, program } of messages.slice(0, MAX_MESSAGES)) {
    if (await holds(`command -v -- ${shellWord(program)}`)) continue;
    if (words.includes(program) || (await isInProject(script))) return program;
    lacking.push(program);
  }
  if (result.code !== 127 || lacking.length === 0) return;
  const untouched = await workspace.again();
  try {
    return notFound(await untouched.check(command, options)).find(({ program }) => lacking.includes(program))?.program;
  } finally {
    await untouched.dispose();
  }
}
