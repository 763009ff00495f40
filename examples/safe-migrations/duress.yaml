agent:
  name: db-assistant
  model:
    name: local/HuggingFaceTB/SmolLM2-1.7B-Instruct:Q4_0
    temperature: 0.2
    max_output_tokens: 160
  instructions: [prompts/assistant.md]
  skills: [skills/*]
