package mcp

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/frame"
)

// routing builds the headers in which the modern revision repeats parts of a message.
type routing struct {
	// version is that of the last modern request. A notification does not name its own.
	version string
	// schemas holds, by name, the input schemas of the tools that want arguments in headers.
	schemas map[string]schema
}

type schema struct {
	Header     string                    `json:"x-mcp-header"`
	Properties map[string]jsontext.Value `json:"properties"`
}

// learn takes note of a page of tools.
func (r *routing) learn(result jsontext.Value) {
	var page struct {
		Tools []struct {
			Name   string         `json:"name"`
			Schema jsontext.Value `json:"inputSchema"`
		} `json:"tools"`
	}
	_ = json.Unmarshal(result, &page, loneSurrogates) // a server whose list cannot be read gets no such headers
	if r.schemas == nil {
		r.schemas = map[string]schema{}
	}
	for _, tool := range page.Tools {
		var s schema
		if delete(r.schemas, tool.Name); strings.Contains(string(tool.Schema), "x-mcp-header") && json.Unmarshal(tool.Schema, &s) == nil {
			r.schemas[tool.Name] = s
		}
	}
}

// address adds the headers for m, if it is modern.
func (r *routing) address(header http.Header, m Message) {
	var params struct {
		Name      jsontext.Value `json:"name"`
		URI       jsontext.Value `json:"uri"`
		TaskID    jsontext.Value `json:"taskId"`
		Arguments jsontext.Value `json:"arguments"`
		Meta      Object         `json:"_meta"`
	}
	_ = json.Unmarshal(m.Params, &params, loneSurrogates) // the server says what is wrong with them
	version := frame.Text(params.Meta[MetaVersion])
	if version == "" && (m.ID != nil || header.Get(headerVersion) != "") || m.Method == "" {
		return
	}
	if r.version = cmp.Or(version, r.version); r.version == "" {
		return
	}
	header.Set(headerVersion, headerValue(r.version))
	header.Set("Mcp-Method", headerValue(m.Method))
	name := ""
	switch m.Method {
	case "tools/call":
		name = frame.Text(params.Name)
		r.schemas[name].copyArguments(header, params.Arguments)
	case "prompts/get":
		name = frame.Text(params.Name)
	case "resources/read":
		name = frame.Text(params.URI)
	case "tasks/get", "tasks/update", "tasks/cancel":
		name = frame.Text(params.TaskID)
	}
	if name != "" {
		header.Set("Mcp-Name", headerValue(name))
	}
}

func (s schema) copyArguments(header http.Header, value jsontext.Value) {
	switch value.Kind() {
	case '{':
		var members Object
		_ = json.Unmarshal(value, &members, loneSurrogates)
		for name, raw := range s.Properties {
			var property schema
			if members[name] != nil && json.Unmarshal(raw, &property) == nil {
				property.copyArguments(header, members[name])
			}
		}
	case '"', '0', 't', 'f':
		text := string(value)
		if value.Kind() == '"' {
			text = frame.Text(value)
		}
		if s.Header != "" {
			header.Set("Mcp-Param-"+s.Header, headerValue(text))
		}
	}
}

// headerValue encodes what a header cannot carry as it is.
func headerValue(s string) string {
	const prefix = "=?base64?"
	if strings.TrimSpace(s) == s && !strings.HasPrefix(s, prefix) && !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(s)) + "?="
}
