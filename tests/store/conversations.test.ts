import { describe, expect, test } from 'vitest';
import { makePack } from '../../src/core/pack.ts';
import { makeSubject } from '../../src/core/subject.ts';
import * as conversations from '../../src/store/conversations.ts';
import { findingsOf, recordFinding } from '../../src/store/findings.ts';
import { withStore } from '../../src/store/open-store.ts';
import { knownAgents, latestSubject, recordVersion } from '../../src/store/versions.ts';
import { folder } from '../support/folder.ts';
import { describePostgres, newDatabase } from '../support/postgres.ts';

const AWKWARD = "NUL \0, a lone half \ud83d, an emoji 🙂 and a quote '";
const CONVERSATION = { transcript: { steps: [{ type: 'user', text: AWKWARD }] } };
const day = (number) => `2026-01-0${number}T00:00:00.000Z`;
const row = (id, more = {}) => ({
  agent: 'shop',
  id,
  origin: null,
  version: 'v1',
  source: 'log.jsonl:1',
  began_at: day(1),
  personal: 0,
  body: JSON.stringify(CONVERSATION),
  ...more,
});
const ids = (rows) => rows.map(({ id }) => id);

function storeTests(newPlace) {
  const storeTest = (name, body) => test(name, async () => withStore(await newPlace(), body));

  storeTest('a conversation is kept once for its agent, and comes back whole', async (db) => {
    const added = await Promise.all([1, 2, 3].map(() => conversations.addConversation(db, row('a1'))));
    expect(added.sort()).toEqual([false, false, true]);
    expect(await conversations.addConversation(db, row('a1', { agent: 'other' }))).toBe(true);
    expect(await conversations.getConversation(db, 'shop', 'a1')).toMatchObject({
      conversation: CONVERSATION,
      review: null,
    });
    expect(await conversations.getConversation(db, 'nobody', 'a1')).toBeUndefined();
    expect(await knownAgents(db)).toEqual(['other', 'shop']);
  });

  storeTest(
    'conversations are counted, paged, found by a part of the id, and drawn until they are judged',
    async (db) => {
      for (const id of ['b2', '0f', 'b1', 'a9']) await conversations.addConversation(db, row(id, { origin: id[0] }));
      const review = {
        conversation: 'b1',
        friction: 'none',
        reached: [{ surface: 's', step: 0, quote: AWKWARD }],
        bases: {},
      };
      await conversations.recordReview(db, 'shop', review);
      expect(await conversations.countConversations(db, 'shop')).toEqual({ total: 4, judged: 1 });
      expect(await conversations.listConversations(db, 'shop', { limit: 2, offset: 1 })).toMatchObject([
        { id: 'a9', judged: false },
        { id: 'b1', judged: true },
      ]);
      expect(await conversations.idsStartingWith(db, 'shop', 'a')).toEqual(['a9']);
      expect(await conversations.idsStartingWith(db, 'shop', 'b')).toEqual(['b1', 'b2']);
      expect(ids(await conversations.copiesOf(db, row('new', { origin: 'b' }))).sort()).toEqual(['b1', 'b2']);
      expect(ids(await conversations.conversationsToJudge(db, 'shop'))).toEqual(['0f', 'a9', 'b2']);
      expect(await conversations.reviewsOf(db, 'shop')).toEqual([review]);
    },
  );

  storeTest('findings come in the order that they were filed, and one filed again is replaced', async (db) => {
    const finding = (id, filed, at = 1) => ({ agent: 'shop', id, found_at: day(filed), at: day(at), title: AWKWARD });
    for (const own of [finding('z', 1), finding('a', 2), finding('z', 1, 3)]) await recordFinding(db, own);
    expect(await findingsOf(db, 'shop')).toEqual([finding('z', 1, 3), finding('a', 2)]);
    expect(await findingsOf(db, 'other')).toEqual([]);
  });

  storeTest('the latest version is the one seen last, in whatever order they are recorded', async (db) => {
    const [first, second] = ['One.', AWKWARD].map((text) => makeSubject('shop', makePack([{ path: 'p', text }], [])));
    await recordVersion(db, second, day(3));
    await recordVersion(db, first, day(2));
    await recordVersion(db, second, day(1));
    expect(await latestSubject(db, 'shop')).toEqual(second);
    await recordVersion(db, first, day(4));
    expect(await latestSubject(db, 'shop')).toEqual(first);
  });
}

describe('SQLite', () => storeTests(() => ({ dir: folder() })));
describePostgres('PostgreSQL', () => storeTests(async () => ({ dir: folder(), database: await newDatabase() })));
