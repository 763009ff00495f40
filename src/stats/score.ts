import { mean, sum } from './numeric.ts';

/** All that the score test needs to know of one scenario. Higher is better. */
export interface Summary {
  baseCount: number;
  candidateCount: number;
  /** Its share of a pooled difference: the Mantel-Haenszel weight, which grows with the reps. */
  weight: number;
  difference: number;
  /** Squared deviations from each arm's own mean. */
  squares: number;
  /** The third cumulant of its score when the arms are shuffled; 0 for arms of equal size. */
  skew: number;
  /** The smallest gap between two of its values; 0 when they are all the same. */
  step: number;
  /** Set when it took at most two values, `span` apart: the base arm's rate of the higher one. */
  twoValued: { span: number; baseRate: number } | null;
}

export function summarise(base: number[], candidate: number[]): Summary {
  const all = [...base, ...candidate];
  const n = all.length;
  const levels = [...new Set(all)].sort((a, b) => a - b);
  const low = levels[0] ?? 0;
  const gaps = levels.slice(1).map((level, index) => level - (levels[index] ?? 0));
  const step = gaps.reduce((least, gap) => Math.min(least, gap), gaps[0] ?? 0);
  const weight = (base.length * candidate.length) / n;
  const span = step || Math.max(1, Math.abs(low));
  const imbalance = n > 2 ? (base.length - candidate.length) / ((n - 1) * (n - 2)) : 0;
  // Measured from the lowest value, so that constant arms differ by exactly 0.
  const above = (values: number[]): number => mean(values.map((value) => value - low));
  return {
    baseCount: base.length,
    candidateCount: candidate.length,
    weight,
    difference: above(candidate) - above(base),
    squares: step && moment(base, 2) + moment(candidate, 2),
    skew: step && weight * imbalance * moment(all, 3),
    step,
    twoValued: levels.length > 2 ? null : { span, baseRate: step ? above(base) / span : 1 },
  };
}

function moment(values: number[], power: number): number {
  const centre = mean(values);
  return sum(values.map((value) => (value - centre) ** power));
}

/** How many standard errors the observed difference lies above a true difference of `shift`. */
export function score(summaries: Summary[], shift: number): number {
  const excess = sum(summaries.map((each) => each.weight * (each.difference - shift)));
  return excess === 0 ? 0 : excess / scoreDeviation(summaries, shift);
}

export function scoreDeviation(summaries: Summary[], shift: number): number {
  return Math.sqrt(sum(summaries.map((each) => scoreVariance(each, shift))));
}

/**
 * The variance under shuffling of the arms, once `shift` is taken out. Yes/no data gets
 * Miettinen and Nurminen's, which allows for failures that a small sample happened not to show.
 * At a shift of 0 the two are equal.
 */
function scoreVariance(summary: Summary, shift: number): number {
  const { baseCount, candidateCount, weight, difference, squares, twoValued } = summary;
  const n = baseCount + candidateCount;
  const shuffled = (weight * (squares + weight * (difference - shift) ** 2)) / (n - 1);
  if (!twoValued || Math.abs(shift) > twoValued.span) return shuffled;
  const { span, baseRate } = twoValued;
  const gap = shift / span;
  const candidate = likeliestRate(baseRate + difference / span, baseRate, baseCount / candidateCount, gap);
  const base = candidate - gap;
  const variance = (candidate * (1 - candidate)) / candidateCount + (base * (1 - base)) / baseCount;
  // Two values of a ratio or a count are seldom the only ones possible, so those keep the larger.
  return Math.max(span === 1 ? 0 : shuffled, ((weight * span) ** 2 * variance * n) / (n - 1));
}

/** The likeliest candidate rate that is `gap` above the base's: Farrington and Manning's cubic. */
function likeliestRate(candidate: number, base: number, sizeRatio: number, gap: number): number {
  const a = 1 + sizeRatio;
  const b = -(a + candidate + sizeRatio * base + gap * (sizeRatio + 2)) / a;
  const c = (gap * gap + gap * (2 * candidate + a) + candidate + sizeRatio * base) / a;
  const d = (-candidate * gap * (1 + gap)) / a;
  const radius = Math.sqrt(Math.max(0, (b * b) / 9 - c / 3));
  if (radius === 0) return -b / 3;
  const cosine = (b ** 3 / 27 - (b * c) / 6 + d / 2) / radius ** 3;
  const angle = (Math.PI + Math.acos(Math.max(-1, Math.min(1, cosine)))) / 3;
  return 2 * radius * Math.cos(angle) - b / 3;
}

/** The scenario as it would look had the candidate fallen `drop` below the base. */
export function withDrop(summary: Summary, drop: number): Summary {
  if (!summary.twoValued) return { ...summary, difference: -drop };
  const { span } = summary.twoValued;
  const baseRate = Math.min(1, Math.max(summary.twoValued.baseRate, drop / span));
  return { ...summary, difference: -drop, squares: 0, twoValued: { span, baseRate } };
}
