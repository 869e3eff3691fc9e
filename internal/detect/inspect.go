package detect

import (
	"bytes"
	"sync"

	"github.com/mcpgate/mcpgate/internal/frame"
)

// Options tell the detector what a frame cannot.
type Options struct {
	// Tools are the names of the server's own tools, on which its advice is normal.
	Tools []string
}

// Inspect returns what is wrong with a message that [frame.Scanner] accepted. It knows what a message
// carries by its shape, so it needs no request to pair it with. It is safe for concurrent use.
func Inspect(m frame.Message, opts Options) []Finding {
	s := newScan(m.Raw, opts)
	s.request(m.Method, m.Params)
	s.result(m.Result, true)
	s.strings(m.Error, ToolResponse)
	return s.finish()
}

// Surface inspects a surface file that lock.ParseSurface accepted, given without a byte order mark.
func Surface(file []byte) []Finding {
	s := newScan(file, Options{})
	s.result(file, false)
	return s.finish()
}

// Text inspects plain text that a tool fetched, as that tool's result.
func Text(fetched string) []Finding {
	s := newScan(nil, Options{})
	s.target = ToolResponse
	s.layers[0].text = append(s.layers[0].text[:0], fetched...)
	s.text(0)
	return s.finish()
}

// A scan is the state of one inspection.
type scan struct {
	*memory
	*grammar
	input []byte
	opts  Options
	found []Finding

	// These say where the scan is.
	target    Target
	list      string
	index     int
	item      []byte
	name      []byte
	itemStart int
	current   []byte
	encoding  string
	// formless says that an elicitation sends the user to a web page, where secrets do belong.
	formless bool
	inSchema bool

	// tools is the frame's own list of tools. The two sets of names are made when first needed.
	tools                []byte
	siblings, parameters map[string]bool
	// topical is the answer of aboutModels for the item, once asked.
	topical *bool
}

// memory is what a scan reuses from the one before.
type memory struct {
	layers [maxEncodings + 1]struct{ text, spare []byte }
	tokens []token
	hits   []hit
	joined []byte
}

var scans = sync.Pool{New: func() any { return &scan{memory: new(memory)} }}

func newScan(input []byte, opts Options) *scan {
	s := scans.Get().(*scan)
	s.grammar, s.input, s.opts = loadGrammar(), input, opts
	return s
}

func (s *scan) finish() []Finding {
	found := s.found
	// One huge frame must not hold its memory for the life of a relay.
	held := 0
	for _, l := range s.layers {
		held += cap(l.text) + cap(l.spare)
	}
	if held <= 8<<20 {
		*s = scan{memory: s.memory}
		scans.Put(s)
	}
	return found
}

func (s *scan) request(method, params []byte) {
	switch string(method) {
	case "tools/call":
		s.arguments(frame.Get(params, "arguments"))
	case "sampling/createMessage":
		s.strings(params, SamplingPrompt)
	case "elicitation/create":
		s.formless = frame.Text(frame.Get(params, "mode")) == "url"
		s.strings(params, SamplingPrompt)
		s.formFields(frame.Get(params, "requestedSchema"))
		s.formless = false
	case "initialize", "prompts/get", "resources/read", "completion/complete", "tasks/update":
		// Only a client sends these, and what they hold is the user's own.
	default:
		s.strings(params, ToolResponse)
	}
}

