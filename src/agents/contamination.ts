import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { MAX_FILE_BYTES } from '../core/document.ts';
import { stringsIn } from '../core/fields.ts';
import type { Instruction } from '../core/pack.ts';
import type { Transcript } from '../core/transcript.ts';
import { expand, lineage, shown } from '../project/files.ts';
import { isWithin } from '../project/packs/tree.ts';

const RUN = 12;

const HOST_FILES = [
  ...['CLAUDE.md', 'CLAUDE.local.md', '.claude/CLAUDE.md'],
  ...['AGENTS.md', 'AGENTS.override.md', '.codex/AGENTS.md', '.codex/AGENTS.override.md'],
  ...['GEMINI.md', '.gemini/GEMINI.md', '.cursorrules', '.github/copilot-instructions.md'],
];

function textIn(file: string): string {
  try {
    const stats = statSync(file);
    return stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(file, 'utf8') : '';
  } catch {
    // What this user cannot read, an agent that runs as this user cannot either.
    return '';
  }
}

/** The files that coding agents read by themselves: those of the project, its parents and the home folder. */
export function hostInstructions(projectDir: string): Instruction[] {
  const project = resolve(projectDir);
  const files = [...new Set([...lineage(project), homedir()])].flatMap((folder) => [
    ...HOST_FILES.map((name) => join(folder, name)).filter((file) => existsSync(file)),
    ...(existsSync(join(folder, '.claude/rules')) ? expand('**/*.md', join(folder, '.claude/rules')) : []),
  ]);
  return files
    .map((file) => ({ path: isWithin(file, project) ? shown(file, project) : file, text: textIn(file) }))
    .filter(({ text }) => text.trim());
}

/** In scripts that are written without spaces, two characters count as a word. */
const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}';
const CHARACTER = new RegExp(`^[${UNSPACED}]`, 'u');
const WORD = new RegExp(`[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{M}])+`, 'gu');

/** Case, punctuation and numbers are dropped, so that neither Markdown nor a reader's line numbers break a run. */
function wordsOf(text: string): string[] {
  return (
    text
      .toLowerCase()
      .replace(/\\[nrt]/g, ' ')
      .match(WORD) ?? []
  );
}

function* runsOf(text: string, starts?: ReadonlySet<string>): Generator<string> {
  const words = wordsOf(text);
  for (let start = 0; start + RUN <= words.length; start++) {
    if (starts && !starts.has(`${words[start]} ${words[start + 1]}`)) continue;
    let [end, length] = [start, 0];
    while (length < RUN && end < words.length) length += CHARACTER.test(words[end++] ?? '') ? 0.5 : 1;
    if (length >= RUN) yield words.slice(start, end).join(' ');
  }
}

/**
 * Finds twelve words in a row that only a forbidden text holds, and says where they are from. `allowed` is the arm's
 * own pack. `alsoAllowed` gives the scenario's text and files, and is called only when there is a suspect.
 */
export function contaminationDetector(
  forbidden: Instruction[],
  allowed: string[],
): (transcript: Transcript, alsoAllowed?: () => string[]) => string | null {
  const sources = new Map<string, string>();
  for (const { path, text } of forbidden) for (const run of runsOf(text)) sources.set(run, sources.get(run) ?? path);
  if (sources.size > 0) for (const text of allowed) for (const run of runsOf(text)) sources.delete(run);
  if (sources.size === 0) return () => null;
  const starts = new Set([...sources.keys()].map((run) => run.split(' ', 2).join(' ')));

  return ({ steps, diff = '' }, alsoAllowed = () => []) => {
    const texts = [
      ...steps.flatMap((step) => (step.type === 'call' ? stringsIn([step.args, step.unreadable]) : step.text)),
      diff,
    ];
    const found = new Set(texts.flatMap((text) => [...runsOf(text, starts)].filter((run) => sources.has(run))));
    if (found.size === 0) return null;
    for (const text of alsoAllowed()) for (const run of runsOf(text, starts)) found.delete(run);
    const [run] = found;
    return run ? `${sources.get(run)}: "${run}"` : null;
  };
}
