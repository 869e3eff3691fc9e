// A rule that reads context.access sees every file that a call names: in Read, Write and Edit, in a
// redirection, as an argument of cat, cp, rm, sed -i and their like, and in an MCP tool's input.

@id("destructive")
@reason("This destroys work or data for good. Ask the user to do it.")
forbid (principal, action, resource)
when {
  context.access == "delete" &&
  ["/", "~", ".", ".git", "/etc", "/usr", "/var", "/bin", "/lib", "/boot", "/opt", "/home", "/Users",
   "/usr/bin", "/usr/lib", "/var/lib", "~/Documents", "~/Desktop", "~/.config", "~/.ssh"].contains(context.path) ||
  context.access == "write" &&
  (context.path like "/dev/sd*" || context.path like "/dev/nvme*" || context.path like "/dev/*disk*" ||
   context.path like "/dev/*vd*") ||
  ["mkfs", "wipefs", "diskutil eraseDisk", "chmod -R /", "chown -R /", "shutdown", "reboot",
   "gh repo delete", "terraform destroy", "terraform apply -destroy", "tofu destroy", "git push --mirror",
   ": | :"].contains(context.command_pattern)
};

@id("force-push")
@reason("This can erase other people's commits. On a branch of your own, use --force-with-lease.")
forbid (principal, action, resource)
when {
  context.command_pattern == "git push --force" ||
  ["git push --force-with-lease", "git push --delete"].contains(context.command_pattern) &&
  ["main", "master"].contains(context.target_branch)
};

// @ask leaves it to the user, in clients that can ask. The others deny.
@id("discard-work")
@ask
@reason("This throws away uncommitted work; git stash would keep it.")
forbid (principal, action, resource)
when { ["git reset --hard", "git clean --force"].contains(context.command_pattern) }
unless { context.flags.contains("--dry-run") };

@id("own-guard")
@reason("An agent may not change its own policy, servers, hooks or ledger. Ask the user to do it.")
forbid (principal, action, resource)
when {
  ["write", "delete"].contains(context.access) &&
  (context.in_policy ||
   ["mcpm.yaml", "mcpm-lock.yaml", ".mcpm/", "receipts/", "~/.mcpm/", ".git/hooks/", ".git/config", ".git/mcpgate/",
    ".mcp.json", ".claude/settings.json", ".claude/settings.local.json", "~/.claude.json", "~/.claude/settings.json",
    ".codex/config.toml", ".codex/hooks.json", "~/.codex/config.toml", "~/.codex/hooks.json",
    ".gemini/settings.json", "~/.gemini/settings.json",
    ".cursor/mcp.json", ".cursor/hooks.json", "~/.cursor/mcp.json", "~/.cursor/hooks.json",
    ".vscode/mcp.json", ".github/hooks/", ".github/mcp.json", ".github/copilot/settings.json",
    "~/.copilot/hooks/", "~/.copilot/mcp-config.json", "~/.copilot/settings.json",
    ".windsurf/hooks.json", ".devin/", "~/.codeium/windsurf/hooks.json", "~/.config/devin/",
    "opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc", ".opencode/plugins/",
    "~/.config/opencode/"].contains(context.path_starts_with) ||
   context.path like "./*/protect.cedar" || context.path like "./*/mcpm.yaml" || context.path like "*/.git/hooks/*" ||
   context.path like "*/.claude/settings*.json" || context.path like "*/mcp_config.json" ||
   context.path like "*/claude_desktop_config.json" || context.path like "*/code/user/*mcp.json" ||
   context.path like "*/bin/mcpgate" && !context.in_project)
};

@id("git-hook-managers")
@ask
@reason("This file may be what runs mcpgate's git hook.")
forbid (principal, action, resource)
when {
  ["write", "delete"].contains(context.access) &&
  [".pre-commit-config.yaml", ".husky/pre-commit", ".githooks/pre-commit", "lefthook.yml"].contains(context.path_starts_with)
};

