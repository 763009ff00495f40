import { hashOf } from './hash.ts';
import { oncePer } from './once.ts';

/** Files by relative path, sorted, as a value that can be stored and sent to a worker. */
export type Tree = TreeEntry[];

export type TreeEntry =
  | { path: string; base64: string; executable?: true }
  /** A symbolic link that stays within the tree. */
  | { path: string; link: string }
  /** An empty folder, which only a workspace keeps. */
  | { path: string; folder: true };

export function textEntry(path: string, text: string): TreeEntry {
  return { path, base64: Buffer.from(text).toString('base64') };
}

export interface Instruction {
  /** Relative to the project. */
  path: string;
  /** With no BOM, and LF line ends. */
  text: string;
}

/** Something in a folder that was not copied: git ignores it, it is a link that leads outside, or an answer key. */
export interface LeftOut {
  /** Relative to the folder. */
  path: string;
  why: 'ignored' | 'link' | 'key';
}

/** `path` and `text` are those of its SKILL.md, front matter included. */
export interface Skill extends Instruction {
  name: string;
  description: string;
  /** The rest of its folder, never `evals/`. */
  files: Tree;
  leftOut?: LeftOut[];
}

/** A folder that a coding agent loads by its own mechanism: hooks, subagents, commands, MCP servers and skills. */
export interface Plugin {
  name: string;
  /** Its folder, relative to the project. */
  path: string;
  /** The `path` of each of its skills. They are among the pack's, so that one can be taken out or changed. */
  skills: string[];
  /** All of it but those skills' folders. */
  files: Tree;
  leftOut?: LeftOut[];
}

/** An immutable snapshot of instructions and skills, named by the hash of its content. */
export interface Pack {
  hash: string;
  instructions: Instruction[];
  skills: Skill[];
  plugins?: Plugin[];
}

export function makePack(instructions: Instruction[], skills: Skill[], plugins: Plugin[] = []): Pack {
  const content = [instructions.map(({ text }) => text), skills.map(({ name, text, files }) => [name, text, files])];
  if (plugins.length === 0) return { hash: hashOf(content), instructions, skills };
  const owners = skills.map((skill) => pluginOf({ plugins }, skill)?.name ?? null);
  const hash = hashOf([content, owners, plugins.map(({ name, files }) => [name, files])]);
  return { hash, instructions, skills, plugins };
}

export function pluginOf({ plugins }: Pick<Pack, 'plugins'>, { path }: Skill): Plugin | undefined {
  return plugins?.find(({ skills }) => skills.includes(path));
}

/** A skill answers to its name and to its folder's name. These are in lower case. */
export const namesOf = oncePer(({ name, path }: Skill) =>
  [name, path.split('/').at(-2) ?? name].map((own) => own.toLowerCase()),
);

export const isNamed = (skill: Skill, name: string): boolean => namesOf(skill).includes(name.toLowerCase());

export function findSkill(pack: Pack, name: string | undefined): Skill | undefined {
  // A plugin's skill also answers to `plugin:name`.
  const plain = (skill: Skill): string => {
    if (!name?.includes(':')) return name ?? '';
    const prefix = `${pluginOf(pack, skill)?.name}:`;
    return name.startsWith(prefix) ? name.slice(prefix.length) : name;
  };
  return name === undefined ? undefined : pack.skills.find((skill) => isNamed(skill, plain(skill)));
}

/** Where one of a skill's files is, from the project. */
export function pathOf(skill: Skill, { path }: { path: string }): string {
  return skill.path.replace(/[^/]*$/, () => path);
}

const folderOf = oncePer(({ path }: Skill): string => path.slice(0, path.lastIndexOf('/') + 1));

/** An `instructions` glob or another skill's folder may take in the skill's own files, so those go too. */
export function contentWithout(pack: Pack, skill: Skill): Pick<Pack, 'instructions' | 'skills'> {
  const own = new Set([skill.path, ...[...skill.files, ...(skill.leftOut ?? [])].map((file) => pathOf(skill, file))]);
  const apart = (other: Skill): Skill =>
    own.has(other.path) || !(skill.path.startsWith(folderOf(other)) || other.path.startsWith(folderOf(skill)))
      ? other
      : { ...other, files: other.files.filter((file) => !own.has(pathOf(other, file))) };
  // Another skill may link to this one.
  const copies = [skill.text, skill.text.replaceAll('\n', '\r\n')].map((text) => Buffer.from(text).toString('base64'));
  const isCopy = (file: TreeEntry): boolean => 'base64' in file && copies.includes(file.base64);
  const unlinked = (other: Skill): Skill =>
    other.files.some(isCopy) ? { ...other, files: other.files.filter((file) => !isCopy(file)) } : other;
  return {
    instructions: pack.instructions.filter(({ path, text }) => !own.has(path) && text !== skill.text),
    skills: pack.skills.filter(({ name }) => name !== skill.name).map((other) => unlinked(apart(other))),
  };
}

export function withoutSkill(pack: Pack, skill: Skill): Pack {
  const { instructions, skills } = contentWithout(pack, skill);
  return makePack(instructions, skills, pack.plugins);
}

const namesIn = oncePer(({ skills }: Pack) => new Set(skills.map(({ name }) => name)));

export const hasSkill = (pack: Pack, { name }: Skill): boolean => namesIn(pack).has(name) || !!findSkill(pack, name);

/** Each skill of these packs, once. */
export const skillsOf = (packs: Pack[]): Skill[] => [...new Set(packs.flatMap(({ skills }) => skills))];

/** The skills that some of these packs have, and others lack. */
export const unshared = (packs: Pack[]): Skill[] =>
  skillsOf(packs).filter((skill) => !packs.every((pack) => hasSkill(pack, skill)));

/** Every text of the pack that an agent is given, in order. */
export function documentsOf(pack: Pack): Instruction[] {
  return [...pack.instructions, ...pack.skills];
}

/** Splits a text into its front matter, if it has any, and the rest. */
export function splitFrontMatter(text: string): { frontMatter: string | null; body: string } {
  const match = /^\s*---[ \t]*\n(?:([\s\S]*?)\n)??---[ \t]*(?:\n|$)/.exec(text);
  return match ? { frontMatter: match[1] ?? '', body: text.slice(match[0].length) } : { frontMatter: null, body: text };
}

/** An estimate that needs no tokenizer: four ASCII characters, or one of any other script, to a token. */
export function estimateTokens(text: string): number {
  const other = text.match(/[^\p{ASCII}]/gu)?.length ?? 0;
  return Math.ceil((text.length - other) / 4) + other;
}
