import { readFileSync } from 'node:fs';
import { expandFiles, shown } from '../../project/files.ts';
import type { Project } from '../../project/project.ts';
import { folded, mentions } from './mentions.ts';
import type { Quotes } from './quotes.ts';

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
