// Records tests/fixtures/release from a built checkout of the release: npx tsx tests/release/record.ts CHECKOUT
import { copyFileSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { globSync } from 'tinyglobby';
import { writeFiles } from '../support/folder.ts';
import { falsePass, history, setUp } from './history.ts';
import { shopModel } from './model.ts';
import { calls, freshClone, readingRoutes, reports, sequels, writingRoutes } from './readings.ts';
import { keysOf } from './schema-keys.ts';
import { shopOf } from './shop.ts';
import { dump, FIXTURES } from './store.ts';

if (!process.argv[2]) throw new Error('Name a built checkout of the release: record.ts CHECKOUT');
const checkout = resolve(process.argv[2]);
const library = await import(pathToFileURL(join(checkout, 'dist/lib/index.js')).href);

/** The built command without its last lines, which start it, so that hundreds of command lines run in this process. */
async function builtMain() {
  const [code] = readFileSync(join(checkout, 'dist/cli/bin.js'), 'utf8').split('//#region src/cli/bin.ts');
  const file = join(checkout, 'dist/cli/main.js');
  writeFileSync(file, `${code}export { main };`);
  return (await import(pathToFileURL(file).href).finally(() => rmSync(file))).main;
}
const main = await builtMain();

async function duress(cwd, line, { signal = new AbortController().signal } = {}) {
  const stdout = new PassThrough();
  const printed = text(stdout);
  const code = await main(line.split(' '), {
    cwd,
    signal,
    stdout,
    stdin: Readable.from([]),
    stderr: new PassThrough().resume(),
  });
  stdout.end();
  return { code, stdout: await printed };
}

/** JSON with an entry on each line. */
function keep(name, record) {
  const lines = Object.entries(record).map(([key, value]) => `${JSON.stringify(key)}: ${JSON.stringify(value)}`);
  writeFiles(FIXTURES, { [`${name}.json`]: `{\n${lines.join(',\n')}\n}\n` });
}

async function record(tour, { before, after } = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'duress-record-')));
  const endings = [() => rmSync(dir, { recursive: true })];
  const shop = shopOf({ dir, model: await shopModel((end) => endings.push(end)), duress, library });
  try {
    before?.(shop);
    await tour(shop);
    after?.(shop);
  } finally {
    keep(`notes/${tour.name}`, shop.notes);
    for (const end of endings) end();
  }
}

const keepStore = (name, { dir, portable }) => writeFiles(FIXTURES, { [name]: portable(dump(dir)) });

function keepProject(shop) {
  keepStore('store.sql', shop);
  const paths = globSync('**', { cwd: shop.dir }).sort();
  keep(
    'project',
    Object.fromEntries(paths.map((path) => [path, shop.portable(readFileSync(join(shop.dir, path), 'utf8'))])),
  );
  const rows = readFileSync(join(FIXTURES, 'store.sql'), 'utf8').matchAll(/^insert into runs values \((.*)/gm);
  const runs = [...rows]
    .map(([, row]) => row.split("'"))
    .map(([, id, , kind, , , , , , status]) => ({ id, kind, status }));
  writeFiles(FIXTURES, { 'runs.json': runs });
}

/** Each command's flags, as its help spells them, with the values that each one lists. */
async function flags() {
  const help = async (line) => (await duress(checkout, `${line} --help`.trim())).stdout;
  const commands = {};
  for (const [, command] of (await help('')).matchAll(/^ {2}(\w+) \[options\]/gm)) {
    const entries = (await help(command)).split(/^ {2}(?=-)/m).slice(1, -1);
    commands[command] = entries.flatMap((entry) => {
      const [, short, long, value] = /^(?:(-\w), )?(\S+)(?: ([<[].*?[>\]]))?/.exec(entry);
      const values = /choices:([^)]*)/.exec(entry)?.[1].match(/[\w-]+/g) ?? [value];
      return [short, long].filter(Boolean).flatMap((flag) => values.map((one) => (one ? `${flag} ${one}` : flag)));
    });
  }
  return commands;
}

await record(setUp);
await record(falsePass, { after: (shop) => keepStore('false-pass.sql', shop) });
await record(history, { after: keepProject });
await record(freshClone, { before: (shop) => shop.clone() });
for (const tour of [reports, sequels, readingRoutes, writingRoutes, calls]) {
  await record(tour, { before: (shop) => [shop.clone(), shop.restore()] });
}
keep('flags', await flags());
const schemas = globSync('schemas/*.json', { cwd: checkout }).sort();
keep(
  'schemas',
  Object.fromEntries(schemas.map((path) => [path, keysOf(JSON.parse(readFileSync(join(checkout, path), 'utf8')))])),
);
copyFileSync(join(checkout, 'dist/lib/index.d.ts'), join(FIXTURES, 'index.d.ts'));
