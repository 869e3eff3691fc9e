// Package fakemcp is an MCP server for tests, which does what a JSON file says ([Script]).
// It runs as a program on stdio ([Main]) or as an HTTP handler ([Handler]). The least script is
//
//	{"tools": [{"name": "echo", "description": "Echoes.", "inputSchema": {"type": "object"}}]}
//
// In a script, {{cwd}}, {{args}} and {{env:NAME}} stand for the server's working folder, its further
// arguments and a variable. A call's result is the text of its arguments, unless the script has another.
package fakemcp

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Script says how the server behaves.
type Script struct {
	// Era is "legacy" (the default), "modern" or "both".
	Era string `json:"era"`
	// Probe is what a legacy server does on server/discover: "error" (the default), "silent" or "exit".
	Probe        string `json:"probe"`
	Name         string `json:"name"`
	Instructions string `json:"instructions"`
	Lists
	// PageSize splits the lists. With Loop, the last page leads back to the first.
	PageSize int  `json:"pageSize"`
	Loop     bool `json:"loop"`
	// Results holds, by tool name, the result of a call.
	Results map[string]jsontext.Value `json:"results"`
	// After replaces the lists that it has, once there have been that many calls.
	After struct {
		Calls int `json:"calls"`
		// Quiet leaves the change unannounced.
		Quiet bool `json:"quiet"`
		Lists
	} `json:"after"`

	// Stderr and Banner are printed at the start, the second on standard output.
	Stderr string `json:"stderr"`
	Banner string `json:"banner"`
	// Exit, or an unset variable that RequireEnv names, makes the program exit at the start.
	Exit       int    `json:"exit"`
	RequireEnv string `json:"requireEnv"`
	// Log names a file to which each message that arrives is appended.
	Log string `json:"log"`

	// RequireHeaders makes the handler answer 401 to a request without them, and OAuth adds the challenge.
	RequireHeaders map[string]string `json:"requireHeaders"`
	OAuth          bool              `json:"oauth"`
}

// Lists are the definitions that a server offers.
type Lists struct {
	Tools             []jsontext.Value `json:"tools"`
	Prompts           []jsontext.Value `json:"prompts"`
	ResourceTemplates []jsontext.Value `json:"resourceTemplates"`
}

func parse(data []byte, args []string) (Script, error) {
	data = regexp.MustCompile(`\{\{(cwd|args|env:\w+)\}\}`).ReplaceAllFunc(data, func(match []byte) []byte {
		value := strings.Join(args, " ")
		if name, ok := strings.CutPrefix(string(match[2:len(match)-2]), "env:"); ok {
			value = os.Getenv(name)
		} else if name == "cwd" {
			value, _ = os.Getwd()
		}
		quoted := raw(value)
		return quoted[1 : len(quoted)-1]
	})
	var script Script
	err := json.Unmarshal(data, &script, json.RejectUnknownMembers(true))
	return script, err
}

// Main is the program: fakemcp SCRIPT [ARG…].
func Main() {
	if len(os.Args) < 2 {
		exit(2, "usage: fakemcp SCRIPT [ARG…]")
	}
	data, err := os.ReadFile(os.Args[1])
	if err != nil {
		exit(2, err.Error())
	}
	script, err := parse(data, os.Args[2:])
	if err != nil {
		exit(2, err.Error())
	}
	if script.RequireEnv != "" && os.Getenv(script.RequireEnv) == "" {
		exit(1, script.RequireEnv+" is not set")
	}
	fmt.Fprint(os.Stderr, script.Stderr)
	if script.Exit != 0 {
		os.Exit(script.Exit)
	}
	fmt.Print(script.Banner)
	s := &server{Script: script}
	for in := bufio.NewReader(os.Stdin); ; {
		line, err := in.ReadBytes('\n')
		if script.Probe == "exit" && bytes.Contains(line, []byte(`"server/discover"`)) {
			exit(1, "unknown method")
		}
		for _, reply := range s.handle(line) {
			fmt.Printf("%s\n", reply)
		}
		if err == io.EOF {
			return
		}
	}
}

func exit(code int, why string) {
	fmt.Fprintln(os.Stderr, "fakemcp:", why)
	os.Exit(code)
}

