package report

import (
	"fmt"
	"strings"

	"github.com/mcpgate/mcpgate/finding"
)

// github gives workflow commands. The worst come first, since only ten of a level become annotations.
func (r *Report) github() string {
	message := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var b strings.Builder
	for _, f := range r.all() {
		command, s := string(f.Level), f.Span
		if f.Level == finding.Note {
			command = "notice"
		}
		fmt.Fprintf(&b, "::%s file=%s", command, property.Replace(inert(s.File)))
		if s.Line > 0 {
			fmt.Fprintf(&b, ",line=%d,endLine=%d", s.Line, max(s.EndLine, s.Line))
		}
		if s.Column > 0 && s.EndLine == s.Line {
			fmt.Fprintf(&b, ",col=%d,endColumn=%d", s.Column, s.EndColumn)
		}
		fmt.Fprintf(&b, ",title=mcpgate %s::%s\n", f.Rule.ID, message.Replace(f.Message+"\nhelp: "+f.Fix))
	}
	for _, line := range append(r.notRun(), r.summary()) {
		fmt.Fprintln(&b, line)
	}
	return b.String()
}
