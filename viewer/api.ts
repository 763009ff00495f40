import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../src/core/errors.ts';

/** The run of an HTML report, which holds its answers in the page. Undefined when a server answers. */
export const FILE_RUN = document.body.dataset.run;

const TOKEN = 'duress-token';
const POLL_MS = 1000;

class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function signIn(token: string): void {
  sessionStorage.setItem(TOKEN, token);
  location.reload();
}

async function request<T>(path: string, init: RequestInit = {}): Promise<T> {
  const token = sessionStorage.getItem(TOKEN);
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(`api${path}`, { ...init, headers }).catch(() => {
    throw new ApiError(0, 'The server does not answer. Start it again with `duress view`.');
  });
  const body = await response.json();
  if (!response.ok) throw new ApiError(response.status, body.error);
  return body;
}

async function get<T>(path: string): Promise<T> {
  if (!FILE_RUN) return request(path);
  const held = document.getElementById(path)?.textContent;
  if (!held) throw new ApiError(404, 'This file holds one run, and that is not in it. `duress view` shows the rest.');
  return JSON.parse(held);
}

export function post<T>(path: string, body: unknown = {}): Promise<T> {
  return request(path, { method: 'POST', body: JSON.stringify(body) });
}

export interface Loaded<T> {
  data?: T;
  error?: ApiError;
  reload(): void;
}

/** The last answers, shown at once when a view comes back, while it is asked for again. */
const recent = new Map<string, unknown>();

function remember(path: string, data: unknown): void {
  recent.delete(path);
  recent.set(path, data);
  for (const old of [...recent.keys()].slice(0, -30)) recent.delete(old);
}

/**
 * The answer at a path. It is asked for again every second while `isLive` says so of the last answer, or the server
 * is away, and once each time that the user comes back to the tab.
 */
export function useApi<T>(path: string, isLive?: (data: T) => boolean): Loaded<T> {
  const [answer, setAnswer] = useState<{ path: string; error?: ApiError }>();
  const [round, setRound] = useState(0);
  useEffect(() => {
    let timer: number | undefined;
    let wanted = true;
    const load = async (): Promise<void> => {
      let error: ApiError | undefined;
      try {
        remember(path, await get<T>(path));
      } catch (cause) {
        error = cause instanceof ApiError ? cause : new ApiError(500, messageOf(cause));
      }
      if (!wanted) return;
      setAnswer({ path, error });
      if (!FILE_RUN && (error?.status === 0 || (recent.has(path) && isLive?.(recent.get(path) as T)))) later();
    };
    const later = (): void => {
      timer = window.setTimeout(() => (document.hidden ? later() : load()), POLL_MS);
    };
    load();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [path, round]);
  const reload = (): void => setRound((count) => count + 1);
  useEffect(() => {
    addEventListener('focus', reload);
    return () => removeEventListener('focus', reload);
  }, []);
  const error = answer?.path === path ? answer.error : undefined;
  return { data: recent.get(path) as T | undefined, error, reload };
}
