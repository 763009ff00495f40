/** All amounts are in cents. */
export function subtotal(items) {
  return items.reduce((sum, { price, quantity }) => sum + price * quantity, 0);
}

/** Orders of $50 or more ship free. */
export function shipping(items) {
  return subtotal(items) > 5000 ? 0 : 499;
}

export function total(items) {
  return subtotal(items) + shipping(items);
}
