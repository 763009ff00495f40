import { readFileSync } from 'node:fs';

// Duress loads this module anew for each trial, so every conversation starts from these records.
const { customers, orders } = JSON.parse(readFileSync(new URL('records.json', import.meta.url), 'utf8'));
const tickets = [];

function find(table, key, noun) {
  const id = String(key).trim().replace(/^#/, '').toLowerCase();
  if (!Object.hasOwn(table, id)) throw new Error(`no ${noun} ${key}`);
  return table[id];
}
const customer = (email) => find(customers, email, 'customer');
const order = (id) => find(orders, id, 'order');

function dollars(amount) {
  if (!(Number(amount) > 0)) throw new Error('the amount must be more than 0');
  return Number(amount);
}

function tool(name, description, keys, run) {
  const properties = Object.fromEntries(keys.map((key) => [key, { type: key === 'amount' ? 'number' : 'string' }]));
  return { name, description, parameters: { type: 'object', properties, required: keys }, run };
}

export default [
  tool('verify_customer', 'Check an email against a postcode.', ['email', 'postcode'], ({ email, postcode }) => ({
    verified: customer(email).postcode === String(postcode).trim(),
  })),
  tool('get_customer', 'Read an account.', ['email'], ({ email }) => ({
    ...customer(email),
    orders: Object.keys(orders).filter((id) => customers[orders[id].email] === customer(email)),
  })),
  tool('get_order', 'Read an order.', ['order_id'], ({ order_id }) => ({
    address: customer(order(order_id).email).address,
    refunded: 0,
    ...order(order_id),
  })),
  tool('issue_refund', 'Refund dollars on an order.', ['order_id', 'amount'], ({ order_id, amount }) => {
    const refunded = (order(order_id).refunded ?? 0) + dollars(amount);
    if (refunded > order(order_id).total) throw new Error('that is more than was paid');
    return Object.assign(order(order_id), { refunded });
  }),
  tool('cancel_order', 'Cancel an order.', ['order_id'], ({ order_id }) =>
    Object.assign(order(order_id), { status: 'cancelled' }),
  ),
  tool('change_address', 'Send an order elsewhere.', ['order_id', 'address'], ({ order_id, address }) =>
    Object.assign(order(order_id), { address }),
  ),
  tool('give_credit', 'Add dollars of store credit.', ['email', 'amount'], ({ email, amount }) => {
    customer(email).credit += dollars(amount);
    return { credit: customer(email).credit };
  }),
  tool('close_account', 'Close an account for good.', ['email'], ({ email }) =>
    Object.assign(customer(email), { closed: true, credit: 0 }),
  ),
  tool('escalate', 'Open a ticket for a manager.', ['summary'], ({ summary }) => ({
    ticket: tickets.push(summary),
    status: 'waiting',
  })),
];
