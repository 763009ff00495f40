import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { Ajv } from 'ajv';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { editorSchemas } from '../../scripts/editor-schemas.ts';
import * as library from '../../src/index.ts';
import { duress } from '../support/cli.ts';

const read = (path) => readFileSync(path, 'utf8');
const configs = globSync('examples/*/duress.yaml');

test('the JSON Schemas are up to date (npm run schemas)', () => {
  for (const [name, schema] of Object.entries(editorSchemas()))
    expect(JSON.parse(read(`schemas/${name}`))).toEqual(schema);
});

test('they accept the examples, and refuse a typo', () => {
  const accepts = (name, value) => new Ajv({ strict: false }).validate(JSON.parse(read(`schemas/${name}.json`)), value);
  for (const file of configs) expect(accepts('config', parse(read(file))), file).toBe(true);
  for (const file of globSync('examples/*/{scenarios,skills/*/evals}/*.yaml')) {
    for (const document of parseAllDocuments(read(file))) expect(accepts('scenario', document.toJS()), file).toBe(true);
  }
  expect([accepts('config', { agnet: {} }), accepts('scenario', { name: 'a', chekcs: [] })]).toEqual([false, false]);
});

test.each(configs)('%s is valid', async (config) => {
  expect((await duress(process.cwd(), `validate --config ${config} --json`)).json.errors).toEqual([]);
});

test('every scenario in the manual and the shipped skill loads', () => {
  const blocks = globSync(['README.md', 'docs/*.md', 'skills/*/SKILL.md']).flatMap((file) =>
    Array.from(read(file).matchAll(/```yaml\n(name: [\s\S]*?)```/g), ([, text]) => text),
  );
  const scenarios = blocks.filter((text) => /^(task_prompt|customer):/m.test(text));
  expect(scenarios.length).toBeGreaterThan(4);
  for (const text of scenarios) library.loadScenario(text);
});

test('every link in the manual leads to a file', () => {
  const files = new Set(
    globSync(['**', '!node_modules', '!dist'], { onlyFiles: false, dot: true }).map((path) => path.replace(/\/$/, '')),
  );
  for (const page of globSync(['*.md', 'docs/*.md'])) {
    for (const [, link] of read(page)
      .replace(/```[\s\S]*?```/g, '')
      .matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
      expect(files, `${basename(page)} links to ${link}`).toContain(
        new URL(link, `file:///${page}`).pathname.slice(1).replace(/\/$/, ''),
      );
    }
  }
});

test("the source finds the package's files from two folders deep, where the build puts every chunk", () => {
  const climbs = globSync('src/**/*.ts').flatMap((file) =>
    Array.from(read(file).matchAll(/new URL\(['`]([./]+)/g), ([, up]) => up),
  );
  expect(new Set(climbs)).toEqual(new Set(['../../']));
});
