# The MCP servers that agents may use in this project. After a change, run 'mcpgate up' and review the diff.
version: "1"
clients: [claude-code, cursor, vscode]
policy:
  cedar: protect.cedar
  minReleaseAgeHours: 24
servers:
  files:
    npm: "@modelcontextprotocol/server-filesystem"
    args: ["${workspaceFolder}"]
  memory:
    npm: "@modelcontextprotocol/server-memory"
    confine: true
    env:
      MEMORY_FILE_PATH: ${dataDir}/memory.jsonl