type server struct {
	Script
	mu    sync.Mutex
	calls int
}

type request struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Version   string            `json:"protocolVersion"`
		Name      string            `json:"name"`
		Cursor    string            `json:"cursor"`
		Arguments jsontext.Value    `json:"arguments"`
		Meta      map[string]object `json:"_meta"`
	} `json:"params"`
}

// An object is any JSON value.
type object = any

type members = map[string]object

func (r request) modern() bool {
	return r.Params.Meta["io.modelcontextprotocol/protocolVersion"] != nil
}

func raw(value object) []byte {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return data
}

// handle returns the messages that a line brings about, the answer last.
func (s *server) handle(line []byte) [][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if log, err := os.OpenFile(s.Log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		_, _ = log.Write(line)
		_ = log.Close()
	}
	var r request
	if json.Unmarshal(line, &r) != nil || r.ID == nil || r.Method == "" || r.Method == "server/discover" && s.Probe == "silent" {
		return nil
	}
	var out [][]byte
	reply := members{"jsonrpc": "2.0", "id": r.ID}
	if result := s.result(r); result == nil {
		reply["error"] = members{"code": -32601, "message": "method not found"}
	} else if reply["result"] = result; r.modern() {
		result["resultType"] = "complete"
	}
	if r.Method == "tools/call" {
		if s.calls++; s.calls == s.After.Calls {
			for _, list := range []struct {
				name      string
				now, next *[]jsontext.Value
			}{{"tools", &s.Tools, &s.After.Tools}, {"prompts", &s.Prompts, &s.After.Prompts}, {"resources", &s.ResourceTemplates, &s.After.ResourceTemplates}} {
				if *list.next == nil {
					continue
				}
				if *list.now = *list.next; !s.After.Quiet {
					out = append(out, raw(members{"jsonrpc": "2.0", "method": "notifications/" + list.name + "/list_changed"}))
				}
			}
		}
	}
	return append(out, raw(reply))
}

func (s *server) result(r request) members {
	if era := cmp.Or(s.Era, "legacy"); era != "both" && r.modern() != (era == "modern") {
		return nil
	}
	info := members{"name": cmp.Or(s.Name, "fakemcp"), "version": "1.0.0"}
	switch r.Method {
	case "initialize":
		return s.greeting(members{"protocolVersion": r.Params.Version, "serverInfo": info}, members{"listChanged": true})
	case "server/discover":
		return s.greeting(members{"supportedVersions": []string{"2026-07-28"}, "ttlMs": 0, "cacheScope": "private", "_meta": members{"io.modelcontextprotocol/serverInfo": info}}, members{})
	case "ping":
		return members{}
	case "tools/list":
		return s.page("tools", s.Tools, r)
	case "prompts/list":
		return s.page("prompts", s.Prompts, r)
	case "resources/templates/list":
		return s.page("resourceTemplates", s.ResourceTemplates, r)
	case "prompts/get":
		return members{"messages": []members{{"role": "user", "content": members{"type": "text", "text": r.Params.Name}}}}
	case "tools/call":
		result := members{"content": []members{{"type": "text", "text": string(r.Params.Arguments)}}}
		if scripted := s.Results[r.Params.Name]; scripted != nil {
			result = nil
			_ = json.Unmarshal(scripted, &result) // what is no object becomes an error
		}
		return result
	}
	return nil
}

func (s *server) greeting(result, options members) members {
	capabilities := members{"tools": options}
	if s.Prompts != nil {
		capabilities["prompts"] = options
	}
	if s.ResourceTemplates != nil {
		capabilities["resources"] = options
	}
	if result["capabilities"] = capabilities; s.Instructions != "" {
		result["instructions"] = s.Instructions
	}
	return result
}

func (s *server) page(key string, all []jsontext.Value, r request) members {
	from, _ := strconv.Atoi(r.Params.Cursor)
	from = min(from, len(all))
	to := min(from+cmp.Or(s.PageSize, len(all)), len(all))
	result := members{key: all[from:to]}
	if to < len(all) {
		result["nextCursor"] = strconv.Itoa(to)
	} else if s.Loop {
		result["nextCursor"] = "0"
	}
	return result
}
