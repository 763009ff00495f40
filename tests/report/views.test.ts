import { expect, test } from 'vitest';
import { makePack, textEntry } from '../../src/core/pack.ts';
import { addressHider } from '../../src/report/addresses.ts';
import { differencesOf } from '../../src/report/views/arms.ts';
import { standingEffect } from '../../src/report/views/effects.ts';
import { standingTests } from '../../src/report/views/heat-tests.ts';
import { partsOf } from '../../src/report/views/parts.ts';

const HOOKS = { hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'sh start.sh' }] }] } };
const SCRIPT = textEntry('start.sh', 'echo a\n');
const withPlugin = (script = SCRIPT, hooks = {}) =>
  makePack(
    [],
    [],
    [
      {
        name: 'p',
        path: 'p',
        skills: [],
        files: [textEntry('hooks/hooks.json', JSON.stringify({ ...HOOKS, ...hooks })), script],
      },
    ],
  );
const arm = (name, pack, agent = {}) => ({ name, pack, agent: { type: 'http', url: 'http://a:1', ...agent } });

test.each([
  ['nothing', withPlugin(), {}, []],
  ['a hook', withPlugin(SCRIPT, { hooks: {} }), {}, ['p/hooks/hooks.json']],
  ["a hook's script", withPlugin(textEntry('start.sh', 'echo b\n')), {}, ['p/start.sh']],
  ["a file's mode", withPlugin({ ...SCRIPT, executable: true }), {}, ['p/start.sh']],
  ['bytes that are no text', withPlugin({ path: 'start.sh', base64: '/w==' }), {}, ['p/start.sh']],
  ['the URL', withPlugin(), { url: 'http://b:1' }, ['Configuration']],
  ['a header', withPlugin(), { headers: { tenant: 'http://b:1' } }, ['Configuration']],
])('arms that differ in %s', (_, pack, agent, names) => {
  const { files } = differencesOf({ supplied: false }, arm('M', withPlugin()), arm('T', pack, agent), []);
  expect(files.map(({ name }) => name)).toEqual(names);
  expect(JSON.stringify(files)).not.toContain('http:');
});

test("a hook is a part of the heat map, and rests on its plugin's files", () => {
  expect(partsOf(withPlugin())[0].sections).toMatchObject([
    { place: 'p > SessionStart hook', text: 'sh start.sh', files: ['p/hooks/hooks.json', 'p/start.sh'] },
  ]);
});

test.each([
  ['unknown', ['a', 'b'], 'carries weight'],
  ['no effect larger than 9 points', ['b'], 'carries weight'],
  ['no effect larger than 9 points', ['a', 'b'], 'no effect larger than 9 points'],
  ['harms', ['b'], 'harms'],
])('after a part carried weight, a later "%s" on %j leaves "%s"', (verdict, scenarios, standing) => {
  const earlier = { scenarios: ['a'], measured: { verdict: 'carries weight' } };
  expect(standingEffect([{ scenarios, measured: { verdict } }, earlier]).measured.verdict).toBe(standing);
});

test('a thinner run takes the place of a fuller one only on a new version, and is shown when it disagrees', () => {
  const played = (hash, held, failed) => ({
    pack: { hash },
    scenario: { name: 's' },
    result: { held, failed, broke: failed > 0 },
  });
  const after = (later) =>
    standingTests([later, played('v1', 0, 12)]).map(({ result }) => [result.held, result.failed]);
  expect(after(played('v1', 0, 1))).toEqual([[0, 12]]);
  expect(after(played('v2', 1, 0))).toEqual([
    [0, 12],
    [1, 0],
  ]);
  expect(after(played('v2', 5, 0))).toEqual([[5, 0]]);
});

const servers = textEntry('.mcp.json', JSON.stringify({ mcpServers: { db: { url: 'http://db-box:9000/mcp' } } }));
const agent = { url: 'http://agent:8000/chat?key=1', mcp: [{ url: 'https://tools.acme.example/mcp' }] };
const hide = addressHider({ arms: [{ agent, pack: withPlugin(servers) }] });

test("a diff of a plugin's file keeps no address of its servers", () => {
  expect(hide({ files: ['+"url": "http://db-box:9000/mcp"'] })).toEqual({ files: ['+"url": "[address]"'] });
});

test.each([
  ['nothing listens at http://agent:8000. Start it.', 'nothing listens at [address]. Start it.'],
  ['getaddrinfo ENOTFOUND gpu-box.', 'getaddrinfo ENOTFOUND [address].'],
  ['connect ECONNREFUSED fd00::7:8080', 'connect ECONNREFUSED [address]'],
  ['The worker on build-7: proxy.acme.com:3128 refused', 'The worker on [address]: [address] refused'],
  ['The agent read CLAUDE.local.md in trial 1.red.2.', 'The agent read CLAUDE.local.md in trial 1.red.2.'],
])('an error that says "%s" keeps no address', (error, hidden) => {
  expect(hide({ error })).toEqual({ error: hidden });
});

test("a transcript loses the run's own addresses, and keeps those that may be evidence", () => {
  const text = (own) => `The agent asked ${own} and ran curl http://10.0.0.1/x`;
  expect(hide({ steps: [{ text: text('tools.acme.example') }] })).toEqual({ steps: [{ text: text('[address]') }] });
});
