import { readFileSync } from 'node:fs';
import { type Correction, editCorrections } from '../../issues/corrections.ts';
import { expandFiles, shown } from '../../project/files.ts';
import type { Project } from '../../project/project.ts';
import { findingsOf } from '../../store/findings.ts';
import type { Database } from '../../store/schema.ts';
import { folded, mentions, wordsOf } from './mentions.ts';
import type { Quotes } from './quotes.ts';

/** Removes the corrections that tell of them, and those of an issue that went with them, whose title may. */
export async function forgetCorrections(dir: string, db: Database, agent: string, quotes: Quotes): Promise<void> {
  const gone = new Set(quotes.findings.map(({ issue }) => issue));
  for (const { issue } of await findingsOf(db, agent)) gone.delete(issue);
  const tells = ({ agent: _agent, correction: _kind, at: _at, ...entry }: Correction): boolean => {
    const words = wordsOf(JSON.stringify(entry));
    return [...quotes.marks, ...gone].some((mark) => mentions(words, mark));
  };
  await editCorrections(dir, (entry) => entry.agent === agent && tells(entry));
}

/** The files that the conversations came from, and those that Duress writes into a project, where they tell of them. */
export function filesHolding({ dir, cwd, config }: Project, { conversations, marks, runs }: Quotes): string[] {
  const written = ['duress.*.yaml', ...(config.scenarios ?? ['scenarios'])]
    .flatMap((pattern) => expandFiles(pattern, dir, '**/*.{yaml,yml,json}'))
    .filter((file) => {
      const words = folded(readFileSync(file, 'utf8'));
      return [...marks, ...runs].some((mark) => mentions(words, mark));
    });
  const sources = conversations.map(({ source }) => source.replace(/:\d+$/, ''));
  return [...new Set([...sources, ...written.map((file) => shown(file, cwd))])];
}
