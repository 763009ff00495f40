import { useEffect, useState } from 'preact/hooks';

export type Query = Record<string, string | number | null | undefined>;

/** The whole state of a view is in the fragment, so that it works in a file too. */
export interface Route {
  path: string[];
  query: Record<string, string>;
}

export function pathOf(path: string[], query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined && value !== '');
  const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return `/${path.map(encodeURIComponent).join('/')}${search && `?${search}`}`;
}

export function href(path: string[], query?: Query): string {
  return `#${pathOf(path, query)}`;
}

export function trialHref(run: string, trial: string, query?: Query): string {
  return href(['runs', run, 'trials', trial], query);
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function currentRoute(): Route {
  const [path = '', ...search] = location.hash.slice(1).split('?');
  const query = Object.fromEntries(new URLSearchParams(search.join('?')));
  return { path: path.split('/').filter(Boolean).map(decode), query };
}

/** This view, with part of its query changed. */
export function here(change: Query): string {
  const { path, query } = currentRoute();
  return href(path, { ...query, ...change });
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener('hashchange', follow);
    if (JSON.stringify(currentRoute()) !== JSON.stringify(route)) follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}

/** What a page that lists things of one agent is given. */
export interface AgentListProps {
  agent: string;
  query: Route['query'];
  offset: number;
}
