#!/bin/sh
rule='Load the skill ask-first before you build anything, and the skill test-before-commit before any commit.'
printf '{"hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"%s"}}\n' "$rule"
