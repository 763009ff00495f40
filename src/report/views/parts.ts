import { oncePer } from '../../core/once.ts';
import { documentsOf, estimateTokens, type Instruction, type Pack, type Plugin, type Skill } from '../../core/pack.ts';
import { hooksOf } from '../../core/plugin.ts';
import { sectionsOf } from '../../project/packs/ablation.ts';
import { hookParts } from '../../project/packs/hooks.ts';
import { filesIn } from './files.ts';

/** A file, a section or a hook, cut as `ablate` cuts them. */
export interface Part {
  /** It stays the same when the text is edited, or moves within its file. */
  key: string;
  /** What an ablation of this pack knows it by. */
  place: string;
  text: string;
  tokens: number;
  /** The other files that its worth rests on: a skill's or a plugin's. */
  files: string[];
}

export interface Section extends Part {
  title: string;
  line: number;
  /** What stands around it and is in no section: front matter, and headings with no text of their own. */
  before: string;
  after: string;
}

export interface File extends Part {
  sections: Section[];
}

function fileOf(document: Instruction | Skill): File {
  const { path, text } = document;
  const lines = text.split('\n');
  const sections = sectionsOf(text).map(({ title, start, end }, index, all): Section => {
    const own = lines.slice(start, end).join('\n');
    const namesakes = all.slice(0, index).filter((other) => other.title === title).length;
    return {
      key: JSON.stringify([path, title, namesakes]),
      place: `${path}:${start + 1}`,
      text: own,
      tokens: estimateTokens(own),
      files: [],
      title,
      line: start + 1,
      before: [...lines.slice(all[index - 1]?.end ?? 0, start), ''].join('\n'),
      after: index === all.length - 1 ? ['', ...lines.slice(end)].join('\n') : '',
    };
  });
  const files = 'files' in document ? filesIn(document).map(([own]) => own) : [];
  return { key: path, place: path, text, tokens: estimateTokens(text), files, sections };
}

/** A plugin's hooks, as the sections of a file with no text. */
function hooksIn(plugin: Plugin): File[] {
  const files = filesIn(plugin).map(([path]) => path);
  const hooks = hooksOf(plugin);
  const sections = hookParts({ hash: '', instructions: [], skills: [], plugins: [plugin] }).map(
    ({ name }, index): Section => {
      const text = hooks[index]?.command ?? '';
      return { key: name, place: name, text, tokens: 0, files, title: name, line: 0, before: `${name}\n`, after: '' };
    },
  );
  return sections.length > 0 ? [{ key: plugin.path, place: plugin.path, text: '', tokens: 0, files, sections }] : [];
}

export const partsOf = oncePer((pack: Pack): File[] => [
  ...documentsOf(pack).map(fileOf),
  ...(pack.plugins ?? []).flatMap(hooksIn),
]);
