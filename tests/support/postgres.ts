import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { describe, onTestFinished, vi } from 'vitest';
import { spawnDuress } from './cli.ts';
import { folder } from './folder.ts';
import { needs } from './needs.ts';

export const server = process.env.DURESS_TEST_POSTGRES;

export const describePostgres = (name, body) => describe(name, needs('postgres'), body);

export async function query(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** The URL of a new, empty database, dropped when the test ends. */
export async function newDatabase() {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await query(server, `create database ${name}`);
  onTestFinished(() => query(server, `drop database ${name} with (force)`));
  return new URL(`/${name}`, server).href;
}

/** Makes commands in this test use a new PostgreSQL store. */
export async function useDatabase() {
  const url = await newDatabase();
  vi.stubEnv('DURESS_DATABASE_URL', url);
  return url;
}

/** A worker process in an empty folder, once it is ready. */
export async function startWorker(args = '', env = {}) {
  const worker = spawnDuress(folder(), `worker ${args}`.trim(), env);
  await vi.waitUntil(() => worker.output.stderr, 40_000);
  if (!worker.output.stderr.startsWith('Ready')) throw new Error(worker.output.stderr);
  return worker;
}
