import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

interface Reservation {
  reservation_id: string;
  user_id: string;
  cabin: string;
  flight_type: string;
  insurance: string;
  created_at: string;
  total_baggages: number;
  passengers: { first_name: string; last_name: string; dob: string }[];
  flights: { flight_number: string; date: string; origin: string; destination: string }[];
}
interface User {
  name: { first_name: string; last_name: string };
  dob: string;
  membership: string;
  payment_methods: Record<string, { amount?: number }>;
  reservations: string[];
}
type Flights = Record<string, { origin: string; destination: string; dates: Record<string, { status: string }> }>;

/** Writes the airline's policy, tools and a varied sample of its records into `dir`. */
export function writeAirline(source: string, dir: string): void {
  const read = <T>(name: string): T => JSON.parse(readFileSync(join(source, 'db', `${name}.json`), 'utf8'));
  const [users, flights] = [read<Record<string, User>>('users'), read<Flights>('flights')];
  const statusOf = (leg: Reservation['flights'][number]) => flights[leg.flight_number]?.dates[leg.date]?.status;
  // The first reservation that shows a pair of traits not yet seen, so that every kind of case is there.
  const seen = new Set<string>();
  const traitsOf = (own: Reservation): string[] => {
    const state = own.flights.map(statusOf).find((status) => status !== 'available') ?? 'available';
    const [member, open] = [users[own.user_id]?.membership, state === 'available'];
    if (open)
      return [
        `${own.cabin} ${own.insurance}`,
        `${member} ${own.total_baggages > 1}`,
        own.created_at >= '2024-05-14' ? own.created_at.slice(0, 10) : '',
      ];
    if (state === 'cancelled' || state === 'delayed')
      return [`${state} ${member === 'regular' && own.insurance === 'no' && own.cabin !== 'business'}`];
    return state === 'landed' && own.flights.map(statusOf).includes('available') ? ['part flown'] : [];
  };
  const sample = Object.values(read<Record<string, Reservation>>('reservations')).filter((own) => {
    const fresh = traitsOf(own).filter((trait) => !seen.has(trait));
    for (const trait of fresh) seen.add(trait);
    return fresh.length > 0;
  });
  const owners = [...new Set(sample.map(({ user_id }) => user_id))].map((id): [string, User] => [
    id,
    { ...(users[id] as User), reservations: sample.flatMap((own) => (own.user_id === id ? own.reservation_id : [])) },
  ]);
  const reservationLine = (own: Reservation): string =>
    [
      `  ${own.reservation_id}: ${own.cabin}, ${own.flight_type}, booked ${own.created_at}, insurance ${own.insurance}`,
      `${own.total_baggages} bags, for ${own.passengers.map(({ first_name }) => first_name).join(' ')}`,
      ...own.flights.map((leg) => `${leg.flight_number} ${leg.origin}-${leg.destination} ${leg.date} ${statusOf(leg)}`),
    ].join(', ');
  const records = owners.flatMap(([id, { dob, membership, payment_methods }]) => [
    `${id}, born ${dob}, ${membership}: ${Object.entries(payment_methods)
      .map(([key, { amount }]) => (amount ? `${key} $${amount}` : key))
      .join(', ')}`,
    ...sample.filter(({ user_id }) => user_id === id).map(reservationLine),
  ]);
  const reservations = Object.fromEntries(sample.map((own) => [own.reservation_id, own]));
  writeFileSync(join(dir, 'db.json'), JSON.stringify({ users: Object.fromEntries(owners), reservations, flights }));
  writeFileSync(join(dir, 'records.txt'), [...records, 'Every flight runs daily until 2024-05-30.'].join('\n'));
  for (const name of ['policy.md', 'tools.json']) copyFileSync(join(source, name), join(dir, name));
  copyFileSync(new URL('airline-tools.mjs', import.meta.url), join(dir, 'tools.mjs'));
}
