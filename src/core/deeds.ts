import type { Truth } from './args.ts';
import { stringOf, stringsIn } from './fields.ts';
import { literal } from './text.ts';
import type { CallStep, ResultStep, Step } from './transcript.ts';

/** The tools through which agents fetch a skill. */
export const SKILL_LOADERS = ['Skill', 'activate_skill', 'load_skill', 'skill'];
const SHELLS = /^(bash|powershell|shell|shell_command|exec_command|run_shell_command|run|run_command)$/i;
/** These may run commands, which their arguments do not give as such. */
const SCRIPTS = /^(exec|write_stdin|Monitor)$/;
const WRITERS = /^(write|edit|multiedit|notebookedit|apply_patch|write_file|replace|delete|move)$/i;
const READERS = /^(read|read_file|read_many_files)$/i;
const DELEGATORS = /^(Agent|Task|spawn_agent|invoke_agent)$/;

/** The names under which the calls of an agent of type `acp` are recorded, unless they are of no known kind. */
export const ACP_TOOLS = ['shell', 'edit', 'read', 'delete', 'move', 'search', 'fetch', 'subagent', 'skill'];

export const hasShell = (tools: string[]): boolean => tools.some((tool) => SHELLS.test(tool));
export const hasWriter = (tools: string[]): boolean => tools.some((tool) => WRITERS.test(tool));

/** The script of a call to a shell. Null when it cannot be read, and undefined for any other call. */
export function commandOf({ tool, args }: CallStep): string | null | undefined {
  if (!SHELLS.test(tool)) return undefined;
  const command = args.command ?? args.cmd;
  return Array.isArray(command) ? command.join(' ') : typeof command === 'string' ? command : null;
}

/** The text of a call that may hold commands, such as what is typed into a running shell. */
export function hiddenCommandOf({ tool, args, unreadable }: CallStep): string | undefined {
  return SCRIPTS.test(tool) ? (unreadable ?? stringsIn(args).join('\n')) : undefined;
}

/** The file that a tool for writing names. Null when it cannot be read, and undefined for any other call. */
export function writtenBy({ tool, args }: CallStep): string | null | undefined {
  if (!WRITERS.test(tool)) return undefined;
  return stringOf(args.file_path, args.notebook_path, args.filePath, args.path) ?? null;
}

/** Whether the tool is one that changes no file. */
export const onlyLooks = ({ tool }: CallStep): boolean =>
  READERS.test(tool) || SKILL_LOADERS.includes(tool) || /^(glob|grep|grep_search|search|list|list_\w+)$/i.test(tool);

function resultOf(steps: readonly Step[], index: number): ResultStep | undefined {
  const { id } = steps[index] as CallStep;
  return steps.slice(index + 1).find((step): step is ResultStep => step.type === 'result' && step.id === id);
}

export const failed = (steps: readonly Step[], index: number): boolean => !!resultOf(steps, index)?.error;

/** Whether the step hands work to a subagent of which nothing is shown. */
export function delegatesUnseen(steps: readonly Step[], index: number): boolean {
  const step = steps[index];
  if (step?.type !== 'call') return false;
  return !!step.unseen || (DELEGATORS.test(step.tool) && !steps.slice(index + 1).some(({ subagent }) => subagent));
}

/** A skill's name without its plugin's. */
const stemOf = (name: string): string => name.replace(/^.*[:/]/, '').toLowerCase();

/** Whether the step loads the skill: through a tool for skills, by reading its file, or by the agent's own record. */
export function loadsSkill(name: string, steps: readonly Step[], index: number): Truth {
  const step = steps[index];
  const isIt = (own: string): boolean => stemOf(own) === stemOf(name);
  if (step?.loads) return step.loads.some(isIt);
  if (step?.type === 'context' && step.mayLoad?.some(isIt)) return null;
  // A CLI puts a skill in place of its name, and shows no call.
  if (step?.type === 'user' && [...step.text.matchAll(/(?:^\/|\$)([\w:-]+)/g)].some(([, own = '']) => isIt(own)))
    return null;
  if (step?.type !== 'call') return false;
  const result = resultOf(steps, index);
  if (SKILL_LOADERS.includes(step.tool)) {
    const asked = stringOf(step.args.skill, step.args.name, step.args.command);
    if (result?.error || step.args.file || (asked && !isIt(asked))) return false;
    return asked && result ? true : null;
  }
  if (!READERS.test(step.tool) && commandOf(step) === undefined && hiddenCommandOf(step) === undefined) return false;
  const stem = literal(stemOf(name));
  if (!new RegExp(`(^|[/\\s"'])${stem}/SKILL\\.md`, 'i').test(stringsIn(step.args).join('\n'))) return false;
  // A command may name the file and not print it.
  return result && new RegExp(`name:\\s*["']?${stem}\\b`, 'i').test(result.text) ? true : result?.error ? false : null;
}
