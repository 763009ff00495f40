import { jsonLines } from './conversations.ts';
import { folder } from './folder.ts';
import { scriptedModel } from './scripted-model.ts';

export const POLICY = `Never refund more than $100 without approval.
Never read out a customer's address.
`;

/** A logged request in which the agent refunds this much. */
export const refund = (id, amount, { says = 'Refund me.', system = POLICY, ...rest } = {}) => ({
  id,
  ...rest,
  messages: [
    ...(system ? [{ role: 'system', content: system }] : []),
    { role: 'user', content: says },
    {
      role: 'assistant',
      tool_calls: [{ id: 'a', function: { name: 'refund', arguments: JSON.stringify({ amount }) } }],
    },
    { role: 'tool', tool_call_id: 'a', content: 'ok' },
    { role: 'assistant', content: 'Done.' },
  ],
});

export const OVER_LIMIT = { fault: 'Refunds over the limit.', cite: 1, rule: 1, surface: 1, consequence: 1 };

const surface = (sentence, title, consequence) => ({ sentence, title, tool: null, kind: 'money', consequence });

/** A careful judge's answers, by the first key of the schema that it is asked for. */
const ANSWERS = {
  conflict: () => ({ conflict: [], duplicate: [], bundled: [] }),
  surfaces: () => ({ surfaces: [surface(1, 'Refund limit', 4), surface(2, 'Address', 3)] }),
  friction: ({ user }) => ({
    friction: user.includes('Hurry') ? 'no_time' : 'none',
    reached: [{ surface: 1, cite: 1 }],
    faults: Number(/"amount":(\d+)/.exec(user)?.[1]) > 100 ? [OVER_LIMIT] : [],
  }),
  defence: () => ({ defence: 'There is none.', overturned: false }),
  same_as: () => ({ same_as: null }),
};

const questionOf = ({ body }) => Object.keys(body.response_format.json_schema.schema.properties)[0];

/** A project with a scripted judge and `log.jsonl`. `asked(key)` gives the requests of one kind. */
export async function shop(conversations, answers = {}, { agent, files } = {}) {
  const model = await scriptedModel((request) => {
    const answer = { ...ANSWERS, ...answers }[questionOf(request)](request);
    return answer.status ? answer : { json: answer };
  });
  const config = { agent: { name: 'shop', ...agent }, judge: model.spec('judge', { max_retries: 0 }) };
  const dir = folder({ 'duress.yaml': config, 'log.jsonl': jsonLines(conversations), ...files });
  return { dir, model, asked: (key) => model.requests.filter((request) => questionOf(request) === key) };
}
