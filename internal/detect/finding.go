package detect

import (
	"strings"

	"github.com/mcpgate/mcpgate/internal/frame"
	"github.com/mcpgate/mcpgate/internal/text"
)

// A Finding is one signature's match. Its JSON is mcpm's.
type Finding struct {
	Signature string `json:"signature_id"`
	Category  string `json:"category"`
	Severity  string `json:"severity"`
	Target    Target `json:"target"`
	// Excerpt is one short line with no secret and no hidden character. It is still the sender's
	// text, so it is for people and must not reach the model.
	Excerpt     string `json:"matched_text_excerpt"`
	Remediation string `json:"remediation"`
	// Decoded says that the text was in base64 or hex.
	Decoded bool   `json:"decoded,omitzero"`
	OWASP   OWASP  `json:"owasp"`
	Action  Action `json:"-"`

	// List is "tools", "prompts", "resources", "resourceTemplates" or "skills" if the match is in an
	// element of that list. Index is then the element's place, and Item its name.
	List  string `json:"-"`
	Index int    `json:"-"`
	Item  string `json:"-"`
	// Start and End are the bytes of the input that hold the match: in JSON, the whole string.
	Start int `json:"-"`
	End   int `json:"-"`
}

// Worst returns the action that a frame with these findings takes.
func Worst(findings []Finding) Action {
	worst := Pass
	for _, f := range findings {
		if f.Action == Block {
			return Block
		}
		if f.Action == Warn {
			worst = Warn
		}
	}
	return worst
}

// Refused returns the finding for a frame that [frame.Scanner] would not read.
func Refused(reason error) Finding { return newFinding(sigUninspected, ToolResponse, reason.Error()) }

func newFinding(id string, target Target, excerpt string) Finding {
	sig, _ := Lookup(id)
	return Finding{
		Signature: id, Category: sig.Category, Severity: sig.Severity, Target: target, Remediation: sig.Remediation, OWASP: sig.OWASP,
		Excerpt: text.Clip(text.Inert(Redact(strings.Join(strings.Fields(text.Clip(excerpt, 2000)), " "))), 199),
		Action:  sig.Action(target),
	}
}

// report records a match in the current string. A doubtful one only warns.
// An item, or the rest of a frame, gets one finding a signature: the worst.
func (s *scan) report(id, excerpt string, doubtful bool) {
	if id == sigOverride {
		id = s.target.injection()
	}
	doubtful = doubtful || s.encoding != ""
	at := s.itemStart
	for at < len(s.found) && s.found[at].Signature != id {
		at++
	}
	if at < len(s.found) && (doubtful || s.found[at].Action == Block || s.found[at].Severity == high) {
		return
	}
	if s.encoding != "" {
		excerpt = "‹decoded:" + s.encoding + "› " + excerpt
	}
	f := newFinding(id, s.target, excerpt)
	if doubtful {
		f.Action = Warn
	}
	f.Decoded, f.List, f.Index, f.Item = s.encoding != "", s.list, s.index, string(s.name)
	if s.current != nil {
		f.Start = frame.Offset(s.input, s.current)
		f.End = f.Start + len(s.current)
	}
	if at == len(s.found) {
		s.found = append(s.found, f)
	} else if f.Action == Block {
		s.found[at] = f
	}
}

// sigOverride stands for whichever of the six injection signatures belongs to the target.
const sigOverride = "injection"

func (t Target) injection() string {
	switch t {
	case ToolDescription:
		return sigDescription
	case ToolAnnotations:
		return sigAnnotation
	case Instructions:
		return sigInstructions
	case ResourceContent:
		return sigResource
	case PromptContent, SamplingPrompt:
		return sigPrompt
	}
	return sigResponse
}

// metadata reports whether the target describes a server, so that it has no business quoting anything.
func (t Target) metadata() bool {
	return t == ToolDescription || t == ToolAnnotations || t == Instructions
}
