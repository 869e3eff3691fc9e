package hooks

import (
	"errors"
	"strings"
)

// patchMark starts every line of a patch that is not a file's text.
const patchMark = "*** "

// patchCalls maps a patch to a call for each file. Adding, deleting and being moved onto are a
// Write, and an update is an Edit.
func patchCalls(input object) ([]Call, error) {
	var calls []Call
	for _, field := range []string{"command", "input", "patch", "patchText"} {
		var tool, path, movedTo string
		var removed, added strings.Builder
		flush := func() {
			file := member{"file_path", quote(path)}
			switch tool {
			case "Write":
				calls = append(calls, Call{tool, object{file, {"content", quote(added.String())}}.json()})
			case "Edit":
				calls = append(calls, Call{tool, object{file, {"old_string", quote(removed.String())}, {"new_string", quote(added.String())}}.json()})
			}
			if movedTo != "" {
				calls = append(calls, Call{"Write", object{{"file_path", quote(movedTo)}, {"content", quote(added.String())}}.json()})
			}
			movedTo = ""
			removed.Reset()
			added.Reset()
		}
		for line := range strings.Lines(input.text(field)) {
			// Clients trim a line before they look for a header in it.
			header, name, _ := strings.Cut(strings.TrimSpace(line), ":")
			switch name = strings.TrimSpace(name); {
			case header == patchMark+"Add File" || header == patchMark+"Delete File":
				flush()
				tool, path = "Write", name
			case header == patchMark+"Update File":
				flush()
				tool, path = "Edit", name
			case header == patchMark+"Move to":
				if movedTo != "" {
					flush()
				}
				movedTo = name
			case line[0] == '+':
				added.WriteString(line[1:])
			case line[0] == '-':
				removed.WriteString(line[1:])
			}
			if len(calls) > maxTargets {
				return nil, errTooMany()
			}
		}
		flush()
	}
	if len(calls) > maxTargets {
		return nil, errTooMany()
	} else if calls == nil {
		return nil, errors.New("the patch names no file")
	}
	return calls, nil
}