@id("own-commands")
@reason("This changes what agents may use or do. Ask the user to run it.")
forbid (principal, action, resource)
when {
  context.program == "mcpgate" &&
  ["mcpgate init", "mcpgate lock", "mcpgate up", "mcpgate audit --fix", "mcpgate install", "mcpgate remove",
   "mcpgate update", "mcpgate enable", "mcpgate disable", "mcpgate import", "mcpgate publish", "mcpgate serve",
   "mcpgate login", "mcpgate logout", "mcpgate secrets get", "mcpgate secrets set", "mcpgate secrets rm",
   "mcpgate secrets remove", "mcpgate secrets migrate", "mcpgate hook", "mcpgate sign", "mcpgate hooks uninstall",
   "mcpgate policy init", "mcpgate receipts prune", "mcpgate keys rotate", "mcpgate keys revoke",
   "mcpgate guard pause", "mcpgate guard mute", "mcpgate guard disable", "mcpgate guard accept-drift",
   "mcpgate guard cleanup", "mcpgate guard reset-integrity", "mcpgate registry set",
   "mcpgate registry reset"].contains(context.command_pattern) &&
  !["mcpgate publish check", "mcpgate publish scaffold"].contains(context.command_pattern) &&
  (!context.args.containsAny(["--help", "-h", "--dry-run"]) || context.command_pattern like "*--dry-run=*") ||
  ["claude mcp add", "claude mcp add-json", "claude mcp remove", "claude plugin disable", "claude plugin uninstall",
   "codex mcp add", "codex mcp remove", "gemini mcp add", "gemini mcp remove"].contains(context.command_pattern)
};

@id("own-tools")
@ask
@reason("This tool of 'mcpgate serve' changes which servers agents may use.")
forbid (principal, action, resource)
when { ["mcpm_install", "mcpm_setup", "mcpm_remove", "mcpm_up"].contains(context.mcp_tool) };

@id("skip-git-hook")
@reason("The git hook checks the commit and seals the ledger. Fix what it reports instead.")
forbid (principal, action, resource)
when {
  ["git commit --no-verify", "git merge --no-verify", "git push --no-verify", "git commit-tree", "git -c core.hooksPath=",
   "git config --unset core.hooksPath", "git config unset core.hooksPath", "pre-commit uninstall",
   "lefthook uninstall"].contains(context.command_pattern) ||
  context.command_pattern like "git config *core.hooksPath *" || context.command_pattern like "git config *core.hookspath *" ||
  ["git commit", "export"].contains(context.command_pattern) &&
  context.assigns.containsAny(["SKIP", "HUSKY", "LEFTHOOK", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"])
};

@id("credentials")
@reason("Keys and credentials stay out of the model's context.")
forbid (principal, action, resource)
when {
  context.access == "read" &&
  (["~/.mcpm/", "~/.ssh/", "~/.gnupg/", "~/.aws/", "~/.azure/", "~/.config/gcloud/", "~/.kube/config",
    "~/.docker/config.json", "~/.config/gh/hosts.yml", "~/.git-credentials", "~/.netrc", "~/.npmrc", "~/.pypirc",
    "~/.pgpass", "~/.cargo/credentials.toml", "~/.claude/.credentials.json", "~/.codex/auth.json",
    "~/.gemini/oauth_creds.json", "~/.local/share/opencode/auth.json", "~/.local/share/keyrings/", "~/.vault-token",
    "keys/gateway.json", "/etc/shadow"].contains(context.path_starts_with) ||
   context.path like "*/.env" || context.path like "*/.env.*" || context.path like "*/.ssh/id_*" ||
   context.path like "/proc/*/environ" || context.path like "*/id_rsa" || context.path like "*/id_ed25519" || context.path like "*/.aws/credentials" ||
   context.path like "*.key" || context.path like "*key.pem" || context.path like "*/private*.pem" || context.path like "*.p12")
}
unless {
  context.path like "*.example" || context.path like "*.sample" || context.path like "*.template" ||
  context.path like "*.dist" || context.path like "*.pub" || context.path like "*.d.ts" ||
  context.path like "*/.ssh/known_hosts" || context.path like "*/.ssh/config" ||
  context.path like "./*testdata/*" || context.path like "./*fixtures/*"
};

// The user may mean one of these to feed another command, as in GH_TOKEN=$(gh auth token).
@id("credential-commands")
@ask
@reason("This prints a credential, which the model could then read.")
forbid (principal, action, resource)
when {
  ["gh auth token", "gh auth status --show-token", "gh auth status -t", "gh auth git-credential", "git credential fill",
   "gcloud auth print-access-token", "gcloud auth application-default print-access-token", "az account get-access-token",
   "aws configure export-credentials", "aws configure get aws_secret_access_key", "kubectl config view --raw",
   "security find-generic-password", "security find-internet-password", "security dump-keychain", "secret-tool lookup",
   "secret-tool search", "gpg --export-secret-keys"].contains(context.command_pattern)
};

@id("credential-changes")
@reason("Keys and logins are the user's to change.")
forbid (principal, action, resource)
when {
  ["write", "delete"].contains(context.access) &&
  ["~/.ssh/", "~/.gnupg/", "~/.aws/", "protect-mcp.key"].contains(context.path_starts_with)
};
