package enforce

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/hooks"
	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/workspace"
	"github.com/mcpgate/mcpgate/lock"
	"github.com/mcpgate/mcpgate/policy"
)

// undeclared stands in receipts for a server that the manifest does not declare: it may be a
// user's own, and none of the team's business.
const undeclared = "undeclared"

func toolName(server, tool string) string { return "mcp__" + server + "__" + tool }

// serverCall returns the call as the policy sees it, and the tool's name as receipts publish it.
// Both know a server by its name in client configs.
func (r *rules) serverCall(call Call) (policy.Call, string) {
	part := policy.Call{Server: call.Server, MCPTool: call.Tool, Input: call.Input, Annotations: call.Annotations}
	if len(part.Input) == 0 {
		part.Input = jsontext.Value("{}")
	}
	server := r.manifest.Servers[call.Server]
	if server == nil {
		part.Tool = toolName(call.Server, call.Tool)
		return part, toolName(undeclared, call.Tool)
	}
	part.Server = clients.EntryName(call.Server, server, "")
	part.Tool = toolName(part.Server, call.Tool)
	return part, part.Tool
}

// resolve returns each declared tool that a client's name can stand for, or else the name as it is.
// More than one comes back only where the client has made two names alike, and then all are judged.
func (r *rules) resolve(name *hooks.MCPName, client hooks.Client) []Call {
	var listed, unlisted []Call
	for _, server := range r.manifest.Names() {
		entry := clients.EntryName(server, r.manifest.Servers[server], string(client))
		if !name.MayBeOf(entry) {
			continue
		}
		known, annotations := r.surfaceTools(server)
		tools, isListed := name.ToolsOf(entry, known)
		for _, tool := range tools {
			if isListed {
				listed = append(listed, Call{Server: server, Tool: tool, Annotations: annotations[slices.Index(known, tool)]})
			} else if name.Server != "" {
				unlisted = append(unlisted, Call{Server: server, Tool: tool})
			}
		}
	}
	switch {
	case listed != nil:
		return listed
	case unlisted != nil:
		return unlisted
	}
	return []Call{{Server: name.Server, Tool: name.Tool}}
}

// surfaceTools returns the tools in a server's committed surface. It skips what [lock.ParseSurface]
// does to every definition, which would take longer than the rest of the hook.
func (r *rules) surfaceTools(server string) (names []string, annotations []jsontext.Value) {
	data, _ := workspace.Dir(r.root).ReadFile(lock.SurfacePath(server, "")) // without one, names are taken as given
	for _, tool := range frame.Elements(frame.Get(text.Decode(data), "tools")) {
		names, annotations = append(names, frame.Text(frame.Get(tool, "name"))), append(annotations, frame.Get(tool, "annotations"))
	}
	return names, annotations
}

// relayed reports whether the server's results pass through a relay, which inspects them.
func (r *rules) relayed(name string) bool {
	server := r.manifest.Servers[name]
	return server != nil && server.Guarded() && server.Unmanaged == ""
}

// request returns the parts of a client's call.
func (r *rules) request(event *hooks.Event) *request {
	req := &request{id: event.CallID, input: event.Input, mayAsk: event.CanAsk}
	for _, call := range event.Calls {
		req.parts = append(req.parts, policy.Call{Tool: call.Tool, Alias: event.Tool, Input: call.Input})
		req.tool, req.unseen = event.Calls[0].Tool, strings.HasPrefix(call.Tool, "Web")
	}
	if len(event.Calls) == 1 {
		req.input = event.Calls[0].Input
	}
	if event.MCP != nil {
		for _, call := range r.resolve(event.MCP, event.Client) {
			call.Input = event.Input
			part, tool := r.serverCall(call)
			if r.manifest.Servers[call.Server] == nil {
				tool = toolName(undeclared, event.MCP.Tail())
			}
			req.parts, req.tool = append(req.parts, part), cmp.Or(req.tool, tool)
			req.server, req.unseen = call.Server, req.unseen || !r.relayed(call.Server)
		}
	}
	for i := range req.parts {
		req.parts[i].Dir, req.parts[i].Agent = event.Dir, event.Agent
	}
	return req
}
