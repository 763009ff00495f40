const YOUNG_BYTES = 16e6;
const LOOK_MS = 100;

/**
 * A long run keeps little and throws much away. Left alone, V8 answers that with a heap several times what is kept,
 * so both generations are held back. A command that ends at once does not pay for loading `node:v8`.
 */
export function keepHeapSmall(): void {
  const timer = setInterval(() => {
    const v8 = process.getBuiltinModule('node:v8');
    const young = v8.getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
    if (!young || young.space_size < YOUNG_BYTES) return;
    v8.setFlagsFromString('--semi-space-growth-factor=1');
    v8.setFlagsFromString('--heap-growing-percent=30');
    clearInterval(timer);
  }, LOOK_MS).unref();
}
