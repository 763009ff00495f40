export { TIMED_OUT, withinSeconds } from '../core/time-limit.ts';
