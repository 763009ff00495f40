// How well a model plays the agent and the judge, on short seeded cases. Code grades the agent; the judge's cases are model-labelled.
// Usage: tsx bench/model-merit.ts agent|judge MODEL [ROUNDS]
import { rateInterval } from '../src/stats/rate.ts';
import { asAgent } from './model-merit/agent.ts';
import { asJudge } from './model-merit/judge.ts';

const [role, model, rounds = '3'] = process.argv.slice(2);
const measure = role === 'agent' ? asAgent : role === 'judge' ? asJudge : undefined;
if (!measure || !model || !/^[1-9]\d*$/.test(rounds)) {
  throw new Error('Usage: tsx bench/model-merit.ts agent|judge MODEL [ROUNDS]');
}

const results: { group: string; right: boolean }[] = [];
for await (const { group, right, shown } of measure(model, Number(rounds))) {
  console.error(`${right ? 'right' : 'wrong'}  ${group}: ${shown}`);
  results.push({ group, right });
}
for (const group of [...new Set(results.map((result) => result.group)), 'all']) {
  const own = results.filter((result) => group === 'all' || result.group === group);
  const right = own.filter((result) => result.right).length;
  const interval = Object.values(rateInterval(right, own.length) ?? {}).map((bound) => Math.round(100 * bound));
  console.log(`${group}: ${right} of ${own.length} (${interval.join('–')}%)`);
}
