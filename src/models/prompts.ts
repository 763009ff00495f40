import { readdirSync, readFileSync } from 'node:fs';
import Mustache from 'mustache';
import { z } from 'zod';
import { parseDocuments } from '../core/document.ts';
import { messageOf, UsageError } from '../core/errors.ts';
import { splitFrontMatter } from '../core/pack.ts';
import { parseWith, strict, text } from '../core/schema.ts';
import { suggest } from '../core/suggest.ts';

/** The text of a `.prompt` file, from disk or from memory. */
export interface PromptSource {
  path: string;
  text: string;
}

export interface PromptProblem {
  level: 'error' | 'warning';
  message: string;
}

interface Prompt {
  id: string;
  path: string;
  variables: string[];
  body: string;
}

export interface Prompts {
  /** Fills in `agent.<name>.default.prompt`. A variable may be a list or a flag, for a `{{#section}}`. */
  render(name: string, variables?: Record<string, unknown>): string;
}

const frontMatterSchema = strict({
  id: text.optional(),
  description: text.optional(),
  variables: z.array(text).default([]),
});

function parsePrompt({ path, text }: PromptSource): Prompt {
  const { frontMatter, body } = splitFrontMatter(text);
  if (frontMatter === null) throw new UsageError(`${path}:1: no front matter. Start the file with two "---" lines.`);
  const [located = { value: {}, place: () => path }] = parseDocuments(`\n${frontMatter}`, path);
  const { id, variables } = parseWith(frontMatterSchema, located);
  const file = path.split(/[\\/]/).at(-1) ?? path;
  return { id: (id ?? file).replace(/\.prompt$/, ''), path, variables, body: body.trim() };
}

/** The variables that a template names. Within a section, `{{.}}` is the item; there are no other local names. */
function variablesIn(spans: Mustache.TemplateSpans): string[] {
  return spans.flatMap(([type, name, , , inner]) => {
    if (!['name', '&', '#', '^'].includes(type) || name === '.') return [];
    return [name.replace(/\..*/, ''), ...(Array.isArray(inner) ? variablesIn(inner as Mustache.TemplateSpans) : [])];
  });
}

function problemsOf(prompt: Prompt, supplied: string[]): PromptProblem[] {
  const { path, body, variables } = prompt;
  if (!body)
    return [{ level: 'error', message: `${path}: the body is empty. Write the prompt below the front matter.` }];
  const used = new Set(variablesIn(Mustache.parse(body)));
  const known = variables.filter((name) => supplied.includes(name));
  const fix = (name: string): string =>
    supplied.includes(name) ? 'List it under variables.' : suggest(name, supplied);
  return [
    ...[...used]
      .filter((name) => !known.includes(name))
      .map((name): PromptProblem => ({ level: 'error', message: `${path}: unknown variable "${name}". ${fix(name)}` })),
    ...variables
      .filter((name) => !used.has(name))
      .map(
        (name): PromptProblem => ({ level: 'warning', message: `${path}: variable "${name}" is declared but unused.` }),
      ),
  ];
}

/** Checks prompts. One that overrides a built-in prompt may use only the variables that Duress gives that one. */
export function validatePrompts(sources: PromptSource[]): PromptProblem[] {
  const seen = new Map<string, string>();
  return sources.flatMap((source): PromptProblem[] => {
    try {
      const prompt = parsePrompt(source);
      const first = seen.get(prompt.id);
      if (first) throw new UsageError(`${source.path}: duplicate id "${prompt.id}", also in ${first}. Remove one.`);
      seen.set(prompt.id, source.path);
      const original = builtIn().get(prompt.id);
      const problems = problemsOf(prompt, (original ?? prompt).variables);
      if (original) return problems;
      const message = `${source.path}: overrides nothing. ${suggest(prompt.id, [...builtIn().keys()])}`;
      return [...problems, { level: 'warning', message }];
    } catch (error) {
      const message = error instanceof UsageError ? error.message : `${source.path}: ${messageOf(error)}.`;
      return [{ level: 'error', message }];
    }
  });
}

const FOLDER = new URL('../../prompts/', import.meta.url);

export function builtInSources(): PromptSource[] {
  return readdirSync(FOLDER)
    .filter((path) => path.endsWith('.prompt'))
    .map((path) => ({ path, text: readFileSync(new URL(path, FOLDER), 'utf8').replaceAll('\r\n', '\n') }));
}

const byId = (sources: PromptSource[]): Map<string, Prompt> => new Map(sources.map(parsePrompt).map((p) => [p.id, p]));

let loaded: Map<string, Prompt> | undefined;

function builtIn(): Map<string, Prompt> {
  loaded ??= byId(builtInSources());
  return loaded;
}

/** The registry: the built-in prompts, under any overrides. */
export function createPrompts(overrides: PromptSource[] = []): Prompts {
  const errors = validatePrompts(overrides).filter(({ level }) => level === 'error');
  if (errors.length > 0) throw new UsageError(errors.map(({ message }) => message).join('\n'));
  const own = byId(overrides);
  return {
    render(name, variables = {}) {
      const id = `agent.${name}.default`;
      const prompt = own.get(id) ?? builtIn().get(id);
      if (!prompt) throw new Error(`There is no prompt ${id}.`);
      return Mustache.render(prompt.body, variables, {}, { escape: String }).trim();
    },
  };
}
