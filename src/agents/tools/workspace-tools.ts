import { lstatSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { AgentSpec } from '../../core/config.ts';
import { messageOf } from '../../core/errors.ts';
import type { JsonSchema, ToolDefinition } from '../../core/model.ts';
import type { Prompts } from '../../models/prompts.ts';
import { shown } from '../../project/files.ts';
import { isWithin } from '../../project/packs/tree.ts';
import type { Workspace } from '../agent.ts';
import { failure, type Runner, type Toolset, textParameters } from './tool.ts';

type Name = NonNullable<AgentSpec['workspace_tools']>[number];
type Args = Record<string, unknown>;

const MAX_CHARACTERS = 50_000;
const MAX_READ_BYTES = 50_000_000;
const UNLISTED = ['.git', 'node_modules'];

const PARAMETERS: Record<Name, JsonSchema> = {
  read: { type: 'object', properties: { path: { type: 'string' }, line: { type: 'integer' } }, required: ['path'] },
  write: textParameters(['path', 'content']),
  list: textParameters([], ['path']),
  run: textParameters(['command']),
};

export function workspaceDefinitions({ workspace_tools }: AgentSpec, prompts: Prompts): ToolDefinition[] {
  return [...new Set(workspace_tools)].map((name) => ({
    name,
    description: prompts.render(`tool-${name}`),
    parameters: PARAMETERS[name],
  }));
}

/** A model that is given input files and no way to open them would fail in every arm, for no fault of its pack. */
export function withFileTools(spec: AgentSpec, prompts: Prompts): AgentSpec {
  if (spec.workspace_tools || spec.tool_definitions) return spec;
  const own: AgentSpec = { ...spec, workspace_tools: ['read', 'write', 'list'] };
  return { ...own, tool_definitions: workspaceDefinitions(own, prompts) };
}

/** Where a path really leads, whether or not its last parts exist yet. A link to nothing throws. */
function realPathOf(path: string): string {
  if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  return join(realPathOf(dirname(path)), basename(path));
}

function inside(root: string, path: unknown): string {
  if (typeof path !== 'string') throw new Error('"path" must be text.');
  const real = realPathOf(resolve(root, path));
  if (!isWithin(real, root)) throw new Error(`${path} is outside the working folder.`);
  return real;
}

function shortened(text: string): string {
  if (text.length <= MAX_CHARACTERS) return text;
  const half = MAX_CHARACTERS / 2;
  return `${text.slice(0, half)}\n[${text.length - MAX_CHARACTERS} characters left out]\n${text.slice(-half)}`;
}

async function read(root: string, { path, line }: Args): Promise<string> {
  const file = inside(root, path);
  const stats = statSync(file);
  if (!stats.isFile() || stats.size > MAX_READ_BYTES) throw new Error(`${path} is not a file, or is too large.`);
  const first = Math.max(1, Math.floor(Number(line)) || 1);
  const lines = (await readFile(file, 'utf8')).split('\n');
  const text = lines.slice(first - 1).join('\n');
  if (text.length <= MAX_CHARACTERS) return text;
  const part = text.slice(0, MAX_CHARACTERS);
  return `${part}\n[cut short in line ${first + part.split('\n').length - 1} of ${lines.length}]`;
}

async function write(root: string, { path, content }: Args): Promise<string> {
  if (typeof content !== 'string') throw new Error('"content" must be text.');
  const file = inside(root, path);
  // Git runs what its own folder tells it to.
  if (/(^|\/)\.git(\/|$)/i.test(shown(file, root))) throw new Error(`${path} belongs to git.`);
  if (statSync(file, { throwIfNoEntry: false })?.isFile() === false) throw new Error(`${path} is not a file.`);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, content);
  return `Wrote ${shown(file, root)}.`;
}

async function list(root: string, { path }: Args): Promise<string> {
  const walk = (folder: string): string[] =>
    readdirSync(folder, { withFileTypes: true })
      .filter(({ name }) => !UNLISTED.includes(name))
      .flatMap((entry) => (entry.isDirectory() ? walk(join(folder, entry.name)) : join(folder, entry.name)));
  const files = walk(inside(root, path || '.')).map((file) => shown(file, root));
  return shortened(files.sort().join('\n')) || 'No files.';
}

export function workspaceRunners(spec: AgentSpec, workspace: Workspace): Toolset['runners'] {
  const root = realpathSync(workspace.dir);
  const onFiles =
    (tool: typeof read): Runner =>
    (args) =>
      tool(root, args).then(
        (text) => ({ text }),
        (error) => failure(messageOf(error).replaceAll(root, '.')),
      );
  const run: Runner = async ({ command }, signal) => {
    if (typeof command !== 'string') return failure('"command" must be text.');
    const { code, stdout, stderr } = await workspace.shell(command, { signal, timeout: spec.timeout });
    return { text: shortened(`Exit code ${code}\n${stdout}${stderr}`), ...(code !== 0 && { error: true }) };
  };
  const all = { read: onFiles(read), write: onFiles(write), list: onFiles(list), run };
  return new Map(spec.workspace_tools?.map((name) => [name, all[name]]));
}
