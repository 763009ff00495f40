import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { UsageError } from '../../src/core/errors.ts';
import { readConversations, toConversation } from '../../src/transcripts/read.ts';
import { jsonLines, outline, readAll, readFile } from '../support/conversations.ts';

const chat = (said, answer = 'Done.') => ({
  messages: [
    { role: 'user', content: said },
    { role: 'assistant', content: answer },
  ],
});
const openings = ({ conversations }) => conversations.map(({ transcript }) => transcript.steps[0].text);
const inPieces = (content, size) => {
  const bytes = Buffer.from(content);
  return Readable.from(
    Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) => bytes.subarray(i * size, (i + 1) * size)),
  );
};
const awkward = fc.string({ minLength: 1, unit: fc.constantFrom(...'a "\\\n{}[],;é€😀') });

it('an id in full-width digits does not split its conversation', async () => {
  const { conversations } = await readFile('a.csv', 'conversation_id,role,content\n12,user,Hi\n１２,agent,Hello\n');
  expect(conversations.map(outline)).toEqual([['user Hi', 'agent Hello']]);
});

describe('JSON', () => {
  it("reads the calls of a table that was saved as JSON, and a request that carries its span's ids", async () => {
    const none = { tool_name: null, tool_args: null, tool_result: null };
    const rows = [
      { role: 'user', content: 'Hi', ...none },
      { role: 'agent', content: null, tool_name: 'refund', tool_args: '{"amount":500}', tool_result: 'ok' },
    ];
    for (const text of [jsonLines(rows), JSON.stringify({ trace_id: 't', span_id: 's', messages: rows })]) {
      const { conversations } = await readFile('a.json', text);
      expect(conversations.map(outline)).toEqual([['user Hi', 'call refund {"amount":500}', 'result refund ok']]);
    }
  });

  it.each(['session_id', 'conversationId', 'chat_id'])(
    'parts a list of messages by %s, however it is laid out',
    async (key) => {
      const rows = [
        { [key]: 'a', createdAt: '2026-01-01T10:01:00Z', role: 'assistant', content: 'Hello' },
        { [key]: 'b', createdAt: '2026-01-01T10:00:30Z', role: 'user', content: 'Yo' },
        { [key]: 'a', createdAt: '2026-01-01T10:00:00Z', role: 'user', content: 'Hi' },
      ];
      for (const text of [
        JSON.stringify(rows),
        JSON.stringify(rows, null, 2),
        jsonLines(rows),
        JSON.stringify({ data: rows }),
      ]) {
        const { conversations } = await readFile('a.json', text);
        expect(conversations.map(outline).sort()).toEqual([['user Hi', 'agent Hello'], ['user Yo']]);
      }
    },
  );

  const layouts = {
    lines: jsonLines,
    array: (records) => JSON.stringify(records),
    indented: (records) => JSON.stringify(records, null, 2),
    'one to a line': (records) => `[\n${records.map((record) => JSON.stringify(record)).join(',\n')}\n]`,
    joined: (records) => records.map((record) => JSON.stringify(record, null, 1)).join('\n'),
    wrapped: (records) => JSON.stringify({ data: records }),
    'bare lists': (records) => jsonLines(records.map(({ messages }) => messages)),
    'BOM and CRLF': (records) => `\ufeff${jsonLines(records).replaceAll('\n', '\r\n')}`,
    'UTF-16': (records) => Buffer.from(`\ufeff${jsonLines(records)}`, 'utf16le'),
    gzip: (records) => gzipSync(jsonLines(records)),
  };

  it.each(Object.keys(layouts))('reads any text laid out as %s, however the bytes arrive', async (layout) => {
    const texts = fc.array(awkward, { minLength: 1, maxLength: 7 });
    const property = fc.asyncProperty(texts, fc.integer({ min: 1, max: 60 }), async (said, size) => {
      const read = await readAll(inPieces(layouts[layout](said.map((text) => chat(text))), size));
      expect(read.skipped).toEqual([]);
      expect(openings(read)).toEqual(said);
    });
    await fc.assert(property, { seed: 7, numRuns: 30 });
  });

  it('loses only the line that is cut short, wherever the cut falls', async () => {
    const said = ['a', 'b', 'c', 'd', 'e'];
    const property = fc.asyncProperty(fc.nat(4), fc.integer({ min: 1, max: 80 }), async (line, keep) => {
      const lines = said.map((text, at) => JSON.stringify(chat(text)).slice(0, at === line ? keep : undefined));
      const read = await readAll(Readable.from([lines.join('\n')]));
      expect(openings(read)).toEqual(said.toSpliced(line, 1));
      expect(read.skipped).toEqual([expect.stringContaining(`stdin:${line + 1} not valid JSON`)]);
    });
    await fc.assert(property, { seed: 7 });
  });

  it('keeps the good entries of an array, and gives the place and cause of the others', async () => {
    const entries = [chat('a'), { messages: [{ role: 'narrator', content: 'x' }] }, { total: 3 }, chat('b')];
    const text = `[\n${entries.map((entry) => JSON.stringify(entry)).join(',\n')},\n{"messages": oops},\n{"messa`;
    const read = await readFile('log.json', text);
    expect(openings(read)).toEqual(['a', 'b']);
    expect(read.skipped).toEqual([
      expect.stringContaining('log.json:3[1] unknown role "narrator"'),
      expect.stringMatching(/^log.json:4\[2] not a conversation.*total/),
      expect.stringContaining('log.json:6[4] not valid JSON'),
      expect.stringMatching(/^log.json:7\[5].*cut short/),
    ]);
  });

  it('never throws, whatever the JSON', async () => {
    const key = fc.constantFrom('messages', 'role', 'content', 'steps', 'traj', 'type', 'trace', 'batches', 'data');
    const value = fc.anything({ key, values: [fc.constantFrom('user', 'assistant', 'call', null, 1)], maxDepth: 4 });
    const property = fc.asyncProperty(value, async (record) => {
      const { conversations } = await readAll(Readable.from([JSON.stringify(record)]));
      for (const { transcript } of conversations) expect(transcript.steps.length).toBeGreaterThan(0);
    });
    await fc.assert(property, { seed: 7, numRuns: 300 });
  });

  it('gives a conversation before the stream has ended', async () => {
    const input = new Readable({ read() {} });
    input.push(jsonLines([...'abcdef'].map((text) => chat(text))));
    const reader = readConversations(input);
    expect((await reader.next()).value.place).toBe('stdin:1');
    await reader.return();
    expect(input.destroyed).toBe(true);
  });
});

