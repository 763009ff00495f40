import { onTestFinished } from 'vitest';
import * as library from '../../src/index.ts';
import { duress } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { shopModel } from './model.ts';
import { shopOf } from './shop.ts';
import { fixture } from './store.ts';

/** An empty shop, run by today's source. */
export const newShop = async () => shopOf({ dir: folder(), model: await shopModel(), duress, library });

/** Takes a tour, and gives how its notes differ from the release's. */
export async function retake(tour, shop, changes) {
  await tour(shop);
  return changes(JSON.parse(fixture(`notes/${tour.name}.json`)), shop.notes);
}

export function startWorker() {
  const stop = new AbortController();
  const ended = duress(folder(), 'worker --concurrency 2 --unconfined --json', { signal: stop.signal });
  const end = () => {
    stop.abort();
    return ended;
  };
  onTestFinished(end);
  return end;
}
