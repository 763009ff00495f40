import { basename, dirname, resolve } from 'node:path';
import type { Located } from '../core/document.ts';
import { messageOf, UsageError } from '../core/errors.ts';
import { isRecord } from '../core/fields.ts';
import { parseScenario, scenarioEntries } from '../core/load-scenario.ts';
import type { Pack, Skill } from '../core/pack.ts';
import type { Scenario } from '../core/scenario.ts';
import { suggest } from '../core/suggest.ts';
import { listOf } from '../core/words.ts';
import { expandFiles, isFolder, readDocuments, shown } from './files.ts';
import { evalsFolderIn } from './packs/skill.ts';
import { isWithin } from './packs/tree.ts';
import type { Project } from './project.ts';
import { pluginCases } from './suites/plugin-case.ts';
import { PRESSURE_TESTS, pressureTestsIn } from './suites/pressure-test.ts';
import { isSuitePart, readSuite } from './suites/read-suite.ts';

/** A scenario, and where it was written. */
export interface Written {
  scenario: Scenario;
  /** Absolute. */
  file: string;
  /** Such as `scenarios/refunds.yaml:12`. */
  source: string;
  /** It comes from another tool's suite. */
  suite: boolean;
  /** The skill in whose `evals/` folder it is kept. */
  skill?: string;
}

interface Candidate {
  file: string;
  skill?: string;
}

type Place = Pick<Project, 'dir' | 'cwd' | 'config' | 'file' | 'warnings' | 'judge'>;

const IN_FOLDER = `**/{*.yaml,*.yml,*.json,*.YAML,*.YML,*.JSON,prompt.md,${PRESSURE_TESTS}}`;
const NEVER_SCENARIOS = /(^|\/)(fixtures|files|node_modules)\//;
const TELLTALE_KEYS = ['task_prompt', 'customer', 'trap', 'checks', 'pressures', 'skill_under_test'];

export function skillFolder(skill: Skill, dir: string): string {
  return dirname(resolve(dir, skill.path));
}

function filesOf(pattern: string, dir: string): string[] {
  const root = resolve(dir, pattern);
  return expandFiles(pattern, dir, IN_FOLDER).filter(
    (file) => !isFolder(root) || !NEVER_SCENARIOS.test(shown(file, root)),
  );
}

function keptInSkills(skills: Skill[], dir: string): Candidate[] {
  return skills.flatMap((skill) => {
    const evals = evalsFolderIn(skillFolder(skill, dir));
    const files = [...(evals ? filesOf(evals, dir) : []), ...pressureTestsIn(skillFolder(skill, dir))];
    const own = files.map((file) => ({ file, skill: skill.name }));
    return [...own, ...pluginCases(skillFolder(skill, dir)).map((file) => ({ file }))];
  });
}

function configured({ dir, config }: Place): Candidate[] {
  return (config.scenarios ?? ['scenarios']).flatMap((pattern) => {
    const files = filesOf(pattern, dir);
    if (files.length === 0 && config.scenarios && !isFolder(resolve(dir, pattern))) {
      throw new UsageError(`duress.yaml: scenarios: "${pattern}" matches no file. Paths are relative to duress.yaml.`);
    }
    return files.map((file) => ({ file }));
  });
}

function looksLikeScenario({ value }: Located): boolean {
  return isRecord(value) && TELLTALE_KEYS.some((key) => key in value);
}

/** The entries of a file. An `evals/` folder also holds results and data, which are passed over. */
function entriesOf(
  { file, skill }: Candidate,
  name: string,
  { dir, warnings }: Pick<Place, 'dir' | 'warnings'>,
): { entries: Located[]; suite: boolean } {
  const suite = readSuite(file, { name, dir, skill, warn: (message) => warnings.push(message) });
  if (suite) return { entries: suite, suite: true };
  if (isSuitePart(file) || basename(file) === 'prompt.md') return { entries: [], suite: false };
  const entries = scenarioEntries(readDocuments(file, name));
  if (entries.length === 0 && !skill)
    warnings.push(`${name}: there is no scenario in it. Write one, or remove the file.`);
  return { entries: skill && !entries.some(looksLikeScenario) ? [] : entries, suite: false };
}

/** A path that a scenario names: beside its file, or else in the project. */
export function pathsFor(path: string, file: string, dir: string): string[] {
  return [resolve(dirname(file), path), resolve(dir, path)];
}