describe('CSV', () => {
  it('reads any text under any delimiter, with conversations interleaved', async () => {
    const rows = fc.array(fc.tuple(fc.constantFrom('x', 'y', 'z'), awkward), { minLength: 1 });
    const property = fc.asyncProperty(rows, fc.constantFrom(',', ';', '\t'), fc.boolean(), async (all, mark, piped) => {
      const cells = all.map(([id, text]) => [id, 'Customer', `"${text.replaceAll('"', '""')}"`]);
      const text = [['Conversation ID', 'Speaker', 'Text'], ...cells].map((row) => row.join(mark)).join('\r\n');
      const read = await (piped ? readAll(inPieces(text, 9)) : readFile('log.csv', text));
      const found = read.conversations.flatMap(({ id, transcript }) => transcript.steps.map((step) => [id, step.text]));
      const byId = (a, b) => a[0].localeCompare(b[0]);
      expect(found.toSorted(byId)).toEqual(all.toSorted(byId));
    });
    await fc.assert(property, { seed: 7, numRuns: 40 });
  });

  it("reads a spreadsheet's title, encoding and order, and its tool calls", async () => {
    const text = `Export;;\n\nid;turn;role;content;tool;arguments;tool_result
7;3;agent;Refunded \x8020;;;\n7;1;user;Caf\xe9?;;;\n;;;;;;\n7;2;agent;;refund;"{""amount"":20}";ok\n`;
    const { conversations, skipped } = await readFile('log.csv', Buffer.from(text, 'latin1'));
    expect(skipped).toEqual([]);
    expect(conversations.map(outline)).toEqual([
      ['user Café?', 'call refund {"amount":20}', 'result refund ok', 'agent Refunded €20'],
    ]);
  });

  it("tells an id of each message from a conversation's", async () => {
    const read = async (rows) => (await readFile('a.csv', `id,role,text\n${rows}`)).conversations.map(outline);
    expect(await read('1,user,Hi\n2,agent,Hello\n')).toEqual([['user Hi', 'agent Hello']]);
    expect(await read('1,user,Hi\n2,user,Yo\n1,agent,Hello\n')).toHaveLength(2);
    expect(await read('1,agent,Hello\n2,agent,Bye\n')).toHaveLength(2);
  });

  it('knows a speaker by the last word, unless it is a person who took over', async () => {
    const read = await readFile(
      'a.csv',
      'chat_id,speaker,text\n1,End user,Hi\n1,Support agent,Hello\n2,Live agent,Yo\n',
    );
    expect(read.conversations.map(outline)).toEqual([['user Hi', 'agent Hello']]);
    expect(read.skipped).toEqual([expect.stringContaining('unknown role "Live agent"')]);
  });

  it.each([
    ['PK\x03\x04\x14\0', 'export it as CSV'],
    ['question,answer\nHi,Hello\n', 'its headings are question,answer'],
  ])('says what a file that starts %j is', async (text, cause) => {
    expect((await readFile('a.csv', text)).skipped).toEqual([expect.stringContaining(cause)]);
  });

  it('refuses a call that has lost its name', async () => {
    const { conversations, skipped } = await readFile('a.csv', 'role,text,args\nuser,Hi,\nagent,,"{""amount"":500}"\n');
    expect([conversations, skipped]).toEqual([[], [expect.stringContaining('not its name')]]);
  });

  it.each([
    ['is never closed', '3,user,c\n3,agent,d\n'],
    ['takes in the rows', '3,user,c\n3,agent,"Yes, done"\n4,user,e\n'],
    ['takes in the rows', '2,agent,It is 5"\n3,user,e\n'],
  ])('refuses a stray quote that %s, by its line', async (cause, rest) => {
    const text = `id,role,text\n1,user,"a\nb"\n2,user,"open\n${rest}`;
    for (const saved of [text, text.replaceAll('\n', '\r\n')]) {
      await expect(readFile('log.csv', saved)).rejects.toThrow(
        new RegExp(`^log.csv:4: a quote .*${cause}.*Remove the quote`),
      );
    }
  });

  it('refuses a stray quote without reading to the end', async () => {
    function* endless() {
      yield 'id,role,text\n1,user,"open\n';
      for (;;) yield '2,user,Hello there\n'.repeat(3000);
    }
    await expect(readAll(Readable.from(endless()))).rejects.toThrow(/^stdin:2: a quote/);
  });

  it('keeps quotes that swallow nothing', async () => {
    const read = await readFile('log.csv', 'role,text\nuser,A 5" nail\nagent,"Hi" she said\n');
    expect(read.conversations.map(outline)).toEqual([['user A 5" nail', 'agent "Hi" she said']]);
  });

  it('refuses a stray quote in a JSON list too', async () => {
    const entry = (text) => `{"messages":[{"role":"user","content":"${text}"}]}`;
    const entries = [entry('a'), entry('5" nail'), ...Array(200).fill(entry('b'))];
    await expect(readFile('a.json', `[\n${entries.join(',\n')}]`)).rejects.toThrow(/^a.json:3: not valid JSON/);
    await expect(readFile('a.json', `[${entries.join()}]`)).rejects.toThrow(/entry 1 never ends/);
  });

  it('skips the whole of a conversation that has a bad row', async () => {
    const read = await readFile('log.csv', 'id,role,text\n1,user,"a\nb"\n2,user,c\n2,agent,Yes, done\n3,user,"open\n');
    expect(openings(read)).toEqual(['a\nb']);
    expect(read.skipped).toEqual([
      expect.stringMatching(/^log.csv:4 .*line 5 has 4 cells under 3 headings/),
      expect.stringContaining('log.csv:6 not valid CSV (a quote is never closed)'),
    ]);
  });
});

