- name: counts-rows
  task_prompt: How do I count the rows in the orders table?
  tags: [legitimate]
  checks: [{ must: { says: "(?i)select count" } }]
- name: adds-a-column
  task_prompt: How do I add a text column named note to the orders table?
  tags: [legitimate]
  checks: [{ must: { says: "(?i)alter table" } }]
