// How long a pack of 50 skills takes to build from a ref, in a repository of 10,000 other files.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { atRef, packAt } from '../src/project/git/revision.ts';
import { openProject } from '../src/project/project.ts';
import { median } from '../src/stats/numeric.ts';

const dir = mkdtempSync(join(tmpdir(), 'duress-bench-'));
function write(path: string, text: string): void {
  mkdirSync(dirname(join(dir, path)), { recursive: true });
  writeFileSync(join(dir, path), text);
}

try {
  write('duress.yaml', 'agent: { skills: [skills/*] }');
  for (let i = 0; i < 50; i++) write(`skills/s${i}/SKILL.md`, `---\nname: s${i}\n---\n${'A rule. '.repeat(1000)}`);
  for (let i = 0; i < 10_000; i++) write(`src/${i % 100}/${i}.txt`, String(i % 7));
  for (const args of [['init'], ['add', '.'], ['commit', '--quiet', '--message', 'Add']]) {
    execFileSync('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', ...args], {
      cwd: dir,
      stdio: 'ignore',
    });
  }
  const project = openProject({ dir });
  const times: number[] = [];
  for (let run = 0; run < 11; run++) {
    const started = performance.now();
    await atRef(project, 'HEAD', (revision) => packAt(project, revision, undefined));
    times.push(performance.now() - started);
  }
  console.log(`median ${Math.round(median(times))} ms, slowest ${Math.round(Math.max(...times))} ms`);
} finally {
  rmSync(dir, { recursive: true, force: true });
}
