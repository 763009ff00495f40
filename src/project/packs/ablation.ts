import { hashOf } from '../../core/hash.ts';
import {
  contentWithout,
  documentsOf,
  estimateTokens,
  type Instruction,
  type Pack,
  splitFrontMatter,
} from '../../core/pack.ts';
import { describeSkill } from './skill.ts';

export interface ContextSize {
  words: number;
  /** An estimate, the same for every model. */
  tokens: number;
}

/** Something that can be taken out of a pack, and the pack that is left. */
export interface Part extends ContextSize {
  name: string;
  /** Its file, and for a section its first line. */
  place: string;
  without: Pack;
  /** The skill that it is, or is in. A part of none is always in context. */
  skill?: string;
}

/** It is named by what it was cut from, since hashing the rest of a large pack for each part would be quadratic. */
function cut(pack: Pack, place: string, content: Pick<Pack, 'instructions' | 'skills'>): Pack {
  return { ...pack, ...content, hash: hashOf([pack.hash, place]) };
}

function sizeOf(text: string): ContextSize {
  return { words: text.match(/\S+/g)?.length ?? 0, tokens: estimateTokens(text) };
}

/** The size of the instructions and of every SKILL.md. */
export function packSize(pack: Pack): ContextSize {
  return sizeOf(
    documentsOf(pack)
      .map(({ text }) => text)
      .join('\n'),
  );
}

export function skillParts(pack: Pack): Part[] {
  return pack.skills.map((skill) => ({
    name: skill.name,
    place: skill.path,
    ...sizeOf(skill.text),
    without: cut(pack, skill.path, contentWithout(pack, skill)),
    skill: skill.name,
  }));
}

/** Sections do not overlap: each is a heading and the text up to the next heading of any level. */
export function sectionParts(pack: Pack): Part[] {
  const parts = documentsOf(pack).flatMap((document) => {
    const lines = document.text.split('\n');
    return sectionsOf(document.text).map(({ title, start, end }) => ({
      name: `${document.path} > ${title}`,
      place: `${document.path}:${start + 1}`,
      ...sizeOf(lines.slice(start, end).join('\n')),
      without: cut(
        pack,
        `${document.path}:${start}`,
        withText(pack, document, lines.toSpliced(start, end - start).join('\n')),
      ),
      skill: pack.skills.find((own) => own === document)?.name,
    }));
  });
  const uses = new Map<string, number>();
  for (const { name } of parts) uses.set(name, (uses.get(name) ?? 0) + 1);
  return parts.map((part) =>
    uses.get(part.name) !== 1 ? { ...part, name: `${part.name} (line ${part.place.split(':').at(-1)})` } : part,
  );
}

function withText(pack: Pack, document: Instruction, text: string): Pick<Pack, 'instructions' | 'skills'> {
  return {
    instructions: pack.instructions.map((own) => (own === document ? { ...own, text } : own)),
    // A skill with no description is described by its first paragraph, which may be the one removed.
    skills: pack.skills.map((own) => (own === document ? { ...own, ...describeSkill(text, own.name), text } : own)),
  };
}

interface Section {
  title: string;
  /** Line numbers from 0: its heading, its text, and the line after it. */
  start: number;
  body: number;
  end: number;
}

export function sectionsOf(text: string): Section[] {
  const lines = text.split('\n');
  const top = text.slice(0, text.length - splitFrontMatter(text).body.length).split('\n').length - 1;
  const headings = [{ title: '(opening)', start: top, body: top }];
  let fence: string | undefined;
  for (let at = top; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const marks = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    if (fence) {
      if (marks?.startsWith(fence) && line.trim() === marks) fence = undefined;
    } else if (marks) {
      fence = marks;
    } else if (/^ {0,3}#{1,6}[ \t]/.test(line)) {
      const title = line.trim().replace(/^#+/, '').replace(/ #+$/, '').trim();
      headings.push({ title, start: at, body: at + 1 });
    } else if (isUnderlined(lines, at, top)) {
      headings.push({ title: line.trim(), start: at, body: at + 2 });
    }
  }
  return headings
    .map((heading, index) => ({ ...heading, end: headings[index + 1]?.start ?? lines.length }))
    .filter(({ body, end }) => lines.slice(body, end).some((line) => line.trim()));
}

function isUnderlined(lines: string[], at: number, top: number): boolean {
  const standsAlone = at === top || !lines[at - 1]?.trim();
  return standsAlone && /^[^\s>*+|-]/.test(lines[at] ?? '') && /^(=+|-{2,})\s*$/.test(lines[at + 1] ?? '');
}
