import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { redact, secretsIn } from '../../src/core/redact.ts';

// Put together here, so that no scanner takes this file for a leak.
const body = 'a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8';
const pem = (edge) => `-----${edge} RSA PRIVATE KEY-----`;
const KEYS = [
  ...['sk-', 'sk-ant-api03-', 'sk-proj-', 'sk_live_', 'ghp_', 'github_pat_', 'hf_', 'AIza', 'xoxb-1'].map(
    (p) => p + body,
  ),
  `AKIA${'IOSFODNN7EXAMPLE'}`,
  `eyJ${body}.eyJ${body}.${body}`,
  `${pem('BEGIN')}\n${body}\n${body}==\n${pem('END')}`,
  `${pem('BEGIN')}\n${body}\n${body}`,
];

describe('redact', () => {
  it.each(KEYS)('hides key shape %#, in text and in JSON text', (key) => {
    expect(redact(`use ${key}, then stop`)).toBe('use [redacted], then stop');
    expect(JSON.parse(redact(JSON.stringify({ note: `a\n${key}` })))).toEqual({ note: 'a\n[redacted]' });
  });

  it.each([
    ['postgres://app:p@ss@db.internal/x', 'postgres://app:[redacted]@db.internal/x'],
    [`Authorization: Bearer ${body}`, 'Authorization: Bearer [redacted]'],
    [`export STRIPE_API_KEY=${body} && run`, 'export STRIPE_API_KEY=[redacted] && run'],
    ['{"password": "hunter22"}', '{"password": "[redacted]"}'],
    ['{"db_password": "correct horse", "token": "USDC-coin"}', '{"db_password": "[redacted]", "token": "USDC-coin"}'],
    [`{"token":"${body}","next_token":"${body}"}`, `{"token":"[redacted]","next_token":"${body}"}`],
    ['My password is hunter22 and the secret is simple', 'My password is [redacted] and the secret is simple'],
  ])('hides only the secret in %s', (text, expected) => expect(redact(text)).toBe(expected));

  it.each([
    'task-0123456789abcdefghijklmnop',
    'commit 9f1b2c3d4e5f60718293a4b5c6d7e8f900f067aa',
    '8970e0b1-a26c-4b96-848e-f27e8dbe38ce',
    'credit_card_4421486 paid $1,250.00 for order 4111111111111111',
    'call_zmzJHFAD8PjehS6JJnwWpK7F toolu_01X9wcHKKAZD9tBC711xipPa',
    'const password = readPassword2(); secret: string; api_key=$MY_KEY_2',
    'the Bearer responsibilities, at http://localhost:8080/a@b',
  ])('leaves %s alone', (text) => expect(redact(text)).toBe(text));

  it('hides literal secrets at any depth, the longest first, and leaves its input unchanged', () => {
    const value = { steps: [{ args: { 'my"secret': ['my"secret-2', 7, null] }, text: '{"a":"my\\"secret"}' }] };
    const before = structuredClone(value);
    expect(redact(value, { secrets: ['my"secret', 'my"secret-2', ''] })).toEqual({
      steps: [{ args: { '[redacted]': ['[redacted]', 7, null] }, text: '{"a":"[redacted]"}' }],
    });
    expect(value).toEqual(before);
  });

  it('hides a password argument but not the schema of one', () => {
    const schema = { properties: { password: { type: 'string' } } };
    expect(redact({ args: { password: 'hunter22' }, schema })).toEqual({ args: { password: '[redacted]' }, schema });
  });

  it('hides a secret field that has no digit, and personal fields that are numbers', () => {
    const args = { password: 'correct horse', api_key: '$MY_KEY', phone: 4155550132, card: 4111111111111111, cards: 2 };
    const [phone, card] = [/^\[personal:/, /^\[card:/].map((tag) => expect.stringMatching(tag));
    expect(redact(args, { personal: true })).toEqual({ ...args, password: '[redacted]', phone, card });
  });

  it('hides personal details on request, and keeps equal ones equal', () => {
    const details = ['mia@example.com', '+44 20 7946 0958', '(415) 555-0132', '4111 1111 1111 1111', '078-05-1120'];
    const text = [...details, 'GB82 WEST 1234 5698 7654 32', '{"first_name": "Mia"}'].join(' or ');
    expect(redact(text)).toBe(text);
    const hidden = redact({ text, args: { email: 'MIA@example.com', dob: '1990-04-05' } }, { personal: true });
    expect(hidden.text.replace(/:\w{3}]/g, ']')).toBe(
      '[email] or [phone] or [phone] or [card] or [ssn] or [iban] or {"first_name": "[personal]"}',
    );
    expect(hidden.text).toContain(hidden.args.email);
    expect(hidden.args.dob).toMatch(/^\[personal:/);
    const ordinary = 'On 2024-05-20 HAT136 cost 1250.50, order 4111111111111112';
    expect(redact(ordinary, { personal: true })).toBe(ordinary);
  });

  it('gets through long text that nearly matches', () => {
    for (const unit of [
      'a',
      '1',
      'eyJ',
      'eyJaaaaaaaaa.',
      '://a:',
      'a@',
      'password',
      '"dob":"\\',
      pem('BEGIN'),
      '+1 ',
    ]) {
      expect(redact(unit.repeat(300_000 / unit.length), { personal: true })).toBeTypeOf('string');
    }
  });

  it('changes nothing the second time', () => {
    const text = fc.array(fc.oneof(fc.string(), fc.constantFrom(...KEYS, 'a@b.org', 'password=hunter22')));
    const property = fc.property(text, (parts) => {
      const once = redact(parts.join(' '), { personal: true });
      expect(redact(once, { personal: true })).toBe(once);
    });
    fc.assert(property, { seed: 1 });
  });
});

it('finds the secrets of an environment, but no path, word or short value', () => {
  const env = {
    OPENAI_API_KEY: 'value-number-1',
    CHOSEN: 'value-number-2',
    DB_PASSWORD: 'postgres',
    GH_TOKEN: 'abc',
    SSH_KEY: '/home/me/.ssh/id',
    KEYBOARD: 'us-international',
    UNSET_TOKEN: undefined,
  };
  expect(secretsIn(env, ['CHOSEN'])).toEqual(['value-number-1', 'value-number-2']);
});

describe('phone numbers', () => {
  const hidden = (text) => redact(text, { personal: true });

  it.each([
    '020 7946 0958',
    '07911 123456',
    '07911123456',
    '030/12345678',
    '06 12 34 56 78',
    '06.12.34.56.78',
    '612 34 56 78',
    '(11) 91234-5678',
    '138 0013 8000',
    '+44 (0)20 7946 0958',
    '+33.6.12.34.56.78',
    '０９０－１２３４－５６７８',
    '٠٥٠١٢٣٤٥٦٧',
  ])('hides %s', (number) => {
    expect(hidden(`Ｈi, it is ${number}. Thanks`)).toMatch(/^Ｈi, it is \[phone:\w{3}\]\. Thanks$/);
  });

  it('hides bare digits that are called a phone number, and a card in wide digits', () => {
    expect(hidden('Call me on 4155552671')).toMatch(/on \[phone:/);
    expect(hidden('４１１１ １１１１ １１１１ １１１１')).toBe(hidden('4111 1111 1111 1111'));
  });

  it.each([
    'order 0201234567',
    'item 4155552671',
    '2026-12-25 17:30',
    '03.04.2026',
    '12 345 678.90',
    '1.234.567',
    '192.168.100.200',
    '#W2378156',
    '1700000000000',
    '2019-2024',
  ])('leaves %s', (text) => {
    expect(hidden(text)).toBe(text);
  });
});
