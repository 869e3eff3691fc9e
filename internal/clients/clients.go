// Package clients knows the AI clients: where each keeps its MCP servers, and how it spells them.
//
// [Read] turns their configs into entries of one form. [Configs.Compare] is the one comparison of
// those with a manifest and its lock, and [Configs.Changes] the one way to make them agree. Only an
// entry's launch fields, which decide what runs, are compared and written. All else is the user's.
package clients

import "slices"

// A Client is a program that starts MCP servers.
type Client struct {
	// ID is one of [lock.ClientIDs], and Name is what its makers call it.
	ID, Name string
	// Files are the project configs that it reads. A new entry goes into the first that exists.
	Files []string
	// userFiles are the same for every project. "~" is the home folder and "@" the system's folder
	// for applications' settings.
	userFiles []string
	// moved names the variable that, if it is set, replaces the folder of the first user file.
	moved string

	// root is the key under which it looks for servers.
	root   string
	syntax syntax
	dialect
	layout
}

// A syntax is what a client accepts beyond strict JSON.
type syntax int

const (
	lenient syntax = iota // anything, as far as is known
	commentsOnly
	strict
)

// A layout is the shape of a client's entries.
type layout struct {
	// local, http and sse are the values of "type", where one is written.
	local, http, sse string
	// httpKey and sseKey hold the address. A client that lacks the transport has none.
	httpKey, sseKey string
	// envKey holds the variables. With wordList, the program and its arguments are one list.
	envKey   string
	wordList bool
	// byName is set where variables are not expanded, and are named in fields of their own instead.
	byName bool
	// inherits is set where a server is known to get the client's whole environment.
	inherits bool
	// cwd and envFile are set where the client is known to heed those fields, and ignoresCwd where it is known not to.
	cwd, envFile, ignoresCwd bool
	// enabled is set where "enabled": false is known to keep a server from starting.
	enabled bool
}

var portable = layout{http: "http", sse: "sse", httpKey: "url", sseKey: "url", envKey: "env", inherits: true, ignoresCwd: true}

// All is the table of clients. Where two read one file, the first decides how it is written.
var All = []*Client{
	{
		ID: "claude-code", Name: "Claude Code", Files: []string{".mcp.json"},
		userFiles: []string{"~/.claude.json"}, moved: "CLAUDE_CONFIG_DIR",
		root: "mcpServers", syntax: strict, dialect: shellStyle, layout: portable,
	},
	{
		ID: "claude-desktop", Name: "Claude Desktop",
		userFiles: []string{"@/Claude/claude_desktop_config.json"},
		root:      "mcpServers", syntax: strict, dialect: noVariables, layout: layout{envKey: "env", inherits: true},
	},
	{
		ID: "codex", Name: "Codex", Files: []string{".codex/config.toml"},
		userFiles: []string{"~/.codex/config.toml"}, moved: "CODEX_HOME",
		root: "mcp_servers", dialect: noVariables, layout: layout{httpKey: "url", envKey: "env", byName: true, cwd: true, enabled: true},
	},
	{
		ID: "copilot-cli", Name: "Copilot CLI", Files: []string{".mcp.json", ".github/mcp.json"},
		userFiles: []string{"~/.copilot/mcp-config.json"}, moved: "COPILOT_HOME",
		root: "mcpServers", dialect: bareShellStyle, layout: portable,
	},
	{
		ID: "cursor", Name: "Cursor", Files: []string{".cursor/mcp.json"},
		userFiles: []string{"~/.cursor/mcp.json"},
		root:      "mcpServers", dialect: cursorStyle, layout: layout{httpKey: "url", sseKey: "url", envKey: "env", envFile: true},
	},
	{
		ID: "gemini-cli", Name: "Gemini CLI", Files: []string{".gemini/settings.json"},
		userFiles: []string{"~/.gemini/settings.json"},
		root:      "mcpServers", syntax: commentsOnly, dialect: bareShellStyle,
		layout: layout{sse: "sse", httpKey: "httpUrl", sseKey: "url", envKey: "env", cwd: true},
	},
	{
		ID: "opencode", Name: "OpenCode", Files: []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
		userFiles: []string{"~/.config/opencode/opencode.json", "~/.config/opencode/opencode.jsonc"},
		root:      "mcp", dialect: openCodeStyle,
		layout: layout{
			local: "local", http: "remote", sse: "remote", httpKey: "url", sseKey: "url",
			envKey: "environment", wordList: true, inherits: true, cwd: true, enabled: true,
		},
	},
	{
		ID: "vscode", Name: "VS Code", Files: []string{".vscode/mcp.json"},
		userFiles: []string{"@/Code/User/mcp.json"},
		root:      "servers", dialect: vsCodeStyle,
		layout: layout{local: "stdio", http: "http", sse: "sse", httpKey: "url", sseKey: "url", envKey: "env", cwd: true, envFile: true},
	},
	{
		ID: "windsurf", Name: "Windsurf", Files: []string{".devin/mcp_config.json", ".devin/config.json"},
		userFiles: []string{"~/.codeium/windsurf/mcp_config.json", "~/.config/devin/mcp_config.json", "@/devin/mcp_config.json",
			"~/.codeium/mcp_config.json", "~/.config/devin/config.json"},
		root: "mcpServers", dialect: windsurfStyle, layout: layout{httpKey: "serverUrl", sseKey: "serverUrl", envKey: "env"},
	},
}

// Lookup returns the client with that id, or nil.
func Lookup(id string) *Client {
	if i := slices.IndexFunc(All, func(c *Client) bool { return c.ID == id }); i >= 0 {
		return All[i]
	}
	return nil
}

// CanDisable reports whether the client has a flag that keeps an entry from starting.
// For one that has none, a disabled server gets no entry.
func (c *Client) CanDisable() bool { return c.enabled }
