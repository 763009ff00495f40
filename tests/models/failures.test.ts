import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { ProviderError, UsageError } from '../../src/core/errors.ts';
import { connect, DIALECTS, KEY } from './dialects.ts';

const thrownBy = (promise) =>
  promise.then(
    () => expect.unreachable('it answered'),
    (error) => error,
  );
const atOnce = (failure) => ({ ...failure, headers: { 'retry-after': '0' } });

describe.each(Object.entries(DIALECTS))('%s', (_, dialect) => {
  const { errors } = dialect;
  const hi = { body: dialect.reply({ text: 'Hi' }) };
  const once = (fault) => (request, response) => (request.index === 0 ? fault(response) : hi);

  test('a 429 is tried again, and no sooner than Retry-After', async () => {
    const { ask, requests, events } = await connect(
      dialect,
      once(() => ({ ...errors.rate, headers: { 'retry-after': '0.15' } })),
    );
    expect(await ask()).toMatchObject({ message: { text: 'Hi' }, retries: 1 });
    expect(requests[1].at - requests[0].at).toBeGreaterThan(145);
    expect(events).toMatchObject([{ type: 'model.retry', delay_ms: 150, cause: 'HTTP 429' }]);
  });

  test.each(['rate', 'outage'])('a lasting %s failure is an outage once the retries are spent', async (kind) => {
    const { ask, requests } = await connect(dialect, () => atOnce(errors[kind]), { max_retries: 1 });
    const error = await thrownBy(ask());
    expect(error).toBeInstanceOf(ProviderError);
    expect(error).toMatchObject({ kind: 'outage', message: expect.stringContaining(`HTTP ${errors[kind].status}`) });
    expect(requests).toHaveLength(2);
  });

  test('a 500, and then a connection cut in the middle of a body, are each tried again', async () => {
    const { ask } = await connect(dialect, ({ index }, response) => {
      if (index !== 1) return index === 0 ? atOnce(errors.outage) : hi;
      response.writeHead(200, { 'content-length': 5000 });
      response.write(JSON.stringify(hi.body).slice(0, 40), () => response.destroy());
    });
    expect(await ask()).toMatchObject({ message: { text: 'Hi' }, retries: 2 });
  });

  test.each([
    ['before the headers', () => {}],
    ['in the body', (response) => void response.write('{')],
  ])('a hang %s times out', async (_, hang) => {
    const { ask } = await connect(dialect, (_, response) => hang(response), { timeout: 0.05, max_retries: 0 });
    expect(await thrownBy(ask())).toMatchObject({
      kind: 'outage',
      message: expect.stringContaining('raise its timeout'),
    });
  });

  test.each([
    ['cut-off JSON', JSON.stringify(hi.body).slice(0, -20)],
    ['an empty body', ''],
    ['an empty object', '{}'],
    ['null', 'null'],
    ["a proxy's page", `<html>${KEY}</html>`],
  ])('%s with status 200 is an error, never an answer', async (_, body) => {
    const { ask } = await connect(dialect, () => ({ body }), { max_retries: 0 });
    const error = await thrownBy(ask());
    expect(error).toBeInstanceOf(ProviderError);
    expect(inspect(error)).not.toContain(KEY.slice(0, 7));
  });

  test('a reply with no words is returned as empty, and not asked for again', async () => {
    const { ask, requests } = await connect(dialect, () => ({ body: dialect.reply({}) }));
    expect((await ask()).message).toEqual({ role: 'assistant', text: '' });
    expect(requests).toHaveLength(1);
  });

  test.each([
    ['key', `Set ${dialect.variable} to a valid key`],
    ['quota', 'add credit'],
    ['model', "Check the model's name"],
  ])('a refused %s stops at once and names the fix', async (kind, fix) => {
    const { ask, requests } = await connect(dialect, () => errors[kind]);
    const error = await thrownBy(ask());
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toContain(fix);
    expect(inspect(error)).not.toContain(KEY.slice(0, 7));
    expect(requests).toHaveLength(1);
  });

  test.each([400, 401, 500])('a key that the server echoes with status %i is not repeated', async (status) => {
    const echo = { status, body: { error: { message: `Bad header ${KEY}` } } };
    const { ask, events } = await connect(dialect, () => atOnce(echo), { max_retries: 1 });
    const shown = inspect([await thrownBy(ask()), events]);
    expect(shown).toContain('Bad header [key]');
    expect(shown).not.toContain(KEY);
  });

  test('a prompt that is too long is an overflow, and is not sent again', async () => {
    const { ask, requests } = await connect(dialect, () => errors.overflow);
    expect(await thrownBy(ask({ schema: { type: 'object' } }))).toMatchObject({ kind: 'overflow' });
    expect(requests).toHaveLength(1);
  });

  test('a redirect is not followed with the key', async () => {
    const { ask, requests } = await connect(dialect, () => ({ status: 307, headers: { location: '/elsewhere' } }));
    await expect(ask()).rejects.toThrow('Check the base URL');
    expect(requests).toHaveLength(1);
  });

  test.each([
    ['a request', undefined],
    ['the wait for a retry', { ...errors.rate, headers: { 'retry-after': '300' } }],
  ])('cancelling ends %s', async (_, answer) => {
    const controller = new AbortController();
    const { ask } = await connect(dialect, () => {
      sleep(20).then(() => controller.abort(new Error('Cancelled')));
      return answer;
    });
    await expect(ask({ signal: controller.signal })).rejects.toThrow('Cancelled');
  });
});

describe('waiting', () => {
  const { compatible, google } = DIALECTS;

  test("Google's delay is read from the body", async () => {
    const { ask, events } = await connect(google, ({ index }) =>
      index ? { body: google.reply({ text: 'Hi' }) } : google.errors.rate,
    );
    await ask();
    expect(events[0].delay_ms).toBe(10);
  });

  test('without Retry-After the delay doubles', async () => {
    const { ask, events } = await connect(compatible, () => compatible.errors.outage, { max_retries: 2 });
    await thrownBy(ask());
    expect(events[1].delay_ms).toBeGreaterThanOrEqual(events[0].delay_ms * 1.49);
  });

  test('a Retry-After date hours away is a spent quota', async () => {
    const headers = { 'retry-after': new Date(Date.now() + 7.2e6).toUTCString() };
    const { ask } = await connect(compatible, () => ({ ...compatible.errors.rate, headers }));
    await expect(ask()).rejects.toThrow('The quota is spent');
  });

  test("a gateway's error with status 200 is read as that error", async () => {
    const { ask } = await connect(compatible, () => ({
      body: { error: { code: 402, message: 'Insufficient credits' } },
    }));
    await expect(ask()).rejects.toThrow('The quota is spent');
  });
});
