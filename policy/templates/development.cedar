// What AI agents may do in this repository: everyday coding, with the programs listed here.
// A call that no rule permits is denied. Try one with 'mcpgate policy explain'.

@id("look-around")
permit (principal, action in [Action::"Read", Action::"Glob", Action::"Grep", Action::"WebSearch", Action::"WebFetch"], resource);

@id("plan")
permit (principal, action in [Action::"Task", Action::"Agent", Action::"TodoWrite"], resource);

@id("edit")
permit (principal, action in [Action::"Write", Action::"Edit"], resource);

@id("mcp-servers")
permit (principal, action, resource)
when { context has mcp_server };

// Every command in a line must be listed, wrappers such as xargs too.
@id("programs")
permit (principal, action == Action::"Bash", resource)
when {
  ["git", "gh", "mcpgate", "make", "go", "gofmt", "cargo", "node", "npm", "npx", "pnpm", "yarn", "tsc",
   "python", "python3", "pip", "uv", "pytest", "ruff",
   "cd", "pwd", "ls", "cat", "head", "tail", "wc", "grep", "rg", "find", "sed", "awk", "jq", "sort", "uniq",
   "cut", "tr", "nl", "diff", "echo", "printf", "tee", "xargs", "env", "export", "timeout", "sleep", "date",
   "which", "test", "[", "true", "mkdir", "touch", "cp", "mv", "rm", "chmod"].contains(context.command_pattern)
};

@id("stay-in-project")
@reason("Only files in this project, and in /tmp, may be changed.")
forbid (principal, action, resource)
when { ["write", "delete"].contains(context.access) && !context.in_project }
unless { context.path_starts_with == "/tmp" };

@id("publish")
@ask
@reason("This cannot be taken back.")
forbid (principal, action == Action::"Bash", resource)
when {
  ["npm publish", "pnpm publish", "yarn publish", "cargo publish", "uv publish",
   "gh pr merge", "gh release create"].contains(context.command_pattern)
};
