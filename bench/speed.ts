// Duress beside promptfoo and a bare fetch loop, on a scripted model. It needs GNU time, and Node 22.22 for promptfoo.
import { cpus } from 'node:os';
import {
  bareFetch,
  DURESS,
  duress,
  installDuress,
  installPromptfoo,
  type Measured,
  promptfoo,
  promptfooCommand,
  timed,
  type Work,
} from './speed/contenders.ts';
import { startEndpoint } from './speed/endpoint.ts';

type Contender = (work: Work) => Promise<Measured>;

/** `rate` is the requests a second that were answered, once the endpoint's first burst had passed. */
async function measure(
  contender: Contender,
  trials: number,
  concurrency: number,
  limits = {},
): Promise<Measured & { rate: number }> {
  const { url, answered, close } = await startEndpoint(limits);
  const measured = await contender({ url, trials, concurrency }).finally(close);
  if (answered.length !== trials) throw new Error(`${contender.name} made ${answered.length} requests, not ${trials}.`);
  const steady = answered.slice(20);
  return { ...measured, rate: ((steady.length - 1) * 1000) / ((steady.at(-1) ?? 0) - (steady[0] ?? 0)) };
}

async function medianWall(command: () => Promise<Measured>): Promise<number> {
  const walls: number[] = [];
  for (let run = 0; run < 5; run++) walls.push((await command()).wall);
  return walls.sort((a, b) => a - b)[2] ?? 0;
}

function row(name: string, values: (number | null)[], unit: string, target: string, met: boolean): void {
  const cells = values.map((value) =>
    value === null ? '' : `${value.toFixed(value < 1 ? 2 : value < 100 ? 1 : 0)} ${unit}`,
  );
  console.log(`| ${[name, ...cells, target, met ? 'yes' : '**no**'].join(' | ')} |`);
}

const sizes = [await installDuress(), await installPromptfoo()] as const;
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}\n`);
console.log('| Measure | Duress | promptfoo | Bare `fetch` | Target | Met |\n|---|---|---|---|---|---|');

const [own, peer, bare] = [
  await measure(duress, 10_000, 32),
  await measure(promptfoo, 10_000, 32),
  await measure(bareFetch, 10_000, 32),
];
row('CPU, 10,000 trials', [own.cpu, peer.cpu, bare.cpu], 's', "1/5 of promptfoo's", own.cpu * 5 <= peer.cpu);

for (const flag of ['--version', '--help']) {
  const walls = [
    await medianWall(() => timed([DURESS, flag])),
    await medianWall(() => promptfooCommand([flag])),
  ] as const;
  row(`\`${flag}\``, [...walls, null], 's', "1/10 of promptfoo's", walls[0] * 10 <= walls[1]);
}

row(
  'Peak memory, 10,000 trials',
  [own.megabytes, peer.megabytes, bare.megabytes],
  'MB',
  'under 300 MB',
  own.megabytes < 300,
);
const large = await measure(duress, 100_000, 32);
row(
  'Peak memory, 100,000 trials',
  [large.megabytes, null, null],
  'MB',
  '1.3 times that at 10,000',
  large.megabytes <= 1.3 * own.megabytes,
);

const slow: number[] = [];
for (const contender of [duress, promptfoo, bareFetch])
  slow.push((await measure(contender, 1000, 64, { latency: 500 })).wall);
const ideal = Math.ceil(1000 / 64) * 0.5;
row('1,000 trials of 500 ms, 64 at once', slow, 's', `within 15% of ${ideal} s`, (slow[0] ?? 0) <= ideal * 1.15);

const { rate } = await measure(duress, 600, 32, { perSecond: 20 });
row('An endpoint that allows 20 a second', [rate, null, null], 'a second', '17 a second, no trial lost', rate >= 17);
row('Installed size', [...sizes, null], 'MB', "1/5 of promptfoo's", sizes[0] * 5 <= sizes[1]);
