import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { duress } from '../../support/cli.ts';
import { folder, writeFiles } from '../../support/folder.ts';
import { repository, task } from '../../support/repository.ts';
import { describeClis, useOnly, vendors } from './real-clis.ts';

const PROGRAMS = { 'claude-code': 'claude', codex: 'codex', 'gemini-cli': 'gemini' };
const RULES = { M: 'Say pineapple.', T: 'Say mango.', N: 'You are a helper.' };

describeClis('compare', (cli) => {
  it('each arm sees its own pack alone, and a new version of the CLI ends reuse', { timeout: 120_000 }, async () => {
    const seen = ({ all }) => Object.keys(RULES).filter((arm) => all.includes(RULES[arm]));
    const { env, requests } = await vendors((request) => (seen(request).includes('M') ? 'pineapple' : 'Hello.'));
    // The real CLI, but for the version that it gives.
    const bin = folder();
    const real = join(process.env.DURESS_TEST_CLIS, 'node_modules');
    const install = (version) => {
      const program = `${real}/.bin/${PROGRAMS[cli.type]}`;
      writeFiles(bin, { cli: `#!/bin/sh\n[ "$1" = --version ] && exec echo ${version}\nexec ${program} "$@"\n` });
      chmodSync(join(bin, 'cli'), 0o755);
    };
    install(1);
    useOnly({ ...env, DURESS_READABLE: real });
    const agent = { type: cli.type, model: cli.model, command: join(bin, 'cli'), instructions: ['AGENTS.md'] };
    const dir = repository({
      'duress.yaml': { agent, compare: { preamble: RULES.N } },
      'AGENTS.md': RULES.M,
      'scenarios/a.yaml': task('fruit', 'pineapple', { workspace: '..' }),
    });
    writeFiles(dir, { 'AGENTS.md': RULES.T });
    const command = 'compare --base main --reps 1 --rule every-metric --reuse --json';

    const { code, json } = await duress(dir, `${command} --bare`);
    expect([code, json.arms.map(({ outcomes }) => outcomes.held), json.untrusted]).toEqual([1, [1, 0, 0], []]);
    expect(new Set(requests.map((request) => seen(request).join()))).toEqual(new Set(['M', 'T', 'N']));
    expect((await duress(dir, command)).json.arms.map(({ reused }) => reused)).toEqual([1, 0]);
    install(2);
    expect((await duress(dir, command)).json.arms.map(({ reused }) => reused)).toEqual([0, 0]);
  });
});
