import { existsSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { globSync } from 'tinyglobby';
import { readDefinitions } from '../../agents/tools/definitions.ts';
import { UsageError } from '../../core/errors.ts';
import type { Instruction, Plugin, Skill } from '../../core/pack.ts';
import { MANIFESTS } from '../../core/plugin.ts';
import { expand, readText, shown } from '../../project/files.ts';
import { skillFolders } from '../../project/packs/load-pack.ts';
import { loadPlugin } from '../../project/packs/plugin.ts';
import { loadSkill } from '../../project/packs/skill.ts';
import { isPromptfoo } from '../../project/suites/promptfoo.ts';
import { SUITE_FILES } from '../../project/suites/read-suite.ts';
import { peek } from '../../project/suites/suite.ts';
import { isWaza } from '../../project/suites/waza.ts';

const INSTRUCTION_FILES = [
  '{AGENTS,CLAUDE,GEMINI}.md',
  '.claude/CLAUDE.md',
  '.github/copilot-instructions.md',
  '.cursorrules',
  '{,prompts/}{system,system-prompt,system_prompt,instructions}.{md,txt}',
];
/** These names mean instructions only beside a file of tools. */
const POLICY_FILES = '{,prompts/}{policy,prompt}.{md,txt}';
const TOOL_FILES = 'tools.{json,yaml,yml}';
const NOT_OURS = 'node_modules,.git,.duress,.venv,venv,vendor,dist,build,target,evals,fixtures,worktrees';

export interface Found {
  instructions: Instruction[];
  skills: Skill[];
  /** The skills that are no plugin's, as entries of `agent.skills`. */
  patterns: string[];
  plugins: Plugin[];
  /** Other tools' suites that lie in no skill's folder. */
  suites: string[];
  /** A file of tool definitions. */
  tools?: string;
  warnings: string[];
}

/** Shallow and visible paths come first, since a copy is usually the one in a tool's own folder. */
function find(patterns: string[], dir: string): string[] {
  const options = { cwd: dir, absolute: true, dot: true, caseSensitiveMatch: false, deep: 6 };
  const rank = (path: string): number => shown(path, dir).split(/\/|^\./).length;
  return globSync(patterns, { ...options, ignore: [`**/{${NOT_OURS}}/**`] })
    .sort()
    .sort((a, b) => rank(a) - rank(b));
}

/** A folder whose skills were all taken is one glob, so that a new skill in it is picked up. */
function patternsOf(skills: Skill[], dir: string): string[] {
  const folders = skills.map(({ path }) => posix.dirname(path));
  const patterns = folders.map((folder) => {
    const glob = `${posix.dirname(folder)}/*`;
    const named = glob === './*' ? [] : skillFolders(glob, dir).map((own) => shown(own, dir));
    return named.includes(folder) && named.every((own) => folders.includes(own)) ? glob : folder;
  });
  return [...new Set(patterns)];
}

/** A plugin at the root is the whole repository, and any other within it is a copy or a sample. */
function pluginFoldersIn(dir: string): string[] {
  const folders = Object.values(MANIFESTS).flatMap((manifest) =>
    find([`{,*/,*/*/}${manifest}`], dir).map((file) => file.slice(0, -manifest.length - 1)),
  );
  return folders.includes(dir)
    ? [dir]
    : [...new Set(folders)].filter((own) => !/^(tests?|examples?)\//.test(shown(own, dir)));
}

function suitesIn(dir: string, skills: Skill[]): string[] {
  return expand(`{,*/,*/*/}${SUITE_FILES}`, dir)
    .filter((file) => [isPromptfoo, isWaza].some((is) => is(peek(file))))
    .map((file) => shown(file, dir))
    .filter((file) => !skills.some(({ path }) => file.startsWith(posix.join(path, '../evals/'))));
}

/** A repository's plugins, instruction files and skills, each once, however many tools have a copy or a link. */
export function discover(dir: string): Found {
  const warnings: string[] = [];
  const readable = <T>(paths: string[], read: (path: string) => T): T[] =>
    paths.flatMap((path) => {
      try {
        return [read(path)];
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        warnings.push(`Left out ${error.message}`);
        return [];
      }
    });
  const [tools] = readable(find([TOOL_FILES], dir), (file) => {
    const path = shown(file, dir);
    return readDefinitions(path, dir).length > 0 ? [path] : [];
  }).flat();
  const loaded = readable(pluginFoldersIn(dir), (folder) => loadPlugin(folder, dir));
  const plugins = loaded.map(({ plugin }) => plugin);
  const bundled = loaded.flatMap((own) => own.skills);
  const ships = plugins.some(({ path }) => path === '.' || existsSync(join(dir, '.claude-plugin/marketplace.json')));
  const texts = readable(find([...INSTRUCTION_FILES, ...(tools ? [POLICY_FILES] : [])], dir), (file) => {
    const path = shown(file, dir);
    return { path, text: readText(file, path).trim() };
  })
    .filter(({ text }) => text && !/^@\S+$/.test(text))
    .filter(({ text }, index, all) => all.findIndex((other) => other.text === text) === index);
  const others = ships ? [] : readable(find(['**/SKILL.md'], dir), (file) => loadSkill(dirname(file), dir));
  const skills = [...bundled, ...others].filter((skill, _, all) => {
    const first = all.find(({ name }) => name.toLowerCase() === skill.name.toLowerCase());
    if (first?.text !== skill.text) warnings.push(`Left out ${skill.path}: its name is taken by ${first?.path}.`);
    return first === skill;
  });
  // Whoever installs a collection does not get the files that guide work on it.
  const isForContributors = ({ text }: Instruction): boolean =>
    ships || (skills.length > 0 && /contribut/i.test(text.split('\n')[0] ?? ''));
  for (const { path } of texts.filter(isForContributors)) {
    warnings.push(
      `Left out ${path}: it seems to be for work on this repository. If not, list it under agent.instructions.`,
    );
  }
  return {
    instructions: texts.filter((own) => !isForContributors(own)),
    skills,
    patterns: patternsOf(
      skills.filter((own) => !bundled.includes(own)),
      dir,
    ),
    plugins,
    suites: suitesIn(dir, skills),
    tools,
    warnings,
  };
}
