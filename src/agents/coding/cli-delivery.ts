import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentSpec } from '../../core/config.ts';
import { documentsOf, type Pack, type Skill, splitFrontMatter, type Tree, textEntry } from '../../core/pack.ts';
import type { CallStep, Step } from '../../core/transcript.ts';
import type { Receipt } from '../../core/trial.ts';
import type { Prompts } from '../../models/prompts.ts';
import { inlinePrompt, packFile, readAll, readPackInstruction } from '../delivery.ts';
import type { Adapter } from './adapter.ts';

const PACK_FILE = '.agent/PACK.md';
/** So many lines from its start show that a text was opened. */
const OPENING_LINES = 5;

/** How a pack reaches a CLI. */
export interface CliDelivery {
  system?: string;
  /** To be put in the workspace. */
  files: Tree;
  /** The names of the skills among them. */
  skills: string[];
  /** `received` is every text that the model was given. */
  receipt(skill: Skill | undefined, received: string[]): Receipt;
}

interface Place {
  adapter: Adapter;
  /** The workspace. */
  dir: string;
  prompts: Prompts;
}

/** The lines that reach the model as written. CLIs drop front matter and comments, and fill in placeholders. */
function literal(text: string): string {
  const lines = splitFrontMatter(text)
    .body.replace(/```![\s\S]*?```|<!--[\s\S]*?-->/g, '\n')
    .split('\n');
  return lines.filter((line) => line.trim() && !/\$(ARGUMENTS|\d|\{CLAUDE_)|!`|(^|\s)@[\w.~/]/.test(line)).join('\n');
}

/** Whether the skill's first lines of its own arrived. Null for a skill with no line to know it by. */
function opened(skill: Skill | undefined, pack: Pack, received: string[]): boolean | null {
  if (!skill) return null;
  // Skills often share a preamble, and the description is listed whether or not the skill is loaded.
  const others = documentsOf(pack).flatMap((other) => (other === skill ? [] : other.text));
  const elsewhere = [skill.name, skill.description, ...others].join('\n');
  const opening: string[] = [];
  for (const line of literal(skill.text).split('\n')) {
    if (!elsewhere.includes(line.trim()) && opening.push(line) === OPENING_LINES) break;
  }
  return opening.length > 0 ? readAll(opening.join('\n'), received) === 1 : null;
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
  const files = pack.skills.flatMap((skill) =>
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
const READ_TOOLS = ['Read', 'read_file'];
const SKILL_TOOLS = ['Skill', 'activate_skill'];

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
export function markDelivery(steps: Step[], { files }: CliDelivery): Step[] {
  const isPack = (path: unknown): boolean => files.some((own) => `/${path}`.endsWith(`/${own.path}`));
  const fetches = ({ tool, args }: CallStep): boolean =>
    SKILL_TOOLS.includes(tool) ||
    (READ_TOOLS.includes(tool) && isPack(args.file_path)) ||
    (typeof args.command === 'string' && onlyReads(args.command, isPack));
  const ids = new Set(steps.flatMap((step) => (step.type === 'call' && fetches(step) ? step.id : [])));
  const delivers = (step: Step): boolean =>
    'id' in step ? ids.has(step.id) : step.type === 'context' && step.text.startsWith('Base directory for this skill');
  return steps.map((step) => (delivers(step) ? { ...step, delivery: true } : step));
}
