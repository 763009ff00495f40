import { existsSync, readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { editorSchemas } from '../../scripts/editor-schemas.ts';
import { reference } from '../../scripts/reference.ts';
import * as library from '../../src/index.ts';
import { duress } from '../support/cli.ts';

const read = (path) => readFileSync(path, 'utf8');
const configs = globSync('examples/*/duress.yaml');

test('the JSON Schemas and the reference are up to date (npm run generate)', () => {
  expect(read('docs/reference.md')).toBe(reference());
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

const prose = (page) => read(page).replace(/^```[\s\S]*?^```/gm, '');
const anchorsOf = (page) =>
  Array.from(prose(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link in the manual, and every page that a message names, leads to a file and a heading', () => {
  const links = [
    ...globSync(['*.md', 'docs/**/*.md', 'skills/**/*.md', 'examples/*/README.md']).flatMap((page) =>
      Array.from(prose(page).matchAll(/\]\((?!https?:)([^)]+)/g), ([, link]) => [
        page,
        new URL(link, `file:///${page}`),
      ]),
    ),
    ...globSync(['src/**/*.ts', 'viewer/*.{ts,tsx}', 'viewer/{pages,parts}/**', 'action/*', 'skills/**']).flatMap(
      (file) =>
        Array.from(read(file).matchAll(/\bdocs\/[\w-]+\.md(#[\w-]+)?/g), ([link]) => [
          file,
          new URL(`file:///${link}`),
        ]),
    ),
  ];
  expect(links.length).toBeGreaterThan(100);
  const broken = links.filter(([, { pathname, hash }]) => {
    const path = pathname.slice(1);
    return !existsSync(path) || (hash && !anchorsOf(path).includes(hash.slice(1)));
  });
  expect(broken.map(([file, { pathname, hash }]) => `${file}: ${pathname}${hash}`)).toEqual([]);
});

test('the README lists every page, and the architecture every folder of the source', () => {
  for (const page of globSync('docs/*.md')) expect(read('README.md')).toContain(`](${page})`);
  const layers = Array.from(read('docs/architecture.md').matchAll(/^\| `(\w+)` /gm), ([, name]) => `src/${name}/`);
  expect(layers.sort()).toEqual(globSync('src/*', { onlyDirectories: true }).sort());
});

test("the source finds the package's files from two folders deep, where the build puts every chunk", () => {
  const climbs = globSync('src/**/*.ts').flatMap((file) =>
    Array.from(read(file).matchAll(/new URL\(['`]([./]+)/g), ([, up]) => up),
  );
  expect(new Set(climbs)).toEqual(new Set(['../../']));
});
