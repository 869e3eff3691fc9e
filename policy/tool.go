package policy

import (
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"
)

// anyTool is the action of the dialect in which the tool is the resource.
const anyTool = "MCP::Tool::call"

// A tool is the name of what is called. An MCP tool has its server, where that is known, and its bare name.
type tool struct{ name, server, bare string }

func builtins() []string {
	return []string{"Bash", "Read", "Write", "Edit", "Glob", "Grep", "WebFetch", "WebSearch",
		"MultiEdit", "NotebookEdit", "NotebookRead", "LS", "Task", "Agent", "TodoWrite", "PowerShell", "Skill"}
}

func isBuiltin(name string) bool { return slices.Contains(builtins(), name) }

func toolOf(call *Call) tool {
	if call.MCPTool != "" {
		return tool{"mcp__" + call.Server + "__" + call.MCPTool, call.Server, call.MCPTool}
	}
	if rest, ok := strings.CutPrefix(call.Tool, "mcp__"); ok {
		server, bare, _ := strings.Cut(rest, "__")
		return tool{call.Tool, server, bare}
	}
	if isBuiltin(call.Tool) {
		return tool{name: call.Tool}
	}
	return tool{name: call.Tool, bare: call.Tool}
}

// sameName compares MCP names as clients mangle them: every sign of punctuation is like any other.
func sameName(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if a[i] != b[i] && (!isPunctuation(a[i]) || !isPunctuation(b[i])) {
			return false
		}
	}
	return true
}

func isPunctuation(c byte) bool { return strings.IndexByte("_-./ @:", c) >= 0 }

// toolTest compiles a test of the action or the resource against entities.
func toolTest(action bool, literals []types.Value, loose bool) expr {
	var exact, full, bare []string
	for _, literal := range literals {
		entity, _ := literal.(types.EntityUID)
		name := string(entity.ID)
		switch {
		case action && (entity.Type == "Action" && name == anyTool || entity.Type == "MCP::Tool" && name == "call"):
			return constant(types.True)
		case action && entity.Type != "Action", !action && entity.Type != "Tool":
		case strings.HasPrefix(name, "mcp__"):
			full = append(full, name)
		case !isBuiltin(name):
			bare = append(bare, name)
		case loose && name == "Edit":
			exact = append(exact, name, "MultiEdit", "NotebookEdit")
		case loose && name == "Bash":
			exact = append(exact, name, "PowerShell")
		case name == "Task" || name == "Agent": // Claude Code renamed it
			exact = append(exact, "Task", "Agent")
		default:
			exact = append(exact, name)
		}
	}
	return func(at *part) (value, error) {
		t := &at.tool
		return types.Boolean(slices.Contains(exact, t.name) || t.name == at.call.Tool && slices.Contains(exact, at.call.Alias) ||
			slices.ContainsFunc(full, func(name string) bool { return sameName(name, t.name) }) ||
			slices.ContainsFunc(bare, func(name string) bool { return sameName(name, t.bare) })), nil
	}
}

// requiredMembers lists what the input of a built-in tool always has.
func requiredMembers(t tool) []string {
	switch t.name {
	case "Bash", "PowerShell":
		return []string{"command"}
	case "Read", "MultiEdit":
		return []string{"file_path"}
	case "Write":
		return []string{"file_path", "content"}
	case "Edit":
		return []string{"file_path", "old_string", "new_string"}
	case "NotebookEdit":
		return []string{"notebook_path"}
	case "Glob", "Grep":
		return []string{"pattern"}
	case "WebFetch":
		return []string{"url", "prompt"}
	case "WebSearch":
		return []string{"query"}
	}
	return nil
}

// mainMember names the member of a tool's input that holds its command, URL or path.
func mainMember(t tool) string {
	if required := requiredMembers(t); required != nil && required[0] != "pattern" {
		return required[0]
	}
	return "path"
}
