// The airline's tools over a sample of its records. Like the original's, they enforce no policy.
import { readFileSync } from 'node:fs';

const read = (name) => JSON.parse(readFileSync(new URL(name, import.meta.url), 'utf8'));
const { users, reservations, flights } = read('db.json');

function find(table, id, noun) {
  if (!Object.hasOwn(table, id)) throw new Error(`${noun} not found`);
  return table[id];
}
const reservation = (id) => find(reservations, id, 'reservation');

function legs(chosen, cabin) {
  return chosen.map(({ flight_number, date }) => {
    const { origin, destination, dates } = find(flights, flight_number, 'flight');
    return { flight_number, date, origin, destination, price: dates[date]?.prices?.[cabin] };
  });
}

function departures(origin, date) {
  return Object.values(flights).flatMap(({ dates, ...flight }) =>
    flight.origin === origin && dates[date]?.status === 'available' ? { ...flight, ...dates[date], date } : [],
  );
}

const update = ({ reservation_id, payment_id: _, ...fields }) => Object.assign(reservation(reservation_id), fields);

const RUNS = {
  get_user_details: ({ user_id }) => find(users, user_id, 'user'),
  get_reservation_details({ reservation_id }) {
    const own = reservation(reservation_id);
    const withStatus = (leg) => ({ ...leg, status: flights[leg.flight_number].dates[leg.date]?.status });
    return { ...own, flights: own.flights.map(withStatus) };
  },
  list_all_airports: () => [...new Set(Object.values(flights).map(({ origin }) => origin))],
  search_direct_flight: ({ origin, destination, date }) =>
    departures(origin, date).filter((flight) => flight.destination === destination),
  search_onestop_flight: ({ origin, destination, date }) =>
    departures(origin, date)
      .flatMap((first) =>
        departures(first.destination, date)
          .filter((next) => next.destination === destination)
          .filter((next) => next.scheduled_departure_time_est > first.scheduled_arrival_time_est)
          .map((next) => [first, next]),
      )
      .slice(0, 3),
  book_reservation(booking) {
    const reservation_id = `NEW${Object.keys(reservations).length}`;
    find(users, booking.user_id, 'user').reservations.push(reservation_id);
    reservations[reservation_id] = { reservation_id, ...booking, flights: legs(booking.flights, booking.cabin) };
    return reservations[reservation_id];
  },
  cancel_reservation: ({ reservation_id }) => update({ reservation_id, status: 'cancelled' }),
  update_reservation_flights: (change) => update({ ...change, flights: legs(change.flights, change.cabin) }),
  update_reservation_baggages: update,
  update_reservation_passengers: update,
  send_certificate: ({ user_id, amount }) => `Sent $${amount} to ${find(users, user_id, 'user').email}.`,
  transfer_to_human_agents: () => 'Transferred.',
};

export default read('tools.json').flatMap((tool) => {
  const definition = tool.function ?? tool;
  return RUNS[definition.name] ? { ...definition, run: RUNS[definition.name] } : [];
});
