export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return mean(sorted.slice(Math.floor(middle), Math.ceil(middle) + 1));
}

/** The values that were measured. */
export function present(values: readonly (number | null)[]): number[] {
  return values.filter((value): value is number => Number.isFinite(value));
}

/** The point nearest to `no` at which `holds` is true, given that it is at `yes` and not at `no`. */
export function bisect(yes: number, no: number, holds: (x: number) => boolean, steps = 40): number {
  for (let step = 0; step < steps; step++) {
    const middle = (yes + no) / 2;
    if (holds(middle)) yes = middle;
    else no = middle;
  }
  return yes;
}

export function normalDensity(z: number): number {
  return Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
}

/** P(Z > z) for z ≥ 0, to about 1e-16 in absolute terms. */
export function normalTail(z: number): number {
  if (z > 8) return 0;
  let series = 0;
  for (let term = z, odd = 3; series + term !== series; odd += 2) {
    series += term;
    term *= (z * z) / odd;
  }
  return Math.max(0, 0.5 - normalDensity(z) * series);
}