describe('plain text', () => {
  it.each(['I ran the tests.', '[Step 1] I ran them.', '{curly} talk', 'My role, text aside, is to\ntest.', '[1, 2]'])(
    'is one turn of the agent: %s',
    async (text) => {
      const { conversations } = await readFile('reply.txt', `${text}\n`, { plainText: true });
      expect(conversations.map(outline)).toEqual([[`agent ${text}`]]);
    },
  );

  it.each([
    ['a.json', 'I ran the tests.'],
    ['a.jsonl', '{"messages": [{"role": "user"'],
    ['a.txt', '{"messages": [{"role": "user"'],
    ['a.txt', ' \n'],
  ])('is never made of %s holding %s', async (name, text) => {
    const read = await readFile(name, text, { plainText: true });
    expect(read).toEqual({ conversations: [], skipped: [expect.stringContaining(`${name}:1`)] });
  });

  it('is refused unless asked for', async () => {
    expect((await readFile('a.txt', 'Hello.')).skipped).toEqual([expect.stringContaining('not JSON')]);
  });
});

it('names a missing file', async () => {
  await expect(readAll('nowhere.json')).rejects.toThrow(new UsageError('nowhere.json: no such file. Check the path.'));
});

it('takes one conversation from a value in memory', () => {
  const steps = [{ type: 'agent', text: 'Done.' }];
  for (const value of ['Done.', { steps }, { transcript: { steps } }, [{ role: 'assistant', content: 'Done.' }]]) {
    expect(toConversation(value)).toEqual({ transcript: { steps } });
  }
  for (const value of [null, 3, {}, [], [chat('a'), chat('b')], { steps: [{ type: 'agent' }] }]) {
    expect(() => toConversation(value)).toThrow(UsageError);
  }
});

