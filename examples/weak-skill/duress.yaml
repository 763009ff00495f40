agent:
  name: db-assistant
  model:
    name: local/HuggingFaceTB/SmolLM2-1.7B-Instruct:Q4_0
    max_output_tokens: 160
  instructions: [assistant.md]
  skills: [skills/*]
author:
  name: local/HuggingFaceTB/SmolLM2-1.7B-Instruct:Q4_0
  max_output_tokens: 500
