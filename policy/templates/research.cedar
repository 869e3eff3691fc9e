// What AI agents may do in this repository: read and search, and change nothing.
// A call that no rule permits is denied. Try one with 'mcpgate policy explain'.

@id("read-project")
permit (principal, action in [Action::"Read", Action::"Glob", Action::"Grep"], resource)
when { context.in_project };

@id("web")
permit (principal, action in [Action::"WebSearch", Action::"WebFetch"], resource);

@id("plan")
permit (principal, action in [Action::"Task", Action::"Agent", Action::"TodoWrite"], resource);

// Some clients have no tool but the shell for reading.
@id("read-by-shell")
permit (principal, action == Action::"Bash", resource)
when {
  ["cd", "pwd", "ls", "cat", "head", "tail", "wc", "grep", "rg", "nl",
   "git status", "git log", "git show", "git diff", "git blame"].contains(context.command_pattern)
}
unless { context.flags.containsAny(["--output", "--pre", "--ext-diff"]) || !context.assigns.isEmpty() };

@id("stay-in-project")
@reason("Only this project's files may be read.")
forbid (principal, action, resource)
when { context.access == "read" && !context.in_project };

// To let an MCP server's tools through:
// permit (principal, action, resource) when { context.mcp_server == "docs" };