function readAll(candidates: Candidate[], { dir, cwd, file: config, warnings }: Place): Written[] {
  const written: Written[] = [];
  const problems: { file: string; message: string }[] = [];
  const attempt = (file: string, read: () => void): void => {
    try {
      read();
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      problems.push({ file, message: messageOf(error) });
    }
  };
  for (const candidate of new Map(candidates.map((own) => [own.file, own])).values()) {
    const { file, skill } = candidate;
    if (file === config) continue;
    attempt(file, () => {
      const { entries, suite } = entriesOf(candidate, shown(file, cwd), { dir, warnings });
      for (const entry of entries) {
        attempt(file, () => {
          const scenario = { ...(skill && { skill_under_test: skill }), ...parseScenario(entry) };
          written.push({ scenario, file, source: entry.place([]), suite, skill });
        });
      }
    });
  }
  // A workspace kept among the scenarios has YAML and JSON files of its own.
  const data = written.flatMap(({ scenario: { workspace, files = {} }, file }) =>
    [workspace ?? [], Object.values(files)]
      .flat()
      .flatMap((path) => pathsFor(path, file, dir))
      .filter((path) => !isWithin(file, path)),
  );
  const isOurs = ({ file }: { file: string }): boolean => !data.some((path) => isWithin(file, path));
  const messages = problems.filter(isOurs).map(({ message }) => message);
  if (messages.length > 0) throw new UsageError(messages.join('\n'));
  return written.filter(isOurs);
}

function refuseTwins(written: Written[]): Written[] {
  const sources = new Map<string, string>();
  for (const { scenario, source } of written) {
    const first = sources.get(scenario.name);
    if (first) throw new UsageError(`${source}: the name "${scenario.name}" is taken by ${first}. Rename one.`);
    sources.set(scenario.name, source);
  }
  return written;
}

/** The project's scenarios, and those that the pack's skills keep in `evals/`. */
export function loadScenarios(project: Place, pack: Pack): Written[] {
  const all = [...configured(project), ...keptInSkills(pack.skills, project.dir)];
  // Nobody listed these, so they must not stop a project that runs with no judge.
  const unjudged = project.judge ? [] : all.filter(({ file, skill }) => skill && /pressure[^/]*\.md$/.test(file));
  const skipped = unjudged.length < all.length ? unjudged : [];
  if (skipped.length > 0) {
    const names = listOf(skipped.map(({ file }) => shown(file, project.cwd)));
    project.warnings.push(
      `These pressure tests need a judge, so they are not run: ${names}. Set judge in duress.yaml.`,
    );
  }
  return refuseTwins(
    readAll(
      all.filter((own) => !skipped.includes(own)),
      project,
    ),
  );
}

export function scenariosInSkills(project: Place, skills: Skill[]): Written[] {
  return refuseTwins(readAll(keptInSkills(skills, project.dir), project));
}

/** The scenarios that the user named, each by its name or by a file, folder or glob. With none named, all. */
export function selectScenarios(project: Place, pack: Pack, selection: string[] = []): Written[] {
  if (selection.length === 0) return loadScenarios(project, pack);
  const skills = new Map(keptInSkills(pack.skills, project.dir).map(({ file, skill }) => [file, skill]));
  const selected = selection.flatMap((entry) => {
    const files = filesOf(entry, project.cwd).map((file) => ({ file, skill: skills.get(file) }));
    if (files.length > 0) return readAll(files, project);
    const all = loadScenarios(project, pack);
    const named = all.find(({ scenario }) => scenario.name === entry);
    if (named) return named;
    const names = all.map(({ scenario }) => scenario.name);
    const fix = names.length > 0 ? suggest(entry, names) : 'Check the path.';
    throw new UsageError(`"${entry}" is neither a scenario file nor a scenario's name. ${fix}`);
  });
  return refuseTwins([...new Map(selected.map((own) => [`${own.source} ${own.scenario.name}`, own])).values()]);
}

/** Those with any of the tags. With no tags, all. */
export function withTags(written: Written[], tags: string[] = []): Written[] {
  const known = [...new Set(written.flatMap(({ scenario }) => scenario.tags))];
  const unknown = tags.find((tag) => !known.includes(tag));
  if (unknown) throw new UsageError(`No scenario has the tag "${unknown}". ${suggest(unknown, known)}`);
  return written.filter(({ scenario }) => tags.length === 0 || scenario.tags.some((tag) => tags.includes(tag)));
}