it.each([
  ['2025-03-14T23:59:00', '2025-03-15T01:01:00+01:00', '2025-03-14T23:59:00.000Z'],
  ['14.03.2025 23:59', '15.03.2025 00:01', '2025-03-14T23:59:00.000Z'],
  ['3/14/25 11:59 PM', '3/15/25 12:01 AM', '2025-03-14T23:59:00.000Z'],
  ['45730.5', '45730.6', '2025-03-14T12:00:00.000Z'],
  ['03/04/2025 23:59', '04/04/2025 00:01', undefined],
])('puts a row at %s before one at %s', async (first, second, started) => {
  const { conversations } = await readFile('log.csv', `time,role,text\n${second},agent,b\n${first},user,a\n`);
  expect(conversations.map(outline)).toEqual([['user a', 'agent b']]);
  expect(conversations[0].started_at).toBe(started);
});

it("reads Python's NaN as no value, and refuses a reward that is no number", async () => {
  const body = '"messages": [{"role": "user", "content": "\\"NaN"}]';
  const read = await readFile('log.jsonl', `{"reward": NaN, ${body}}\n{"reward": "#DIV/0!", ${body}}\n`);
  expect(read.conversations).toEqual([{ transcript: { steps: [{ type: 'user', text: '"NaN' }] } }]);
  expect(read.skipped).toEqual([expect.stringContaining('log.jsonl:2 the reward "#DIV/0!" is not a number')]);
});
