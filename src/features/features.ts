import type { RunKind } from '../core/plan.ts';

/** Each is loaded when it is asked for, so that the command starts fast. */
const FEATURES = {
  test: async () => (await import('./test/test.ts')).test,
  prove: async () => (await import('./prove/prove.ts')).prove,
  score: async () => (await import('./score/score.ts')).score,
  recorded: async () => (await import('./score/recorded.ts')).recorded,
  compare: async () => (await import('./compare/compare.ts')).compare,
  ablate: async () => (await import('./ablate/ablate.ts')).ablate,
  stress: async () => (await import('./stress/stress.ts')).stress,
  replay: async () => (await import('./replay/replay.ts')).replay,
  harden: async () => (await import('./harden/harden.ts')).harden,
} satisfies Record<RunKind, unknown>;

export type FeatureOf<Kind extends RunKind> = Awaited<ReturnType<(typeof FEATURES)[Kind]>>;

export function featureOf<Kind extends RunKind>(kind: Kind): Promise<FeatureOf<Kind>> {
  return FEATURES[kind]() as Promise<FeatureOf<Kind>>;
}