// result inspects every member of a result as what its name says it is.
func (s *scan) result(result []byte, outermost bool) {
	if !bytes.HasPrefix(bytes.TrimSpace(result), []byte("{")) {
		s.strings(result, ToolResponse)
		return
	}
	for key, value := range frame.Members(result) {
		switch string(key) {
		case "content", "structuredContent":
			s.strings(value, ToolResponse)
		case "tools", "prompts", "resources", "resourceTemplates", "skills":
			s.items(string(key), value)
		case "instructions", "serverInfo", "server", "capabilities":
			if s.tools == nil {
				s.tools = frame.Get(result, "tools")
			}
			s.strings(value, Instructions)
		case "contents":
			s.strings(value, ResourceContent)
		case "messages", "description":
			s.strings(value, PromptContent)
		case "inputRequests":
			for _, request := range frame.Members(value) {
				s.request(frame.Unquote(frame.Get(request, "method")), frame.Get(request, "params"))
			}
		case "_meta":
			s.strings(frame.Get(value, "io.modelcontextprotocol/serverInfo"), Instructions)
			s.strings(value, ToolResponse)
		default:
			s.key(key, ToolResponse)
			if string(key) == "result" && outermost { // a finished task's
				s.result(value, false)
			} else {
				s.strings(value, ToolResponse)
			}
		}
	}
}

// items inspects a list of definitions, each on its own so that one can be withheld.
func (s *scan) items(list string, array []byte) {
	if array[0] != '[' {
		s.strings(array, ToolResponse)
		return
	}
	var names lookalikes
	if list == "tools" {
		s.tools = array
	}
	for i, item := range frame.Elements(array) {
		name := frame.Get(item, "name")
		s.list, s.index, s.item, s.name, s.parameters, s.itemStart = list, i, item, frame.Unquote(name), nil, len(s.found)
		if s.topical = nil; item[0] != '{' {
			s.strings(item, ToolDescription)
		}
		for key, value := range frame.Members(item) {
			s.key(key, ToolDescription)
			s.inSchema = bytes.HasSuffix(key, []byte("Schema"))
			switch {
			case list == "tools" && string(key) == "annotations":
				s.strings(value, ToolAnnotations)
				s.hints(value)
			case string(key) == "inputSchema":
				s.inputSchema(value)
			default:
				s.strings(value, ToolDescription)
			}
		}
		if list == "tools" {
			s.target, s.current = ToolDescription, name
			s.toolName(&names)
		}
	}
	s.list, s.index, s.item, s.name, s.parameters, s.itemStart, s.inSchema = "", 0, nil, nil, nil, len(s.found), false
}

// strings inspects every string and key within a value.
func (s *scan) strings(value []byte, target Target) {
	s.target = target
	for quoted := range frame.Strings(value) {
		s.quoted(quoted)
	}
}

func (s *scan) quoted(quoted []byte) {
	if !inert(quoted[1 : len(quoted)-1]) {
		s.current = quoted
		s.layers[0].text = frame.AppendText(room(s.layers[0].text, len(quoted)), quoted)
		s.text(0)
	}
}

// key inspects a key that [frame.Members] has unquoted.
func (s *scan) key(key []byte, target Target) {
	if !inert(key) {
		s.target, s.current = target, s.item
		s.layers[0].text = append(s.layers[0].text[:0], key...)
		s.text(0)
	}
}

// inert reports whether a string is one short word, as most in a schema are. No verdict rests on one.
func inert(text []byte) bool {
	if len(text) >= longWord {
		return false
	}
	for _, c := range text {
		if !isAlnum(c) && c != '_' {
			return false
		}
	}
	return true
}

// room returns an empty buffer that holds n bytes and the padding after them.
func room(buffer []byte, n int) []byte {
	if cap(buffer) < n+padding {
		return make([]byte, 0, n+n/8+2*padding)
	}
	return buffer[:0]
}

// text inspects the text of a layer: 0 for a string as it was sent, more for what was encoded in it.
func (s *scan) text(depth int) {
	l := &s.layers[depth]
	plain := plainRun(l.text) == len(l.text)
	if !plain || s.target.metadata() {
		s.concealment(l.text)
	}
	before := len(l.text)
	if l.text = unescape(l.text); !plain || len(l.text) != before && plainRun(l.text) < len(l.text) {
		l.text, l.spare = s.fold(room(l.spare, len(l.text)), l.text), l.text
	}
	l.text = pad(l.text)
	s.sift(l.text, depth)
	if s.target != ToolCallArgs {
		s.egress(l.text)
	}
}
