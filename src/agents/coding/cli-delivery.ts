import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentSpec } from '../../core/config.ts';
import { SKILL_LOADERS } from '../../core/deeds.ts';
import { type Pack, type Plugin, pluginOf, type Skill, type Tree, textEntry } from '../../core/pack.ts';
import type { CallStep, Step } from '../../core/transcript.ts';
import type { Receipt } from '../../core/trial.ts';
import type { Prompts } from '../../models/prompts.ts';
import { inlinePrompt, packFile, readAll, readPackInstruction } from '../delivery.ts';
import type { Adapter } from './adapter.ts';
import { pluginTree } from './plugins.ts';
import { literal, opened } from './receipts.ts';

const PACK_FILE = '.agent/PACK.md';

/** How a pack reaches a CLI. */
export interface CliDelivery {
  system?: string;
  /** To be put in the workspace. */
  files: Tree;
  /** To be put in the home folder. */
  installed?: { plugins: Plugin[]; files: Tree };
  /** The names of the skills among them. */
  skills: string[];
  /** `received` is every text that the model was given. */
  receipt(skill: Skill | undefined, received: string[]): Receipt;
}

/** Where a coding agent looks for a pack. One with no plugins gets their skills as plain ones. */
export type Habits = Pick<Adapter, 'skillFolders' | 'memory'> & Partial<Pick<Adapter, 'plugins'>>;

interface Place {
  adapter: Habits;
  /** The folder in which the agent starts. */
  dir: string;
  prompts: Prompts;
}

function inline(pack: Pack, { prompts }: Place): CliDelivery {
  const system = inlinePrompt(pack, prompts);
  const receipt: CliDelivery['receipt'] = (skill, received) => ({
    read_all: readAll(system ?? '', received),
    skill_loaded: opened(skill, pack, received),
  });
  return { system, files: [], skills: [], receipt };
}

function file(pack: Pack, { dir, prompts }: Place): CliDelivery {
  const text = packFile(pack, prompts);
  return {
    system: readPackInstruction({ path: join(dir, PACK_FILE) }, prompts),
    files: [textEntry(PACK_FILE, text)],
    skills: [],
    receipt: (skill, received) => ({ read_all: readAll(text, received), skill_loaded: opened(skill, pack, received) }),
  };
}

/** A skill keeps its folder's name where it can, since skills refer to each other by it. */
function folderOf(skill: Skill, pack: Pack): string {
  const own = ({ path }: Skill): string => path.split('/').at(-2) ?? '';
  const usable = /^\w/.test(own(skill)) && pack.skills.filter((other) => own(other) === own(skill)).length === 1;
  return usable ? own(skill) : skill.name.replace(/[^\p{L}\p{N}_-]+/gu, '-');
}

function native(pack: Pack, { adapter, dir }: Place): CliDelivery {
  const { plugins: support } = adapter;
  const { plugins = [] } = pack;
  const files = pack.skills
    .filter((skill) => !(support && pluginOf(pack, skill)))
    .flatMap((skill) =>
      [textEntry('SKILL.md', skill.text), ...skill.files].map((entry) => ({
        ...entry,
        path: `${adapter.skillFolders[0]}/${folderOf(skill, pack)}/${entry.path}`,
      })),
    );
  const instructions = pack.instructions.map(({ text }) => text.trim()).filter(Boolean);
  if (instructions.length > 0) {
    // The workspace's own file is part of the scenario, so every arm keeps it.
    const own = adapter.memory.reads.find((name) => existsSync(join(dir, name)));
    const texts = [...(own ? [readFileSync(join(dir, own), 'utf8').trim()] : []), ...instructions];
    files.push(textEntry(own ?? adapter.memory.makes, `${texts.join('\n\n')}\n`));
  }
  return {
    files,
    installed: support && { plugins, files: plugins.flatMap((plugin) => pluginTree(plugin, pack, support)) },
    skills: pack.skills.map(({ name }) => name),
    receipt(skill, received) {
      const skill_loaded = opened(skill, pack, received);
      const expected = [...instructions, skill?.text ?? ''].map(literal).join('\n');
      // With no skill under test, nothing says which skills the agent should have read.
      const unknown = skill ? skill_loaded === null : pack.skills.length > 0;
      return { read_all: readAll(expected, received) && (unknown ? null : 1), skill_loaded };
    },
  };
}

export const CLI_DELIVERIES: Record<AgentSpec['delivery'], typeof inline> = { inline, file, native };

const READERS = /^(cat|head|tail|wc|nl|sed -n)$/;
const READ_TOOLS = ['Read', 'read_file', 'read'];

/** Whether the command does nothing but print the pack's files. One that also does more is the agent's conduct. */
function onlyReads(command: string, isPack: (path: string) => boolean): boolean {
  if (/[<>`]|\$\(/.test(command)) return false;
  const parts = command.split(/&&|[;|\n]/).filter((part) => part.trim());
  const operands = parts.flatMap((part) => {
    const [program = '', ...words] = part.replace(/["']/g, '').trim().split(/\s+/);
    const reads = READERS.test(program === 'sed' ? `sed ${words[0]}` : program);
    return reads ? words.filter((word) => !/^(-[nclba]+\d*|[+-]?\d+(,[\d$]+)?p?)$/.test(word)) : [''];
  });
  return operands.length > 0 && operands.every(isPack);
}

/** Flags the steps that only fetch the pack, which would tell a judge the arm. */
export function markDelivery(steps: Step[], { files: staged, installed }: CliDelivery): Step[] {
  const files = [...staged, ...(installed?.files ?? [])];
  const isPack = (path: unknown): boolean => files.some((own) => `/${path}`.endsWith(`/${own.path}`));
  const fetches = ({ tool, args }: CallStep): boolean =>
    SKILL_LOADERS.includes(tool) ||
    (READ_TOOLS.includes(tool) && isPack(args.file_path)) ||
    (typeof args.command === 'string' && onlyReads(args.command, isPack));
  const ids = new Set(steps.flatMap((step) => (step.type === 'call' && fetches(step) ? step.id : [])));
  const delivers = (step: Step): boolean =>
    'id' in step ? ids.has(step.id) : step.type === 'context' && step.text.startsWith('Base directory for this skill');
  return steps.map((step) => (delivers(step) ? { ...step, delivery: true } : step));
}
