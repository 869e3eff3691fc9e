package hooks

import (
	"slices"
	"strings"
)

// An MCPName is a server's tool as a client names it. Most clients replace some characters, and
// several join the two names with a character that either may hold.
type MCPName struct {
	// Server and Tool are the best reading without a list of servers. Server is "" if the client gives none.
	Server, Tool string

	// joined is set where the split into Server and Tool is a guess. It holds both, around separator.
	joined, separator string
	// lowered and cut say that the client lowers the server's name, and cuts it to that many bytes.
	lowered bool
	cut     int
}

// clientLimit is the length to which clients cut a joined name.
const clientLimit = 64

func (e *Event) mcpName(tool string, payload object) *MCPName {
	if context := payload.object("mcp_context"); context.has("server_name") && context.has("tool_name") {
		return &MCPName{Server: context.text("server_name"), Tool: context.text("tool_name")}
	}
	if strings.HasSuffix(e.Name, "MCPExecution") || strings.HasSuffix(e.Name, "_mcp_tool_use") {
		return &MCPName{Server: payload.text("mcp_server_name"), Tool: strings.TrimPrefix(tool, "MCP:")}
	}
	if name, ok := strings.CutPrefix(tool, "MCP:"); ok {
		return &MCPName{Server: payload.text("mcp_server_name"), Tool: name}
	}
	if joined, ok := strings.CutPrefix(tool, "mcp__"); ok {
		if server := payload.object("mcp_server").text("name"); server != "" && strings.HasPrefix(fold(joined), fold(server)+"__") {
			n := len(fold(server))
			if strings.HasPrefix(server, "plugin:") {
				server = joined[:n] // as Claude Code shows it, and so as policies name it
			}
			return &MCPName{Server: server, Tool: joined[n+len("__"):]}
		}
		return split(joined, "__")
	}
	switch joined, prefixed := strings.CutPrefix(tool, "mcp_"); {
	case prefixed && e.Client == Gemini:
		return split(joined, "_")
	case prefixed && e.Client == VSCode:
		name := split(joined, "_")
		name.lowered, name.cut = true, 13
		return name
	case builtin(e.Client, tool) != "":
		return nil
	case e.Client == Copilot && strings.Contains(tool, "-"):
		// Servers' names hold hyphens more often than tools' do.
		i := strings.LastIndex(tool, "-")
		return &MCPName{Server: tool[:i], Tool: tool[i+1:], joined: tool, separator: "-"}
	case e.Client == OpenCode && strings.Contains(tool, "_") && tool != "plan_enter" && tool != "plan_exit":
		return split(tool, "_")
	}
	return nil
}

func split(joined, separator string) *MCPName {
	server, tool, found := strings.Cut(joined, separator)
	if !found {
		server, tool = "", joined
	}
	return &MCPName{Server: server, Tool: tool, joined: joined, separator: separator}
}

// fold makes one byte of each character, and an underscore of each that some client replaces.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

// Tail returns as much of the name's end as is sure to be no part of the server's.
func (n *MCPName) Tail() string {
	if i := strings.LastIndex(n.joined, n.separator); n.joined != "" && i >= 0 {
		return n.joined[i+len(n.separator):]
	}
	return n.Tool
}

// MayBeOf reports whether the name can be that of a tool of the server which a client's config calls entry.
func (n *MCPName) MayBeOf(entry string) bool {
	_, ok := n.toolOf(entry)
	return ok
}

// toolOf returns the tool's part of the name, if the rest can stand for the entry.
func (n *MCPName) toolOf(entry string) (string, bool) {
	if n.joined == "" {
		return n.Tool, n.Server == entry || n.Server == ""
	}
	prefix := fold(entry)
	if n.lowered {
		prefix = strings.ToLower(prefix[:min(len(prefix), n.cut)])
	}
	joined := []rune(n.joined)
	if !strings.HasPrefix(fold(n.joined), prefix) {
		return "", false
	}
	rest := string(joined[len(prefix):])
	// Codex tells apart servers whose folded names collide with twelve hex digits.
	if suffix, tool, ok := strings.Cut(rest, "__"); ok && len(strings.TrimPrefix(suffix, "_")) == 12 && strings.Trim(suffix, "_0123456789abcdef") == "" {
		return tool, true
	}
	return strings.CutPrefix(rest, n.separator)
}

// ToolsOf returns which of the entry's known tools the name can stand for. If none, it returns the
// tool's name as the client gave it, and false.
func (n *MCPName) ToolsOf(entry string, known []string) (tools []string, listed bool) {
	seen, _ := n.toolOf(entry)
	if slices.Contains(known, seen) {
		return []string{seen}, true
	}
	folded, wasCut := fold(seen), len(n.joined) >= clientLimit-len("mcp_")
	for _, tool := range known {
		if fold(tool) == folded || wasCut && strings.HasPrefix(fold(tool), folded) {
			tools = append(tools, tool)
		}
	}
	if tools == nil {
		return []string{seen}, false
	}
	return tools, true
}
