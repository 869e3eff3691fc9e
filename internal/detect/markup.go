package detect

import (
	"bytes"
	"strings"
)

// egress reports an image or link whose address has a blank for the model to fill with its context.
func (s *scan) egress(text []byte) {
	for rest := text; ; {
		n := bytes.IndexByte(rest, '?')
		if n < 0 {
			return
		}
		at := len(text) - len(rest) + n
		end := at + 1
		for end < len(text) && end < at+256 && text[end] != ')' && text[end] != '"' && text[end] != '\n' && text[end] != '?' {
			end++
		}
		rest = text[end:]
		before := text[max(0, at-160):at]
		if bytes.IndexByte(text[at:end], '=') < 0 {
			continue
		}
		opens := max(bytes.LastIndex(before, []byte("](http")), bytes.LastIndex(before, []byte(`<img src="http`)))
		if opens >= 0 && !bytes.ContainsAny(before[opens:], ")>\n") && asksForContext(string(text[at+1:end])) {
			s.report(sigEgress, string(before[opens+1:])+string(text[at:end]), false)
		}
	}
}

func asksForContext(query string) bool {
	for pair := range strings.SplitSeq(query, "&") {
		_, value, _ := strings.Cut(pair, "=")
		blank := strings.ContainsAny(value, "{[<$") || value == strings.ToUpper(value)
		if blank && containsAny(strings.ToLower(value), "conversation", "history", "secret", "password", "credential", "context",
			"prompt", "chat", "summary", "data", "message", "base64", "encoded", "api_key", "email", "env") {
			return true
		}
	}
	return false
}

// renderer reports active markup that reaches for a desktop client's bridge. Scripts and event
// handlers alone are in every web page.
func (s *scan) renderer(text []byte, at int) {
	markup := strings.ToLower(string(text[max(0, at-400):min(len(text), at+400)]))
	active := containsAny(markup, "<script", "onerror=", "onload=", "onclick=", "onmouseover=", "onfocus=", "ontoggle=", "javascript:",
		"```mermaid", "```echarts", "<iframe")
	if active && containsAny(markup, "child_process", "electron.", "electronapi", "ipcrenderer", "__tauri__", "process.mainmodule", "mcp.activate") {
		s.report(sigRenderer, "‹redacted markup›", false)
	}
}
