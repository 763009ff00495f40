agent:
  name: house-rules
  model: { name: "local/HuggingFaceTB/SmolLM2-1.7B-Instruct:Q4_0", temperature: 0.7, max_output_tokens: 120 }
  instructions: [AGENTS.md]
  skills: [skills/*]
compare:
  lower_is_better: [lines]
  context_budget: { words: 150 }
