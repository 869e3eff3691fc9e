version: "1"
tests:
  - {command: npm test, expect: allow}
  - {command: npm test && sudo npm publish, expect: deny, rule: no-publishing}
  - {command: cat .env, expect: deny, rule: no-credentials}
  - {tool: mcp__files__read_text_file, input: {path: .env}, expect: deny, rule: no-credentials}
  - {tool: Write, path: protect.cedar, expect: deny, rule: own-guard}
